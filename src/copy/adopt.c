/* A table that the user has made keeps its types, its indexes and its further columns. */
#include "copy/internal.h"
#include "database/names.h"
#include "schema/names.h"

/* Up to the character set or default, and without an integer's display width. */
static void write_comparable(const char *type, bl_buffer *out)
{
    const char *end = strstr(type, " CHARACTER SET ");
    end = end ? end : strstr(type, " COLLATE ");
    end = end ? end : strstr(type, " DEFAULT ");
    bl_span rest = bl_span_of(type, end ? (size_t)(end - type) : strlen(type));
    bl_span after = rest;
    bl_span name = bl_span_split(&after, '(');
    if (bl_span_ends_with(name, "int") || bl_span_is(name, "year")) {
        bl_span_split(&after, ')');
        bl_buffer_span(out, name);
        rest = after;
    }
    bl_buffer_span(out, rest);
}

static void warn_of_other_type(const bl_copy *copy, const bl_target_table *table,
                               const bl_target_column *column, const char *type)
{
    bl_buffer own = {0};
    bl_buffer found = {0};
    write_comparable(column->type, &own);
    write_comparable(type, &found);
    if (!bl_span_is_nocase(bl_buffer_view(&found), bl_buffer_terminated(&own)))
        bl_log(copy->context, BL_LOG_WARNING,
               BL_TARGET_NAME_FORMAT ".%s is %s in the target, where binlane would use %s. The "
                                     "target may round its values; `binlane verify` shows that",
               BL_TARGET_NAME_ARGS(table->name), column->name, bl_buffer_terminated(&found),
               bl_buffer_terminated(&own));
    bl_buffer_clear(&own);
    bl_buffer_clear(&found);
}

/* The record has the design's types, so that only later DDL changes the user's. */
static bool copy_columns(const bl_copy *copy, const bl_target_table *table,
                         const bl_inspection *found, json_t *columns)
{
    bool ok = true;
    for (size_t i = table->column_count; ok && i-- > 0;) {
        size_t index = bl_find_name(&found->columns, table->columns[i].name);
        if (index == found->columns.count) {
            ok = json_array_remove(columns, i) == 0;
            continue;
        }
        warn_of_other_type(copy, table, &table->columns[i], found->types.items[index]);
        ok = json_object_set_new(json_array_get(columns, i), "name",
                                 json_string(found->columns.items[index])) == 0;
    }
    return ok;
}

static bool has_same_key(const bl_target_table *table, const bl_inspection *found)
{
    bool is_same = table->key.columns.count == found->key.count;
    for (size_t i = 0; is_same && i < found->key.count; i++)
        is_same = bl_find_name(&table->key.columns, found->key.items[i]) < found->key.count;
    return is_same;
}

bl_status bl_copy_adopt(bl_copy *copy, const bl_design *design, const bl_inspection *found,
                        bl_target_table *record, bl_error *err)
{
    const bl_target_table *table = &design->table;
    if (table->key.columns.count > 0 && found->key.count > 0 && !has_same_key(table, found))
        return bl_fail(err, BL_BLOCKED,
                       BL_TARGET_NAME_FORMAT " in the target has another primary key than %s.%s. "
                                             "Give it the same one, or drop it",
                       BL_TARGET_NAME_ARGS(table->name), table->source.db, table->source.table);
    json_t *stored = bl_target_table_encode(table);
    bool ok = stored && copy_columns(copy, table, found, json_object_get(stored, "columns")) &&
              bl_target_table_decode(stored, record);
    json_decref(stored);
    record->lacks_key = found->key.count == 0;
    return ok ? BL_OK : bl_fail_memory(err);
}
