#include "format/json_row.h"

#include <stdlib.h>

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
    static const uint8_t padding[BL_JSON_SHORT_NAME];
    bl_json_table *made = calloc(1, sizeof *made + table->column_count * sizeof *made->members);
    if (!made)
        return NULL;
    made->member_count = table->column_count;
    bl_buffer texts = {0};
    bl_json_write_names(&texts, table->db, table->name);
    size_t names_size = texts.size;
    for (size_t i = 0; i < table->column_count; i++) {
        size_t start = texts.size;
        bl_buffer_byte(&texts, ',');
        bl_write_name(&texts, table->columns[i].def->name);
        bl_buffer_byte(&texts, ':');
        made->members[i] = (bl_json_member){.slot = (uint32_t)table->columns[i].slot,
                                            .start = (uint32_t)start,
                                            .size = texts.size - start};
    }
    bl_buffer_append(&texts, padding, sizeof padding);
    made = join_texts(made, &texts, names_size);
    bl_buffer_clear(&texts);
    return made;
}

size_t bl_json_text_room(const bl_json_table *table, const bl_value *row)
{
    size_t room = 0;
    for (size_t i = 0; row && i < table->member_count; i++)
        room += bl_json_value_room(&row[table->members[i].slot]);
    return room;
}

/* The state of one call of bl_put_json_rows. */
typedef struct row_writer {
    uint64_t limit; /* text that ends before this address leaves room for all the rest */
    bool nest_json;
} row_writer;

static inline bool has_room(const uint8_t *at, const bl_value *value, uint64_t limit)
{
    return !bl_value_has_bytes(value) ||
           (uintptr_t)at + BL_JSON_GROWTH * (uint64_t)value->bytes.size <= limit;
}

/* `earlier` is NULL or the row just written, whose text is reused for unchanged values. */
BL_ALWAYS_INLINE uint8_t *put_row(uint8_t *out, bl_json_table *table, const bl_value *row,
                                  const bl_value *earlier, const row_writer *writer, bool is_kept)
{
    uint8_t *start = out;
    const uint8_t *text = table->text.data;
    const bl_json_member *end = table->members + table->member_count;
    for (bl_json_member *member = table->members; member < end; member++) {
        const bl_value *value = &row[member->slot];
        if (value->type == BL_VALUE_ABSENT)
            continue;
        uint8_t *at = bl_put_json_name(out, text, member);
        if (!has_room(at, value, writer->limit))
            return NULL;
        if (earlier && value->type >= BL_VALUE_FLOAT &&
            bl_value_is_copy(value, &earlier[member->slot]))
            out = bl_put_bytes(at, member->written.data, member->written.size);
        else
            out = bl_put_json_value(at, value, writer->nest_json);
        if (is_kept)
            member->written = bl_span_of(at, (size_t)(out - at));
    }
    return bl_put_json_braces(start, out);
}

static uint8_t *put_only_row(uint8_t *out, bl_json_table *table, const bl_value *row,
                             const row_writer *writer)
{
    return row ? put_row(out, table, row, NULL, writer, false) : BL_PUT_LITERAL(out, "null");
}

static uint8_t *put_both_rows(uint8_t *out, bl_json_table *table, const bl_change *change,
                              const row_writer *writer)
{
    out = put_row(out, table, change->before, NULL, writer, true);
    if (!out)
        return NULL;
    out = BL_PUT_LITERAL(out, ",\"after\":");
    return put_row(out, table, change->after, change->before, writer, false);
}

uint8_t *bl_put_json_rows(uint8_t *out, const uint8_t *limit, bl_json_table *table,
                          const bl_change *change, bool nest_json)
{
    const row_writer writer = {limit ? (uintptr_t)limit : UINT64_MAX, nest_json};
    if (!change->before)
        return put_only_row(BL_PUT_LITERAL(out, "null,\"after\":"), table, change->after, &writer);
    if (change->after)
        return put_both_rows(out, table, change, &writer);
    out = put_only_row(out, table, change->before, &writer);
    return out ? BL_PUT_LITERAL(out, ",\"after\":null") : NULL;
}
