/* Replaces a text by its salted hash, as a connector's column.mask.hash does. */
#ifndef BL_CHANGE_COLUMN_HASH_H
#define BL_CHANGE_COLUMN_HASH_H

#include "base/config.h"

enum {
    BL_COLUMN_HASH_ROOM = 128 /* the digits of SHA-512 */
};

/* OpenSSL's name of the algorithm that Java calls `name`, or NULL. */
const char *bl_column_hash_algorithm(bl_span name);

/* Lower-case hexadecimal, in `room`. Its `data` is NULL if OpenSSL fails. */
bl_span bl_column_hash(const bl_hash_recipe *recipe, bl_span text,
                       uint8_t room[BL_COLUMN_HASH_ROOM]);

#endif
