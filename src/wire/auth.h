/* The client side of authentication, without I/O: each server payload yields the next reply. */
#ifndef BL_WIRE_AUTH_H
#define BL_WIRE_AUTH_H

#include "wire/packets.h"

typedef struct bl_credentials {
    const char *user;
    bl_span password;
    bl_span server_key; /* the server's RSA public key as PEM, or empty */
    bool may_fetch_key;
    bool over_tls;
    bool over_socket;
    /* The fingerprint of a self-signed certificate, which MariaDB 11.4 proves by the password. */
    bl_span unproven_certificate;
} bl_credentials;

typedef struct bl_auth_method bl_auth_method;

typedef struct bl_auth {
    const bl_credentials *credentials;
    const bl_auth_method *method;
    uint8_t nonce[32];
    uint8_t first_nonce[BL_NONCE_SIZE];
    bool awaits_key;
    unsigned steps;
    bool has_reply; /* an empty reply is sent too */
    bl_buffer reply;
} bl_auth;

/* Leaves the login packet in `reply`. */
BL_MUST_USE bl_status bl_auth_start(bl_auth *auth, const bl_credentials *credentials,
                                    const bl_greeting *greeting, bl_error *err);

/* BL_OK: logged in. BL_AGAIN: send the reply, if there is one, and pass in the next payload. */
BL_MUST_USE bl_status bl_auth_step(bl_auth *auth, bl_span payload, bl_error *err);

void bl_auth_clear(bl_auth *auth);

#endif
