#include "wire/scramble.h"

#include <limits.h>

#include <openssl/err.h>
#include <openssl/evp.h>
#include <openssl/pem.h>
#include <openssl/rsa.h>
#include <openssl/sha.h>
#include <sodium.h>

static const bl_span nothing = {0};

static bool hash(const EVP_MD *kind, bl_span first, bl_span second, bl_span third, uint8_t *out)
{
    EVP_MD_CTX *state = EVP_MD_CTX_new();
    bool done = state && EVP_DigestInit_ex(state, kind, NULL) &&
                EVP_DigestUpdate(state, first.data, first.size) &&
                EVP_DigestUpdate(state, second.data, second.size) &&
                EVP_DigestUpdate(state, third.data, third.size) &&
                EVP_DigestFinal_ex(state, out, NULL);
    EVP_MD_CTX_free(state);
    return done;
}

/* H(password) xor H(before, H(H(password)), after). An empty password gives an empty response. */
static bool scramble(const EVP_MD *kind, bl_span password, bl_span before, bl_span after,
                     bl_buffer *out)
{
    if (password.size == 0)
        return true;
    size_t size = (size_t)EVP_MD_get_size(kind);
    uint8_t once[EVP_MAX_MD_SIZE] = {0};
    uint8_t twice[EVP_MAX_MD_SIZE] = {0};
    uint8_t mask[EVP_MAX_MD_SIZE] = {0};
    bool done = hash(kind, password, nothing, nothing, once) &&
                hash(kind, bl_span_of(once, size), nothing, nothing, twice) &&
                hash(kind, before, bl_span_of(twice, size), after, mask);
    for (size_t i = 0; done && i < size; i++)
        bl_buffer_byte(out, once[i] ^ mask[i]);
    OPENSSL_cleanse(once, sizeof once);
    OPENSSL_cleanse(twice, sizeof twice);
    return done;
}

bool bl_scramble_native(bl_span password, bl_span nonce, bl_buffer *out)
{
    return scramble(EVP_sha1(), password, nonce, nothing, out);
}

bool bl_scramble_sha2(bl_span password, bl_span nonce, bl_buffer *out)
{
    return scramble(EVP_sha256(), password, nothing, nonce, out);
}

bool bl_stored_native(bl_span password, bl_buffer *out)
{
    uint8_t once[SHA_DIGEST_LENGTH] = {0};
    uint8_t twice[SHA_DIGEST_LENGTH] = {0};
    bool done = hash(EVP_sha1(), password, nothing, nothing, once) &&
                hash(EVP_sha1(), bl_span_of(once, sizeof once), nothing, nothing, twice);
    bl_buffer_append(out, twice, sizeof twice);
    OPENSSL_cleanse(once, sizeof once);
    OPENSSL_cleanse(twice, sizeof twice);
    return done && !out->failed;
}

bool bl_is_certificate_proof(bl_span stated, bl_span stored_hash, bl_span nonce,
                             bl_span fingerprint)
{
    uint8_t proof[SHA256_DIGEST_LENGTH] = {0};
    return stated.size == sizeof proof &&
           hash(EVP_sha256(), stored_hash, nonce, fingerprint, proof) &&
           CRYPTO_memcmp(stated.data, proof, sizeof proof) == 0;
}

enum {
    POINT_SIZE = crypto_core_ed25519_BYTES,
    SCALAR_SIZE = crypto_core_ed25519_SCALARBYTES,
    WIDE_SIZE = crypto_core_ed25519_NONREDUCEDSCALARBYTES
};

static bool hash_to_scalar(bl_span first, bl_span second, bl_span third, uint8_t *scalar)
{
    uint8_t wide[WIDE_SIZE] = {0};
    bool done = hash(EVP_sha512(), first, second, third, wide);
    crypto_core_ed25519_scalar_reduce(scalar, wide);
    OPENSSL_cleanse(wide, sizeof wide);
    return done;
}

