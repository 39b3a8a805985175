/* How the rows of a captured table are written to the target, and read back. */
#ifndef BL_COPY_MAPPING_H
#define BL_COPY_MAPPING_H

#include "change/table.h"
#include "copy/unfit.h"

/* A zeroed struct maps nothing. Rows are arrays of values by slot. */
typedef struct bl_mapping {
    bl_target *target;
    const bl_table *table;
    const bl_table_name *name; /* in the target; borrowed */
    bl_field *fields;          /* the columns that are not left out */
    const bl_table_column **columns;
    size_t count;
    const bl_field **key;
    size_t key_count;
    bl_buffer column_list; /* these two are SQL, and end in a NUL */
    bl_buffer upsert;
} bl_mapping;

/* mapping.c */

/* Clear it even after an error. `name` may be set later. */
BL_MUST_USE bl_status bl_mapping_init(bl_mapping *mapping, bl_target *target, const bl_table *table,
                                      bl_error *err);
void bl_mapping_clear(bl_mapping *mapping);

/* By the name in the source, in any letter case. NULL if it is left out. */
bl_field *bl_mapping_find(const bl_mapping *mapping, const char *source);

/* row_sql.c */

/* These apply the rules for what the target cannot hold. Without a tally they never fail. */
BL_MUST_USE bl_status bl_write_field(const bl_mapping *mapping, const bl_field *field,
                                     const bl_value *value, bl_unfit_tally *tally, bl_buffer *sql,
                                     bl_error *err);
BL_MUST_USE bl_status bl_write_tuple(const bl_mapping *mapping, const bl_value *row,
                                     bl_unfit_tally *tally, bl_buffer *sql, bl_error *err);
/* A line for the dialect's bulk load. */
BL_MUST_USE bl_status bl_write_line(const bl_mapping *mapping, const bl_value *row,
                                    bl_unfit_tally *tally, bl_buffer *out, bl_error *err);

/* Whether it has a key, and the row has all of it. */
bool bl_row_has_key(const bl_mapping *mapping, const bl_value *row);

/* Appends the key, or the first columns, as "id=7", for a message. */
void bl_describe_row(const bl_mapping *mapping, const bl_value *row, bl_buffer *out);

/* A condition for rows that have one of several values in some columns. */
typedef struct bl_key_list {
    bl_target *target;
    const bl_field *const *fields;
    size_t field_count;
    uint64_t lower_case; /* a bit for each field that is compared in lower case */
    bl_buffer *sql;
    size_t count;
} bl_key_list;

static inline bl_key_list bl_key_list_for(const bl_mapping *mapping, bl_buffer *sql)
{
    return (bl_key_list){mapping->target, mapping->key, mapping->key_count, 0, sql, 0};
}

/*
 * Appends one item, which is the same text for the same values. They are in `row`, at the slots of
 * `sources`. Returns the first field with a value that no key may hold, or NULL.
 */
const bl_field *bl_key_list_write_item(const bl_key_list *list, const bl_field *const *sources,
                                       const bl_value *row, bl_buffer *out);

/* Appends what comes before the next item. */
void bl_key_list_next(bl_key_list *list);
bool bl_key_list_is_full(const bl_key_list *list);
void bl_key_list_end(bl_key_list *list);

/* A condition that only the row meets, by its key or else by all the values that it has. */
void bl_write_identity(const bl_mapping *mapping, const bl_value *row, bl_buffer *sql);

#endif
