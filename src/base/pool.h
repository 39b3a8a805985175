/* Keeps one copy of equal blocks of memory, and counts its users. A zeroed struct is empty. */
#ifndef BL_BASE_POOL_H
#define BL_BASE_POOL_H

#include "base/map.h"

typedef struct bl_pool {
    bl_map blocks; /* each is a key, and its value is the number of its users */
} bl_pool;

void bl_pool_clear(bl_pool *pool);

/*
 * The pool's copy of the bytes, aligned for pointers, or NULL if out of memory. Nothing may write
 * to it. Structs that differ only in their padding get a copy each, so start from zeroed ones.
 */
void *bl_pool_share(bl_pool *pool, const void *bytes, size_t size);

/* Call it once for each bl_pool_share. Accepts NULL. */
void bl_pool_release(bl_pool *pool, const void *block);

#endif
