#include "base/map.h"

#include <stdlib.h>

#include "base/reader.h"

enum {
    FIRST_BUCKET_COUNT = 16
};

uint64_t bl_hash(bl_span bytes)
{
    bl_reader in = bl_reader_over(bytes);
    uint64_t hash = bytes.size;
    while (bl_reader_left(&in) > 0) {
        size_t size = bl_reader_left(&in) < 8 ? bl_reader_left(&in) : 8;
        hash = (hash ^ bl_reader_le(&in, size)) * 0x9e3779b97f4a7c15U;
        hash ^= hash >> 32;
    }
    hash *= 0x9e3779b97f4a7c15U;
    return hash ^ (hash >> 32);
}

void bl_map_clear(bl_map *map, void (*free_value)(void *))
{
    for (size_t i = 0; i < map->bucket_count; i++) {
        bl_map_entry *entry = map->buckets[i];
        while (entry) {
            bl_map_entry *next = entry->next;
            if (free_value)
                free_value(entry->value);
            free(entry);
            entry = next;
        }
    }
    free(map->buckets);
    *map = (bl_map){0};
}

/* The link that points at the key's entry, or the empty one at the end of its chain. */
static bl_map_entry **find_link(const bl_map *map, bl_span key, uint32_t hash)
{
    bl_map_entry **link = &map->buckets[hash & (map->bucket_count - 1)];
    for (; *link; link = &(*link)->next) {
        const bl_map_entry *entry = *link;
        if (entry->hash == hash && bl_span_equal(bl_span_of(entry->key, entry->key_size), key))
            break;
    }
    return link;
}

void *bl_map_get(const bl_map *map, bl_span key)
{
    if (map->count == 0)
        return NULL;
    bl_map_entry *entry = *find_link(map, key, (uint32_t)bl_hash(key));
    return entry ? entry->value : NULL;
}

static bool grow(bl_map *map)
{
    size_t count = map->bucket_count > 0 ? map->bucket_count * 2 : FIRST_BUCKET_COUNT;
    bl_map_entry **buckets = calloc(count, sizeof(bl_map_entry *));
    if (!buckets)
        return false;
    for (size_t i = 0; i < map->bucket_count; i++) {
        while (map->buckets[i]) {
            bl_map_entry *entry = map->buckets[i];
            map->buckets[i] = entry->next;
            entry->next = buckets[entry->hash & (count - 1)];
            buckets[entry->hash & (count - 1)] = entry;
        }
    }
    free(map->buckets);
    map->buckets = buckets;
    map->bucket_count = count;
    return true;
}

bl_map_entry *bl_map_add(bl_map *map, bl_span key)
{
    if (key.size > UINT32_MAX || (map->count >= map->bucket_count && !grow(map)))
        return NULL;
    uint32_t hash = (uint32_t)bl_hash(key);
    bl_map_entry **link = find_link(map, key, hash);
    if (*link)
        return *link;

    bl_map_entry *entry = calloc(1, sizeof *entry + key.size + 1);
    if (!entry)
        return NULL;
    entry->hash = hash;
    entry->key_size = (uint32_t)key.size;
    bl_span_copy(key, entry->key, key.size + 1);
    *link = entry;
    map->count++;
    return entry;
}

void **bl_map_slot(bl_map *map, bl_span key)
{
    bl_map_entry *entry = bl_map_add(map, key);
    return entry ? &entry->value : NULL;
}

void *bl_map_remove(bl_map *map, bl_span key)
{
    if (map->count == 0)
        return NULL;
    bl_map_entry **link = find_link(map, key, (uint32_t)bl_hash(key));
    bl_map_entry *entry = *link;
    if (!entry)
        return NULL;
    void *value = entry->value;
    *link = entry->next;
    free(entry);
    map->count--;
    return value;
}

void bl_map_remove_if(bl_map *map, bool (*matches)(void *value), void (*free_value)(void *))
{
    bl_map_entry *next = NULL;
    for (bl_map_entry *entry = bl_map_next(map, NULL); entry; entry = next) {
        next = bl_map_next(map, entry);
        if (!matches(entry->value))
            continue;
        void *value = bl_map_remove(map, bl_span_of(entry->key, entry->key_size));
        if (free_value)
            free_value(value);
    }
}

bl_map_entry *bl_map_next(const bl_map *map, const bl_map_entry *entry)
{
    if (entry && entry->next)
        return entry->next;
    size_t first = entry ? (size_t)(entry->hash & (map->bucket_count - 1)) + 1 : 0;
    for (size_t i = first; i < map->bucket_count; i++) {
        if (map->buckets[i])
            return map->buckets[i];
    }
    return NULL;
}
