#include "change/column_hash.h"

#include <openssl/evp.h>
#include <sodium.h>

#include "value/utf8.h"

const char *bl_column_hash_algorithm(bl_span name)
{
    static const char *const names[] = {
        "MD5",      "SHA-1",    "SHA1",        "SHA-224",     "SHA-256",
        "SHA256",   "SHA-384",  "SHA-512",     "SHA512",      "SHA3-224",
        "SHA3-256", "SHA3-384", "SHA-512/224", "SHA-512/256", "SHA3-512",
    };
    for (size_t i = 0; i < BL_COUNT(names); i++) {
        if (!bl_span_is_nocase(name, names[i]))
            continue;
        EVP_MD *digest = EVP_MD_fetch(NULL, names[i], NULL);
        const char *found = digest ? names[i] : NULL;
        EVP_MD_free(digest);
        return found;
    }
    return NULL;
}

static void add_surrogate(EVP_MD_CTX *hash, uint32_t unit)
{
    const uint8_t bytes[] = {0xed, (uint8_t)(0x80 | (unit >> 6 & 0x3f)),
                             (uint8_t)(0x80 | (unit & 0x3f))};
    EVP_DigestUpdate(hash, bytes, sizeof bytes);
}

/* Java's modified UTF-8 has two bytes for NUL, and two surrogates for a character of four bytes. */
static void add_modified_utf8(EVP_MD_CTX *hash, bl_span text)
{
    while (text.size > 0) {
        const uint8_t *start = text.data;
        uint32_t point = bl_utf8_take(&text);
        if (point == 0) {
            EVP_DigestUpdate(hash, "\xc0\x80", 2);
        } else if (point > 0xffff) {
            add_surrogate(hash, bl_high_surrogate(point));
            add_surrogate(hash, bl_low_surrogate(point));
        } else {
            EVP_DigestUpdate(hash, start, (size_t)(text.data - start));
        }
    }
}

static void add_serialized(EVP_MD_CTX *hash, bl_span text)
{
    uint64_t size = text.size;
    for (size_t i = 0; i < text.size; i++)
        size += text.data[i] >= 0xf0 ? 2 : text.data[i] == 0;
    bool is_long = size > UINT16_MAX;
    const uint8_t head[] = {0xac, 0xed, 0, 5, is_long ? 0x7c : 0x74};
    EVP_DigestUpdate(hash, head, sizeof head);
    for (unsigned shift = is_long ? 64 : 16; shift > 0; shift -= 8)
        EVP_DigestUpdate(hash, &(uint8_t){(uint8_t)(size >> (shift - 8))}, 1);
    if (size == text.size)
        EVP_DigestUpdate(hash, text.data, text.size);
    else
        add_modified_utf8(hash, text);
}

bl_span bl_column_hash(const bl_hash_recipe *recipe, bl_span text,
                       uint8_t room[BL_COLUMN_HASH_ROOM])
{
    uint8_t digest[EVP_MAX_MD_SIZE];
    char digits[2 * EVP_MAX_MD_SIZE + 1];
    unsigned size = 0;
    EVP_MD *algorithm = EVP_MD_fetch(NULL, recipe->algorithm, NULL);
    EVP_MD_CTX *hash = algorithm ? EVP_MD_CTX_new() : NULL;
    bool ok = hash && EVP_DigestInit_ex(hash, algorithm, NULL) &&
              EVP_DigestUpdate(hash, recipe->salt.data, recipe->salt.size);
    if (ok && recipe->serializes)
        add_serialized(hash, text);
    else if (ok)
        EVP_DigestUpdate(hash, text.data, text.size);
    ok = ok && EVP_DigestFinal_ex(hash, digest, &size);
    EVP_MD_CTX_free(hash);
    EVP_MD_free(algorithm);
    if (!ok)
        return bl_span_of(NULL, 0);
    sodium_bin2hex(digits, sizeof digits, digest, size);
    return bl_span_of(memcpy(room, digits, 2 * (size_t)size), 2 * (size_t)size);
}
