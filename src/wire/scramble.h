/* The responses of the authentication plugins. Each appends to `out`, and is false on failure. */
#ifndef BL_WIRE_SCRAMBLE_H
#define BL_WIRE_SCRAMBLE_H

#include "base/buffer.h"

bool bl_scramble_native(bl_span password, bl_span nonce, bl_buffer *out);
bool bl_scramble_sha2(bl_span password, bl_span nonce, bl_buffer *out);
bool bl_scramble_ed25519(bl_span password, bl_span nonce, bl_buffer *out);

/* The password itself, encrypted with the server's public key, which is in PEM form. */
bool bl_encrypt_password(bl_span password, bl_span nonce, bl_span key, bl_buffer *out);

/* Both append what a server stores of the password. */
bool bl_stored_native(bl_span password, bl_buffer *out);
bool bl_stored_ed25519(bl_span password, bl_buffer *out);

/*
 * Whether `stated` is the SHA-256 of the other three, with which MariaDB vouches for a certificate.
 */
bool bl_is_certificate_proof(bl_span stated, bl_span stored_hash, bl_span nonce,
                             bl_span fingerprint);

#endif
