#include "format/json_row.h"

#include <stdlib.h>

#include "format/writer.h"

enum {
    SHORT_NAME = 32 /* a fixed-size copy is faster than a variable one */
};

void bl_json_write_names(bl_buffer *out, const char *db, const char *table)
{
    bl_buffer_text(out, "\"db\":");
    bl_write_name(out, db);
    bl_buffer_text(out, ",\"table\":");
    bl_write_name(out, table);
}

/* Puts the text in the same allocation as the members, to save a cache miss for each table. */
static bl_json_table *join_texts(bl_json_table *made, const bl_buffer *texts, size_t names_size)
{
    size_t size = sizeof *made + made->member_count * sizeof *made->members;
    bl_json_table *joined = texts->failed ? NULL : realloc(made, size + texts->size);
    if (!joined) {
        free(made);
        return NULL;
    }
    const uint8_t *text = memcpy((uint8_t *)joined + size, texts->data, texts->size);
    joined->text = bl_span_of(text, texts->size);
    joined->names = bl_span_of(text, names_size);
    return joined;
}

bl_json_table *bl_json_table_new(const bl_table *table)
{
    static const uint8_t padding[SHORT_NAME];
    bl_json_table *made = calloc(1, sizeof *made + table->column_count * sizeof *made->members);
    if (!made)
        return NULL;
    made->member_count = table->column_count;
    made->slot_count = table->slot_count;
    bl_buffer texts = {0};
    bl_json_write_names(&texts, table->db, table->name);
    size_t names_size = texts.size;
    for (size_t i = 0; i < table->column_count; i++) {
        size_t start = texts.size;
        bl_buffer_byte(&texts, ',');
        bl_write_name(&texts, table->columns[i].def->name);
        bl_buffer_byte(&texts, ':');
        made->members[i] = (bl_json_member){
            .slot = table->columns[i].slot, .start = start, .size = texts.size - start};
    }
    bl_buffer_append(&texts, padding, sizeof padding);
    made = join_texts(made, &texts, names_size);
    bl_buffer_clear(&texts);
    return made;
}

static size_t large_row_room(const bl_json_table *table, const bl_value *row)
{
    size_t room = table->text.size;
    for (size_t i = 0; i < table->member_count; i++)
        room += bl_json_value_room(&row[table->members[i].slot]);
    return room;
}

static inline size_t row_room(const bl_json_table *table, const bl_value *row)
{
    if (!row)
        return sizeof "null";
    size_t bytes = 0;
    for (const bl_value *value = row; value < row + table->slot_count; value++) {
        if (bl_value_has_bytes(value))
            bytes += value->bytes.size;
    }
    if (bytes >= BL_MEASURED_FROM)
        return large_row_room(table, row);
    return table->text.size + table->member_count * BL_JSON_SCALAR_ROOM + BL_JSON_GROWTH * bytes;
}

size_t bl_json_rows_room(const bl_json_table *table, const bl_value *before, const bl_value *after)
{
    return row_room(table, before) + sizeof ",\"after\":" + row_room(table, after);
}

/* `earlier` is NULL or the row just written, whose text is reused for unchanged values. */
BL_ALWAYS_INLINE uint8_t *put_row(uint8_t *out, bl_json_table *table, const bl_value *row,
                                  const bl_value *earlier, bool nest_json)
{
    uint8_t *start = out;
    const uint8_t *text = table->text.data;
    const bl_json_member *end = table->members + table->member_count;
    for (bl_json_member *member = table->members; member < end; member++) {
        const bl_value *value = &row[member->slot];
        size_t size = member->size;
        if (value->type == BL_VALUE_ABSENT)
            continue;
        memcpy(out, text + member->start, SHORT_NAME);
        if (size > SHORT_NAME)
            memcpy(out, text + member->start, size);
        uint8_t *at = out + size;
        if (earlier && value->type >= BL_VALUE_FLOAT &&
            bl_value_is_copy(value, &earlier[member->slot]))
            out = bl_put_bytes(at, member->written.data, member->written.size);
        else
            out = bl_put_json_value(at, value, nest_json);
        if (!earlier)
            member->written = bl_span_of(at, (size_t)(out - at));
    }
    /* The brace takes the first comma's place. */
    *start = '{';
    return BL_PUT_LITERAL(out == start ? out + 1 : out, "}");
}

static uint8_t *put_new_row(uint8_t *out, bl_json_table *table, const bl_value *row, bool nest_json)
{
    return row ? put_row(out, table, row, NULL, nest_json) : BL_PUT_LITERAL(out, "null");
}

uint8_t *bl_put_json_rows(uint8_t *out, bl_json_table *table, const bl_value *before,
                          const bl_value *after, bool nest_json)
{
    out = BL_PUT_LITERAL(put_new_row(out, table, before, nest_json), ",\"after\":");
    if (before && after)
        return put_row(out, table, after, before, nest_json);
    return put_new_row(out, table, after, nest_json);
}
