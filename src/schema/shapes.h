/*
 * A table's shape is its columns, keys and engine. A server with very many tables has few shapes,
 * repeated for each tenant, shard or day, so definitions of the same shape share one copy of it.
 */
#ifndef BL_SCHEMA_SHAPES_H
#define BL_SCHEMA_SHAPES_H

#include "base/map.h"
#include "schema/definition.h"

/* A zeroed struct is empty. Definitions may outlive it. */
typedef struct bl_shapes {
    bl_map lenders; /* from a shape's hash to the first definition that had it */
    size_t trim_at; /* the count at which to drop those that nothing else uses */
} bl_shapes;

void bl_shapes_clear(bl_shapes *shapes);

/*
 * Makes `def` borrow its shape from an earlier definition, or else lend it to later
 * ones. It must not be changed afterwards. Does nothing if `def` has other references, or labels
 * that are still to be confirmed. False if out of memory.
 */
BL_MUST_USE bool bl_shapes_share(bl_shapes *shapes, bl_table_def *def);

#endif
