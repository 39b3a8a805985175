/* The ways to prove a password to a server. Each appends its proof, or is false if it cannot. */
#ifndef BL_WIRE_PROOF_H
#define BL_WIRE_PROOF_H

#include "base/buffer.h"

bool bl_proof_native(bl_span password, bl_span nonce, bl_buffer *out);
bool bl_proof_sha2(bl_span password, bl_span nonce, bl_buffer *out);
bool bl_proof_ed25519(bl_span password, bl_span nonce, bl_buffer *out);

/* The password itself, encrypted with the server's public key, which is in PEM form. */
bool bl_proof_rsa(bl_span password, bl_span nonce, bl_span key, bl_buffer *out);

/* Like bl_buffer_clear, for a buffer that has held a secret. */
void bl_secret_clear(bl_buffer *secret);

#endif
