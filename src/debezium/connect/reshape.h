/* Makes one struct from the fields of another, by a plan that is worked out once for a schema. */
#ifndef BL_DEBEZIUM_CONNECT_RESHAPE_H
#define BL_DEBEZIUM_CONNECT_RESHAPE_H

#include "debezium/connect/record.h"

/* A field of a struct, or of a struct within it. */
typedef struct bl_kc_path {
    const struct bl_kc_path *parent; /* NULL at the top */
    size_t index;
    const bl_kc_schema *schema; /* NULL if there is no such field */
} bl_kc_path;

/* `schema` is that of `parent`, or of the top. It may be NULL or of any type. */
bl_kc_path bl_kc_path_to(const bl_kc_path *parent, const bl_kc_schema *schema, const char *name);

/* The same, but a missing field is BL_BLOCKED. */
BL_MUST_USE bl_status bl_kc_path_find(const bl_kc_schema *schema, const char *name, bl_kc_path *out,
                                      bl_error *err);

/* So is a field of another type. */
BL_MUST_USE bl_status bl_kc_path_find_typed(const bl_kc_schema *schema, const char *name,
                                            bl_kc_type type, bl_kc_path *out, bl_error *err);

/* A copy that lives in the scope, to be a parent. NULL if out of memory. */
const bl_kc_path *bl_kc_path_keep(bl_kc_scope *scope, bl_kc_path path);

/* &bl_kc_null if a struct on the way is null. */
static inline const bl_kc_value *bl_kc_get(const bl_kc_value *top, const bl_kc_path *path)
{
    const bl_kc_value *parent = path->parent ? bl_kc_get(top, path->parent) : top;
    return bl_kc_is_set(parent) ? &parent->items[path->index] : &bl_kc_null;
}

/* The same, with the field's default in place of a null if `replaces_nulls`. */
static inline bl_kc_data bl_kc_get_data(const bl_kc_value *top, const bl_kc_path *path,
                                        bool replaces_nulls)
{
    const bl_kc_value *value = bl_kc_get(top, path);
    if (replaces_nulls && value != &bl_kc_null)
        value = bl_kc_or_default(path->schema, value);
    return (bl_kc_data){path->schema, *value};
}

typedef struct bl_kc_pick bl_kc_pick;

typedef struct bl_kc_reshape {
    bl_kc_builder builder;
    bool replaces_nulls; /* in the fields that are added from now on */
    bl_kc_pick *picks;
    const bl_kc_schema *schema; /* the result's, after bl_kc_reshape_end */
} bl_kc_reshape;

/* `head` gives the result's name, version and so on. */
bl_kc_reshape bl_kc_reshape_start(bl_kc_scope *scope, bl_kc_schema head, bool replaces_nulls);

/* These add a field to the result: one that is copied, or one that always has `value`. */
void bl_kc_reshape_copy(bl_kc_reshape *reshape, const char *name, const bl_kc_schema *schema,
                        bl_kc_path from);
void bl_kc_reshape_fix(bl_kc_reshape *reshape, const char *name, const bl_kc_schema *schema,
                       const bl_kc_value *value);

/* Adds all fields of `schema` as they are. */
void bl_kc_reshape_copy_all(bl_kc_reshape *reshape, const bl_kc_path *parent,
                            const bl_kc_schema *schema);

static inline size_t bl_kc_reshape_count(const bl_kc_reshape *reshape)
{
    return reshape->builder.schema.field_count;
}

BL_MUST_USE bl_status bl_kc_reshape_end(bl_kc_reshape *reshape, bl_error *err);

/* Replaces `data`. Returns its items, which the caller may change, or NULL if out of memory. */
bl_kc_value *bl_kc_reshape_apply(const bl_kc_reshape *reshape, bl_kc_scope *scratch,
                                 bl_kc_data *data);

/* Makes a struct's items a copy that the caller may change. NULL if out of memory. */
bl_kc_value *bl_kc_edit(bl_kc_scope *scratch, const bl_kc_schema *schema, bl_kc_value *value);

BL_MUST_USE bl_status bl_kc_need_struct(const bl_kc_schema *schema, bl_error *err);

#endif
