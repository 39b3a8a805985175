/* The only code that decides how a text file is encoded. */
#ifndef BL_BASE_ENCODING_H
#define BL_BASE_ENCODING_H

#include "base/buffer.h"

typedef struct bl_decoded {
    bl_span text; /* points into the input, or into `storage` */
    bl_buffer storage;
    size_t invalid; /* unpaired surrogates, now U+FFFD, and an odd last byte, now dropped */
} bl_decoded;

/*
 * Drops a byte order mark and converts UTF-16 to UTF-8. Other bytes stay as they are, even if they
 * are not UTF-8, because passwords and a dump's binary defaults must not change. `out` starts
 * zeroed; release `out->storage` with bl_secret_clear, also after an error.
 */
BL_MUST_USE bl_status bl_decode_file(bl_span bytes, bl_decoded *out, bl_error *err);

/* Appends big-endian UTF-16 as UTF-8. An unpaired surrogate becomes U+FFFD. */
BL_MUST_USE bl_status bl_decode_utf16(bl_span bytes, bl_buffer *out, bl_error *err);

/* What the non-ASCII bytes in a part of a decoded file are. */
typedef enum bl_encoding {
    BL_ENCODING_UTF8,   /* all of them are UTF-8, or there are none */
    BL_ENCODING_LATIN1, /* none of them is UTF-8 */
    BL_ENCODING_MIXED
} bl_encoding;

/* For the formats that are also saved in Latin-1: dumps and Java properties. */
BL_MUST_USE bl_status bl_encoding_of(bl_span part, bl_encoding *out, bl_error *err);

#endif
