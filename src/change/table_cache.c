#include "change/table_cache.h"

#include <stdlib.h>

static void drop(const bl_table_cache *cache, void *value)
{
    if (value && cache->free_value)
        cache->free_value(value);
}

void bl_table_cache_clear(bl_table_cache *cache)
{
    for (size_t i = 0; i < cache->count; i++)
        drop(cache, cache->entries[i].value);
    free(cache->entries);
    cache->entries = NULL;
    cache->count = 0;
}

static bool grow(bl_table_cache *cache, size_t count)
{
    bl_table_cache_entry *entries = realloc(cache->entries, count * sizeof *entries);
    if (!entries)
        return false;
    memset(entries + cache->count, 0, (count - cache->count) * sizeof *entries);
    cache->entries = entries;
    cache->count = count;
    return true;
}

void *bl_table_cache_put(bl_table_cache *cache, const bl_table *table, void *value)
{
    if (table->id >= cache->count && !grow(cache, 2 * (size_t)table->id + 1)) {
        drop(cache, value);
        return NULL;
    }
    bl_table_cache_entry *entry = &cache->entries[table->id];
    drop(cache, entry->value);
    *entry = (bl_table_cache_entry){table->serial, value};
    return value;
}
