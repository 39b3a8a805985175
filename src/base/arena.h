/* Memory that is taken piece by piece and given back all at once. A zeroed struct is empty. */
#ifndef BL_BASE_ARENA_H
#define BL_BASE_ARENA_H

#include "base/span.h"

typedef struct bl_arena_block bl_arena_block;

typedef struct bl_arena {
    bl_arena_block *used;
    bl_arena_block *spare;
    size_t size;       /* of all pieces */
    size_t block_size; /* 0 for 64 KiB; set it lower where there are many small arenas */
} bl_arena;

/* Aligned for pointers and doubles. NULL if out of memory. */
void *bl_arena_take(bl_arena *arena, size_t size);

/* Its `data` is NULL if out of memory. */
bl_span bl_arena_copy(bl_arena *arena, bl_span bytes);

/* Keeps the blocks of ordinary size for the next pieces. */
void bl_arena_reset(bl_arena *arena);
void bl_arena_clear(bl_arena *arena);

#endif
