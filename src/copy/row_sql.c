/* Rows and their keys as SQL text. */
#include "copy/mapping.h"
#include "value/text.h"

enum {
    MAX_LISTED_VALUES = 900,
    MAX_LISTED_TUPLES = 200, /* planners are slow on a long OR */
    DESCRIBED_COLUMNS = 4,
    DESCRIBED_SIZE = 64
};

static bl_status note(const bl_mapping *mapping, const bl_field *field, bl_unfit unfit,
                      bl_unfit_tally *tally, bl_error *err)
{
    if (unfit == BL_FITS || !tally)
        return BL_OK;
    return bl_unfit_note(tally, unfit, mapping->table->db, mapping->table->name, field, err);
}

bl_status bl_write_field(const bl_mapping *mapping, const bl_field *field, const bl_value *value,
                         bl_unfit_tally *tally, bl_buffer *sql, bl_error *err)
{
    bl_unfit unfit = mapping->target->dialect->write_value(mapping->target, field, value, sql);
    return note(mapping, field, unfit, tally, err);
}

bl_status bl_write_tuple(const bl_mapping *mapping, const bl_value *row, bl_unfit_tally *tally,
                         bl_buffer *sql, bl_error *err)
{
    bl_status status = BL_OK;
    for (size_t i = 0; status == BL_OK && i < mapping->count; i++) {
        const bl_field *field = &mapping->fields[i];
        bl_buffer_byte(sql, i == 0 ? '(' : ',');
        status = bl_write_field(mapping, field, &row[field->slot], tally, sql, err);
    }
    bl_buffer_byte(sql, ')');
    return status;
}

bl_status bl_write_line(const bl_mapping *mapping, const bl_value *row, bl_unfit_tally *tally,
                        bl_buffer *out, bl_error *err)
{
    const bl_dialect *dialect = mapping->target->dialect;
    bl_status status = BL_OK;
    for (size_t i = 0; status == BL_OK && i < mapping->count; i++) {
        const bl_field *field = &mapping->fields[i];
        status = note(mapping, field, dialect->write_loaded_value(field, &row[field->slot], out),
                      tally, err);
        bl_buffer_byte(out, i + 1 < mapping->count ? '\t' : '\n');
    }
    return status;
}

bool bl_row_has_key(const bl_mapping *mapping, const bl_value *row)
{
    for (size_t part = 0; part < mapping->key_count; part++) {
        if (row[mapping->key[part]->slot].type == BL_VALUE_ABSENT)
            return false;
    }
    return mapping->key_count > 0;
}

static void describe_value(const bl_field *field, bl_value value, bl_buffer *out)
{
    bool is_long = bl_value_has_bytes(&value) && value.bytes.size > DESCRIBED_SIZE;
    if (is_long)
        value.bytes.size = DESCRIBED_SIZE;
    bl_buffer_printf(out, "%s=", field->def.name);
    size_t start = out->size;
    if (value.type == BL_VALUE_NULL) {
        bl_buffer_text(out, "NULL");
    } else if (value.type == BL_VALUE_BINARY || value.type >= BL_VALUE_GEOMETRY) {
        bl_buffer_text(out, "0x");
        bl_buffer_hex(out, value.bytes);
    } else {
        bl_value_write_text(&value, out);
    }
    for (size_t i = start; i < out->size; i++)
        out->data[i] = out->data[i] ? out->data[i] : '?';
    bl_buffer_text(out, is_long ? "…" : "");
}

void bl_describe_row(const bl_mapping *mapping, const bl_value *row, bl_buffer *out)
{
    bool by_key = bl_row_has_key(mapping, row);
    size_t count = by_key ? mapping->key_count : mapping->count;
    size_t shown = 0;
    for (size_t i = 0; i < count && (by_key || shown < DESCRIBED_COLUMNS); i++) {
        const bl_field *field = by_key ? mapping->key[i] : &mapping->fields[i];
        bl_value_type type = row[field->slot].type;
        if (type == BL_VALUE_ABSENT || type == BL_VALUE_JSON_DIFF)
            continue;
        bl_buffer_text(out, shown++ > 0 ? ", " : "");
        describe_value(field, row[field->slot], out);
    }
}

static void write_compared(const bl_key_list *list, size_t part, bl_buffer *sql)
{
    bl_target_format(list->target, sql, list->lower_case >> part & 1 ? "lower(%I)" : "%I",
                     list->fields[part]->name);
}

const bl_field *bl_key_list_write_item(const bl_key_list *list, const bl_field *const *sources,
                                       const bl_value *row, bl_buffer *out)
{
    const bl_field *refused = NULL;
    for (size_t part = 0; part < list->field_count; part++) {
        const bl_field *field = list->fields[part];
        bool is_lowered = list->lower_case >> part & 1;
        if (list->field_count > 1) {
            bl_buffer_text(out, part > 0 ? " AND " : "");
            write_compared(list, part, out);
            bl_buffer_text(out, " = ");
        }
        if (is_lowered)
            bl_buffer_text(out, "lower(");
        bl_unfit unfit =
            list->target->dialect->write_value(list->target, field, &row[sources[part]->slot], out);
        if (is_lowered)
            bl_buffer_byte(out, ')');
        refused = !refused && bl_unfit_is_fatal(unfit, true) ? field : refused;
    }
    return refused;
}

void bl_key_list_next(bl_key_list *list)
{
    if (list->count++ > 0) {
        bl_buffer_text(list->sql, list->field_count > 1 ? " OR " : ",");
        return;
    }
    if (list->field_count == 1)
        write_compared(list, 0, list->sql);
    bl_buffer_text(list->sql, list->field_count > 1 ? "(" : " IN (");
}

bool bl_key_list_is_full(const bl_key_list *list)
{
    return list->count >= (list->field_count > 1 ? MAX_LISTED_TUPLES : MAX_LISTED_VALUES) ||
           (list->count > 0 && list->sql->size >= 2 * list->target->batch_size);
}

void bl_key_list_end(bl_key_list *list)
{
    bl_buffer_byte(list->sql, ')');
    list->count = 0;
}

void bl_write_identity(const bl_mapping *mapping, const bl_value *row, bl_buffer *sql)
{
    bool by_key = bl_row_has_key(mapping, row);
    size_t count = 0;
    for (size_t i = 0; i < mapping->count; i++) {
        const bl_field *field = &mapping->fields[i];
        if (by_key ? !field->in_key : row[field->slot].type == BL_VALUE_ABSENT)
            continue;
        bl_buffer_text(sql, count++ > 0 ? " AND " : "");
        bl_target_write_match(mapping->target, field, &row[field->slot], sql);
    }
    bl_buffer_text(sql, count == 0 ? "1 = 0" : "");
}
