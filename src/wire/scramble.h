/* The responses of the authentication plugins. Each appends to `out`, and is false on failure. */
#ifndef BL_WIRE_SCRAMBLE_H
#define BL_WIRE_SCRAMBLE_H

#include "base/buffer.h"

bool bl_scramble_native(bl_span password, bl_span nonce, bl_buffer *out);
bool bl_scramble_sha2(bl_span password, bl_span nonce, bl_buffer *out);
bool bl_scramble_ed25519(bl_span password, bl_span nonce, bl_buffer *out);

/* The password itself, encrypted with the server's public key, which is in PEM form. */
bool bl_encrypt_password(bl_span password, bl_span nonce, bl_span key, bl_buffer *out);

#endif
