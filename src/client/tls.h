/* TLS over a socket. BL_AGAIN means: wait on the socket and call again. */
#ifndef BL_CLIENT_TLS_H
#define BL_CLIENT_TLS_H

#include "client/socket.h"

typedef struct bl_tls bl_tls;

/* Loads the certificates and touches no network, so the socket need not be connected yet. */
BL_MUST_USE bl_status bl_tls_new(const bl_endpoint *endpoint, bl_socket *socket, bl_tls **out,
                                 bl_error *err);
void bl_tls_free(bl_tls *tls);

/* Lets the handshake accept a self-signed certificate, which the login must then prove. */
void bl_tls_allow_proof_by_password(bl_tls *tls);

/* After the handshake: the SHA-256 of such a certificate, or nothing. */
bl_span bl_tls_unproven_fingerprint(const bl_tls *tls);

/* BL_BLOCKED when the two sides cannot agree or the certificate is not trusted. */
BL_MUST_USE bl_status bl_tls_handshake(bl_tls *tls, bl_error *err);

BL_MUST_USE bl_status bl_tls_read(bl_tls *tls, uint8_t *out, size_t room, size_t *received,
                                  bl_error *err);
BL_MUST_USE bl_status bl_tls_write(bl_tls *tls, bl_span bytes, size_t *sent, bl_error *err);

/* The protocol version and the cipher, as OpenSSL names them. */
const char *bl_tls_version(const bl_tls *tls);
const char *bl_tls_cipher(const bl_tls *tls);

#endif
