#include "copy/rows.h"

#include <stdlib.h>

bl_status bl_row_reader_init(bl_row_reader *reader, const bl_mapping *mapping, bool wants_all,
                             bl_error *err)
{
    *reader = (bl_row_reader){
        .mapping = mapping,
        .wanted = calloc(mapping->count, sizeof(bool)),
        .own = calloc(mapping->count, sizeof(bl_buffer)),
        .row = calloc(mapping->table->slot_count, sizeof(bl_value)),
    };
    if (!reader->wanted || !reader->own || !reader->row)
        return bl_fail_memory(err);
    reader->field_count = mapping->count;
    for (size_t i = 0; i < mapping->count; i++)
        reader->wanted[i] = wants_all;
    return BL_OK;
}

void bl_row_reader_clear(bl_row_reader *reader)
{
    for (size_t i = 0; i < reader->field_count; i++)
        bl_buffer_clear(&reader->own[i]);
    free(reader->wanted);
    free(reader->own);
    free(reader->row);
    bl_buffer_clear(&reader->sql);
    *reader = (bl_row_reader){0};
}

bl_buffer *bl_row_reader_select(bl_row_reader *reader)
{
    const bl_mapping *mapping = reader->mapping;
    bl_buffer *sql = &reader->sql;
    bl_buffer_reset(sql);
    for (size_t i = 0; i < mapping->count; i++) {
        if (!reader->wanted[i])
            continue;
        bl_buffer_text(sql, sql->size == 0 ? "SELECT " : ", ");
        mapping->target->dialect->write_selected(mapping->target, &mapping->fields[i], sql);
    }
    bl_target_format(mapping->target, sql, " FROM %T", mapping->name);
    return sql;
}

bl_status bl_row_reader_query(bl_row_reader *reader, bl_error *err)
{
    return bl_target_query_text(reader->mapping->target, &reader->sql, err);
}

static void read_cell(bl_row_reader *reader, size_t index, bl_span cell)
{
    const bl_field *field = &reader->mapping->fields[index];
    bl_value *value = &reader->row[field->slot];
    bl_buffer_reset(&reader->own[index]);
    if (!cell.data)
        *value = (bl_value){.type = BL_VALUE_NULL};
    else if (!reader->mapping->target->dialect->read_value(field, cell, &reader->own[index], value))
        *value = (bl_value){.type = BL_VALUE_RAW, .bytes = cell};
}

bl_status bl_row_reader_next(bl_row_reader *reader, bl_error *err)
{
    size_t count = 0;
    for (size_t i = 0; i < reader->field_count; i++)
        count += reader->wanted[i];
    const bl_span *cells = NULL;
    bl_status status = bl_target_next_row(reader->mapping->target, count, &cells, err);
    for (size_t i = 0; status == BL_OK && i < reader->field_count; i++) {
        if (!reader->wanted[i])
            continue;
        read_cell(reader, i, *cells++);
        status = bl_buffer_check(&reader->own[i], err);
    }
    return status;
}

bl_kept_row *bl_keep_row(bl_keyed_list *rows, const bl_mapping *mapping, bl_span key,
                         const bl_value *row)
{
    size_t size = mapping->table->slot_count * sizeof *row;
    bl_value *values = bl_arena_take(&rows->arena, size);
    if (!values)
        return NULL;
    memcpy(values, row, size);
    for (size_t i = 0; i < mapping->count; i++) {
        bl_value *value = &values[mapping->fields[i].slot];
        if (bl_value_has_bytes(value) &&
            !(value->bytes = bl_arena_copy(&rows->arena, value->bytes)).data)
            return NULL;
    }
    bl_kept_row *kept = bl_keyed_list_add(rows, key, sizeof *kept);
    if (kept) {
        kept->values = values;
        kept->count = 1;
    }
    return kept;
}