/* `key` gets the scalar, then the prefix. */
static bool derive_keys(bl_span password, uint8_t key[WIDE_SIZE], uint8_t public_key[POINT_SIZE])
{
    bool done = sodium_init() >= 0 && hash(EVP_sha512(), password, nothing, nothing, key);
    key[0] &= 0xf8;
    key[SCALAR_SIZE - 1] = (key[SCALAR_SIZE - 1] & 0x7f) | 0x40;
    return done && crypto_scalarmult_ed25519_base_noclamp(public_key, key) == 0;
}

bool bl_stored_ed25519(bl_span password, bl_buffer *out)
{
    uint8_t key[WIDE_SIZE] = {0};
    uint8_t public_key[POINT_SIZE] = {0};
    bool done = derive_keys(password, key, public_key);
    bl_buffer_append(out, public_key, sizeof public_key);
    OPENSSL_cleanse(key, sizeof key);
    return done && !out->failed;
}

/* The signature of RFC 8032, except that the password, of any length, stands for the seed. */
bool bl_scramble_ed25519(bl_span password, bl_span nonce, bl_buffer *out)
{
    struct {
        uint8_t key[WIDE_SIZE];
        uint8_t blind[SCALAR_SIZE];
        uint8_t product[SCALAR_SIZE];
    } secret = {0};
    uint8_t public_key[POINT_SIZE];
    uint8_t challenge[SCALAR_SIZE];
    uint8_t signature[POINT_SIZE + SCALAR_SIZE];

    bl_span prefix = bl_span_of(secret.key + SCALAR_SIZE, WIDE_SIZE - SCALAR_SIZE);
    bool done = derive_keys(password, secret.key, public_key) &&
                hash_to_scalar(prefix, nonce, nothing, secret.blind) &&
                crypto_scalarmult_ed25519_base_noclamp(signature, secret.blind) == 0 &&
                hash_to_scalar(bl_span_of(signature, POINT_SIZE),
                               bl_span_of(public_key, POINT_SIZE), nonce, challenge);
    if (done) {
        crypto_core_ed25519_scalar_mul(secret.product, challenge, secret.key);
        crypto_core_ed25519_scalar_add(signature + POINT_SIZE, secret.product, secret.blind);
        bl_buffer_append(out, signature, sizeof signature);
    }
    OPENSSL_cleanse(&secret, sizeof secret);
    return done;
}

static EVP_PKEY *read_public_key(bl_span pem)
{
    BIO *in = pem.size > 0 && pem.size < INT_MAX ? BIO_new_mem_buf(pem.data, (int)pem.size) : NULL;
    /* The empty passphrase keeps OpenSSL from asking for one on the terminal. */
    EVP_PKEY *key = in ? PEM_read_bio_PUBKEY(in, NULL, NULL, "") : NULL;
    BIO_free(in);
    return key;
}

static bool encrypt_with(EVP_PKEY *key, bl_span plain, bl_buffer *out)
{
    EVP_PKEY_CTX *state = EVP_PKEY_CTX_new(key, NULL);
    size_t size = 0;
    bool done = state && EVP_PKEY_encrypt_init(state) > 0 &&
                EVP_PKEY_CTX_set_rsa_padding(state, RSA_PKCS1_OAEP_PADDING) > 0 &&
                EVP_PKEY_encrypt(state, NULL, &size, plain.data, plain.size) > 0;
    uint8_t *room = done ? bl_buffer_reserve(out, size) : NULL;
    done = room && EVP_PKEY_encrypt(state, room, &size, plain.data, plain.size) > 0;
    if (done)
        out->size += size;
    EVP_PKEY_CTX_free(state);
    return done;
}

bool bl_encrypt_password(bl_span password, bl_span nonce, bl_span key, bl_buffer *out)
{
    bl_buffer masked = {0};
    bl_buffer_span(&masked, password);
    bl_buffer_byte(&masked, 0);
    for (size_t i = 0; i < masked.size; i++)
        masked.data[i] ^= nonce.data[i % nonce.size];

    EVP_PKEY *public_key = masked.failed ? NULL : read_public_key(key);
    bool done = public_key && encrypt_with(public_key, bl_buffer_view(&masked), out);
    EVP_PKEY_free(public_key);
    ERR_clear_error();
    bl_secret_clear(&masked);
    return done;
}
