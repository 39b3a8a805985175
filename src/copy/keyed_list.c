#include "copy/keyed_list.h"

#include <stdlib.h>

#include "base/map.h"

enum {
    BUCKET_COUNT = 1 << 14
};

static bl_keyed **bucket_of(const bl_keyed_list *list, bl_span key)
{
    return &list->buckets[bl_hash(key) % BUCKET_COUNT];
}

static bool index_item(bl_keyed_list *list, bl_keyed *item, bl_span key)
{
    if (!list->buckets && !(list->buckets = (bl_keyed **)calloc(BUCKET_COUNT, sizeof(bl_keyed *))))
        return false;
    item->key = bl_arena_copy(&list->arena, key);
    if (!item->key.data)
        return false;
    item->bucket = bucket_of(list, key);
    item->next_in_bucket = *item->bucket;
    *item->bucket = item;
    return true;
}

void *bl_keyed_list_add(bl_keyed_list *list, bl_span key, size_t size)
{
    bl_keyed *item = bl_arena_take(&list->arena, size);
    if (!item)
        return NULL;
    memset(item, 0, size);
    if (key.size > 0 && !index_item(list, item, key))
        return NULL;
    *(list->last ? &list->last->next : &list->first) = item;
    list->last = item;
    list->count++;
    return item;
}

void *bl_keyed_list_find(const bl_keyed_list *list, bl_span key)
{
    bl_keyed *item = list->buckets && list->count > 0 ? *bucket_of(list, key) : NULL;
    while (item && !bl_span_equal(item->key, key))
        item = item->next_in_bucket;
    return item;
}

void bl_keyed_list_reset(bl_keyed_list *list)
{
    for (const bl_keyed *item = list->first; item; item = item->next) {
        if (item->bucket)
            *item->bucket = NULL;
    }
    bl_arena_reset(&list->arena);
    list->first = list->last = NULL;
    list->count = 0;
}

void bl_keyed_list_clear(bl_keyed_list *list)
{
    bl_arena_clear(&list->arena);
    free((void *)list->buckets);
    *list = (bl_keyed_list){0};
}
