#include "base/arena.h"

#include <stdlib.h>

enum {
    BLOCK_SIZE = 64 << 10
};

struct bl_arena_block {
    bl_arena_block *next;
    size_t capacity;
    size_t size;
    uint64_t words[];
};

static size_t block_size(const bl_arena *arena)
{
    return arena->block_size > 0 ? arena->block_size : BLOCK_SIZE;
}

static bl_arena_block *add_block(bl_arena *arena, size_t size)
{
    size_t capacity = size > block_size(arena) ? size : block_size(arena);
    bl_arena_block *block = capacity == block_size(arena) ? arena->spare : NULL;
    if (block)
        arena->spare = block->next;
    else if (!(block = malloc(sizeof *block + capacity)))
        return NULL;
    *block = (bl_arena_block){.next = arena->used, .capacity = capacity};
    arena->used = block;
    return block;
}

void *bl_arena_take(bl_arena *arena, size_t size)
{
    size = (size + sizeof(uint64_t) - 1) / sizeof(uint64_t) * sizeof(uint64_t);
    bl_arena_block *block = arena->used;
    if ((!block || block->capacity - block->size < size) && !(block = add_block(arena, size)))
        return NULL;
    void *piece = (uint8_t *)block->words + block->size;
    block->size += size;
    arena->size += size;
    return piece;
}

bl_span bl_arena_copy(bl_arena *arena, bl_span bytes)
{
    void *copy = bl_arena_take(arena, bytes.size);
    if (copy && bytes.size > 0)
        memcpy(copy, bytes.data, bytes.size);
    return bl_span_of(copy, bytes.size);
}

void bl_arena_reset(bl_arena *arena)
{
    while (arena->used) {
        bl_arena_block *block = arena->used;
        arena->used = block->next;
        if (block->capacity > block_size(arena)) {
            free(block);
            continue;
        }
        block->next = arena->spare;
        arena->spare = block;
    }
    arena->size = 0;
}

void bl_arena_clear(bl_arena *arena)
{
    bl_arena_reset(arena);
    while (arena->spare) {
        bl_arena_block *block = arena->spare;
        arena->spare = block->next;
        free(block);
    }
}
