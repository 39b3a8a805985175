/* The table maps seen so far, each parsed and bound once, and those of the current statement. */
#ifndef BL_CAPTURE_LAYOUTS_H
#define BL_CAPTURE_LAYOUTS_H

#include "base/map.h"
#include "capture/table.h"

typedef struct bl_layout {
    bl_buffer bytes;
    char *db;
    char *name;
    bool captured;
    bl_table_map *map; /* NULL until it is needed */

    bl_table *table;   /* NULL until it is bound */
    bl_table_def *def; /* that it was bound with, if any */
    uint64_t schema_generation;
} bl_layout;

typedef struct bl_layout_use {
    uint64_t table_id;
    bl_layout *layout;
} bl_layout_use;

/* A zeroed struct is empty. */
typedef struct bl_layouts {
    bl_map known;   /* by their bytes, since table ids are not stable */
    bl_buffer uses; /* of bl_layout_use */
} bl_layouts;

void bl_layouts_clear(bl_layouts *layouts);

BL_MUST_USE bl_status bl_layouts_use(bl_layouts *layouts, const bl_config *config,
                                     uint64_t table_id, bl_span bytes, bl_error *err);

/* NULL unless the current statement mapped that id. */
bl_layout *bl_layouts_find(const bl_layouts *layouts, uint64_t table_id);

static inline void bl_layouts_end_statement(bl_layouts *layouts)
{
    bl_buffer_reset(&layouts->uses);
}

/* Between transactions: forgets all layouts once there are too many. */
void bl_layouts_trim(bl_layouts *layouts);

/* The current statement's maps in their stored form: id in 6 bytes, size in 4, bytes. */
void bl_layouts_save(const bl_layouts *layouts, bl_buffer *out);
BL_MUST_USE bl_status bl_layouts_restore(bl_layouts *layouts, const bl_config *config,
                                         bl_span saved, bl_error *err);

#endif
