/* A hash table from bytes to pointers. A zeroed struct is an empty map. Keys are copied. */
#ifndef BL_BASE_MAP_H
#define BL_BASE_MAP_H

#include "base/error.h"
#include "base/span.h"

typedef struct bl_map_entry {
    struct bl_map_entry *next;
    union {
        void *value;
        uintptr_t number;
    };
    uint32_t hash;
    uint32_t key_size;
    char key[]; /* with a zero byte after it */
} bl_map_entry;

typedef struct bl_map {
    bl_map_entry **buckets;
    size_t bucket_count;
    size_t count;
} bl_map;

/* `free_value` may be NULL. */
void bl_map_clear(bl_map *map, void (*free_value)(void *));

void *bl_map_get(const bl_map *map, bl_span key);

/*
 * Finds the key's entry, or adds one whose value is NULL. NULL when out of memory. An entry never
 * moves, so its value may point into its key.
 */
bl_map_entry *bl_map_add(bl_map *map, bl_span key);

/* The address of the key's value, which is NULL for a new key. NULL when out of memory. */
void **bl_map_slot(bl_map *map, bl_span key);

/* Returns the value that the key had, or NULL. */
void *bl_map_remove(bl_map *map, bl_span key);

/* Removes the values that `matches` is true for. `free_value` may be NULL. */
void bl_map_remove_if(bl_map *map, bool (*matches)(void *value), void (*free_value)(void *));

/* The entry after `entry`, or the first for NULL, in no particular order. */
bl_map_entry *bl_map_next(const bl_map *map, const bl_map_entry *entry);

/* Fast, and not stable between releases: never store it. */
uint64_t bl_hash(bl_span bytes);

#endif
