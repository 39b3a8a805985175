#include "copy/statements.h"

bl_status bl_add_insert(const bl_mapping *mapping, const bl_value *row, bl_unfit_tally *tally,
                        bl_error *err)
{
    bl_buffer *sql = bl_target_statement(mapping->target);
    bl_target_format(mapping->target, sql, "INSERT INTO %T (%s) VALUES ", mapping->name,
                     mapping->column_list.data);
    return bl_write_tuple(mapping, row, tally, sql, err);
}

bl_status bl_start_change(const bl_mapping *mapping, const bl_value *after, bl_unfit_tally *tally,
                          bl_buffer **sql, bl_error *err)
{
    bl_target *target = mapping->target;
    *sql = bl_target_statement(target);
    bl_target_format(target, *sql, after ? "UPDATE %T" : "DELETE FROM %T", mapping->name);
    const char *before = " SET ";
    for (size_t i = 0; after && i < mapping->count; i++) {
        const bl_field *field = &mapping->fields[i];
        if (after[field->slot].type == BL_VALUE_ABSENT)
            continue;
        bl_target_format(target, *sql, "%s%I = ", before, field->name);
        if (bl_write_field(mapping, field, &after[field->slot], tally, *sql, err) != BL_OK)
            return bl_failure(err);
        before = ", ";
    }
    bl_buffer_text(*sql, " WHERE ");
    return BL_OK;
}

static void write_one_row(const bl_mapping *mapping, const bl_value *row, bl_buffer *sql)
{
    const char *row_id = mapping->target->dialect->row_id;
    bool by_key = bl_row_has_key(mapping, row);
    if (!by_key && row_id)
        bl_target_format(mapping->target, sql, "(%s) = (SELECT %s FROM %T WHERE ", row_id, row_id,
                         mapping->name);
    bl_write_identity(mapping, row, sql);
    if (!by_key)
        bl_buffer_text(sql, row_id ? " LIMIT 1)" : " LIMIT 1");
}

bl_status bl_add_update(const bl_mapping *mapping, const bl_value *before, const bl_value *after,
                        bl_unfit_tally *tally, bl_error *err)
{
    bl_buffer *sql = NULL;
    bl_status status = bl_start_change(mapping, after, tally, &sql, err);
    if (status == BL_OK)
        write_one_row(mapping, before, sql);
    return status;
}

void bl_add_delete(const bl_mapping *mapping, const bl_value *row)
{
    bl_buffer *sql = bl_target_statement(mapping->target);
    bl_target_format(mapping->target, sql, "DELETE FROM %T WHERE ", mapping->name);
    write_one_row(mapping, row, sql);
}

bl_status bl_update_or_insert(const bl_mapping *mapping, const bl_value *before,
                              const bl_value *after, bl_unfit_tally *tally, bl_error *err)
{
    bl_target *target = mapping->target;
    bl_status status = bl_add_update(mapping, before, after, tally, err);
    if (status == BL_OK)
        status = bl_target_finish(target, err);
    if (status != BL_OK || target->last_count > 0)
        return status;
    status = bl_add_insert(mapping, after, NULL, err);
    return status == BL_OK ? bl_target_end_statement(target, err) : status;
}
