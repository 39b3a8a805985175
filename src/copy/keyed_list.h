/*
 * Items in the order in which they were added, to be found by key. It allocates nothing for each.
 */
#ifndef BL_COPY_KEYED_LIST_H
#define BL_COPY_KEYED_LIST_H

#include "base/arena.h"

/* The first member of an item. */
typedef struct bl_keyed {
    struct bl_keyed *next;
    struct bl_keyed *next_in_bucket;
    struct bl_keyed **bucket;
    bl_span key;
} bl_keyed;

/* A zeroed struct is empty. It is quick for some ten thousand items. */
typedef struct bl_keyed_list {
    bl_arena arena; /* holds the items, and whatever else the caller puts there */
    bl_keyed **buckets;
    bl_keyed *first;
    bl_keyed *last;
    size_t count;
} bl_keyed_list;

/* A zeroed item of `size` bytes, or NULL. It hides an earlier one with its key. */
void *bl_keyed_list_add(bl_keyed_list *list, bl_span key, size_t size);

/* An empty key is never found. */
void *bl_keyed_list_find(const bl_keyed_list *list, bl_span key);

void bl_keyed_list_reset(bl_keyed_list *list);
void bl_keyed_list_clear(bl_keyed_list *list);

#endif
