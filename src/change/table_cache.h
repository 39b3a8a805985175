/* Per-table data for a format or the metrics, in an array indexed by table id. */
#ifndef BL_CHANGE_TABLE_CACHE_H
#define BL_CHANGE_TABLE_CACHE_H

#include "change/table.h"

typedef struct bl_table_cache_entry {
    uint64_t serial; /* identifies the table, since ids are reused */
    void *value;
} bl_table_cache_entry;

/* Zero it, and set `free_value` if it is to own the values. */
typedef struct bl_table_cache {
    bl_table_cache_entry *entries;
    size_t count;
    void (*free_value)(void *value);
} bl_table_cache;

void bl_table_cache_clear(bl_table_cache *cache);

/* NULL if nothing is cached for the table. */
static inline void *bl_table_cache_get(const bl_table_cache *cache, const bl_table *table)
{
    if (table->id >= cache->count || cache->entries[table->id].serial != table->serial)
        return NULL;
    return cache->entries[table->id].value;
}

/* Takes ownership of the value and returns it. NULL if the value is NULL or allocation fails. */
void *bl_table_cache_put(bl_table_cache *cache, const bl_table *table, void *value);

#endif
