#include "base/pool.h"

_Static_assert(offsetof(bl_map_entry, key) % sizeof(uint64_t) == 0, "a key must be aligned");

void bl_pool_clear(bl_pool *pool)
{
    bl_map_clear(&pool->blocks, NULL);
}

void *bl_pool_share(bl_pool *pool, const void *bytes, size_t size)
{
    bl_map_entry *entry = bl_map_add(&pool->blocks, bl_span_of(bytes, size));
    if (!entry)
        return NULL;
    entry->number++;
    return entry->key;
}

void bl_pool_release(bl_pool *pool, const void *block)
{
    if (!block)
        return;
    bl_map_entry *entry = (bl_map_entry *)((const char *)block - offsetof(bl_map_entry, key));
    if (--entry->number == 0)
        bl_map_remove(&pool->blocks, bl_span_of(block, entry->key_size));
}
