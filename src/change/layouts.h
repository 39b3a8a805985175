/*
 * A cache of TABLE_MAP events. A layout is one distinct table map, parsed and bound to its
 * definition once. `uses` maps the current statement's table ids to layouts.
 */
#ifndef BL_CHANGE_LAYOUTS_H
#define BL_CHANGE_LAYOUTS_H

#include "base/map.h"
#include "change/table.h"
#include "change/unmatched_globs.h"

typedef struct bl_layout {
    bl_buffer bytes; /* read-only: they are its key in `known` */
    const char *db;
    const char *name;
    bl_table_map *map; /* NULL while it is not needed */

    const bl_table *table; /* NULL until it is bound */
    bl_table_def *def;     /* the definition that it was bound with, or NULL */
    uint64_t schema_generation;

    uint64_t mapped_generation; /* when a statement first used it after the latest DDL */
    bool hides_columns;         /* as of then */
    bool captured;
    char names[]; /* holds `db` and `name` */
} bl_layout;

typedef struct bl_layout_use {
    uint64_t table_id;
    bl_layout *layout;
} bl_layout_use;

/* A zeroed struct is empty. */
typedef struct bl_layouts {
    const bl_selection *selection; /* if NULL, no table is captured */
    bl_unmatched_globs *unmatched; /* told of each table; may be NULL */
    bl_map known;                  /* keyed by the map's bytes, since table ids are not stable */
    bl_buffer uses;                /* of bl_layout_use */
    size_t obsolete;               /* tables dropped or changed since the cache was emptied */
} bl_layouts;

void bl_layouts_clear(bl_layouts *layouts);

BL_MUST_USE bl_status bl_layouts_use(bl_layouts *layouts, uint64_t table_id, bl_span bytes,
                                     bl_error *err);

/* Replaces the names and returns true, or else returns false. */
typedef bool bl_table_rename_fn(void *user, bl_span *db, bl_span *table);

/* Builds in `out` a table map with the new names, if any. An empty name is never captured. */
bool bl_table_map_rename(bl_span bytes, bl_table_rename_fn *rename, void *user, bl_buffer *out);

/* NULL unless the current statement mapped that id. */
bl_layout *bl_layouts_find(const bl_layouts *layouts, uint64_t table_id);

static inline void bl_layouts_end_statement(bl_layouts *layouts)
{
    bl_buffer_reset(&layouts->uses);
}

/* Whether the cache is too large, or much of it is obsolete. Clear it between transactions. */
bool bl_layouts_need_trim(const bl_layouts *layouts);

/* Serializes the current statement's table maps: 6-byte id, 4-byte size, then the bytes. */
void bl_layouts_save(const bl_layouts *layouts, bl_buffer *out);
BL_MUST_USE bl_status bl_layouts_restore(bl_layouts *layouts, bl_span saved, bl_error *err);

#endif
