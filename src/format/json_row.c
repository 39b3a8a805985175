#include "format/json_row.h"

#include <stdlib.h>

void bl_json_write_names(bl_buffer *out, const char *db, const char *table)
{
    bl_buffer_text(out, "\"db\":");
    bl_write_name(out, db);
    bl_buffer_text(out, ",\"table\":");
    bl_write_name(out, table);
}

void bl_json_tables_clear(bl_json_tables *tables)
{
    bl_table_cache_clear(&tables->cache);
    bl_pool_clear(&tables->members);
    bl_buffer_clear(&tables->written);
}

static void free_table(void *value)
{
    bl_json_table *table = value;
    bl_pool_release(&table->owner->members, table->members);
    free(table);
}

/* Writes the members, and then their text. */
static void write_members(bl_buffer *out, const bl_table *table)
{
    static const uint8_t padding[BL_JSON_SHORT_NAME];
    bl_buffer text = {0};
    for (size_t i = 0; i < table->column_count; i++) {
        bl_json_member member = {(uint32_t)table->columns[i].slot, (uint32_t)text.size, 0};
        bl_buffer_byte(&text, ',');
        bl_write_name(&text, table->columns[i].def->name);
        bl_buffer_byte(&text, ':');
        member.size = text.size - member.start;
        bl_buffer_append(out, &member, sizeof member);
    }
    bl_buffer_span(out, bl_buffer_view(&text));
    bl_buffer_append(out, padding, sizeof padding);
    out->failed |= text.failed;
    bl_buffer_clear(&text);
}

static bool share_members(bl_json_table *made, const bl_table *table)
{
    bl_buffer block = {0};
    write_members(&block, table);
    if (!block.failed)
        made->members = bl_pool_share(&made->owner->members, block.data, block.size);
    if (made->members) {
        size_t text_size = block.size - table->column_count * sizeof *made->members;
        made->member_count = table->column_count;
        made->text = bl_span_of(made->members + made->member_count, text_size);
    }
    bl_buffer_clear(&block);
    return made->members != NULL;
}

static bl_json_table *new_named_table(bl_json_tables *tables, const bl_table *table)
{
    bl_buffer names = {0};
    bl_json_write_names(&names, table->db, table->name);
    bl_json_table *made = names.failed ? NULL : malloc(sizeof *made + names.size);
    if (made) {
        *made = (bl_json_table){.owner = tables, .names_size = names.size};
        memcpy(made->names, names.data, names.size);
    }
    bl_buffer_clear(&names);
    return made;
}

const bl_json_table *bl_json_tables_add(bl_json_tables *tables, const bl_table *table)
{
    tables->cache.free_value = free_table;
    bl_buffer_reset(&tables->written);
    if (!bl_buffer_reserve(&tables->written, (table->column_count + 1) * sizeof(bl_span)))
        return NULL;
    bl_json_table *made = new_named_table(tables, table);
    if (made && share_members(made, table))
        return bl_table_cache_put(&tables->cache, table, made);
    free(made);
    return NULL;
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
BL_ALWAYS_INLINE uint8_t *put_row(uint8_t *out, const bl_json_table *table, const bl_value *row,
                                  const bl_value *earlier, const row_writer *writer, bool is_kept)
{
    uint8_t *start = out;
    const uint8_t *text = table->text.data;
    bl_span *written = (bl_span *)(void *)table->owner->written.data;
    const bl_json_member *end = table->members + table->member_count;
    for (const bl_json_member *member = table->members; member < end; member++, written++) {
        const bl_value *value = &row[member->slot];
        if (value->type == BL_VALUE_ABSENT)
            continue;
        uint8_t *at = bl_put_json_name(out, text, member);
        if (!has_room(at, value, writer->limit))
            return NULL;
        if (earlier && value->type >= BL_VALUE_FLOAT &&
            bl_value_is_copy(value, &earlier[member->slot]))
            out = bl_put_bytes(at, written->data, written->size);
        else
            out = bl_put_json_value(at, value, writer->nest_json);
        if (is_kept)
            *written = bl_span_of(at, (size_t)(out - at));
    }
    return bl_put_json_braces(start, out);
}

static uint8_t *put_only_row(uint8_t *out, const bl_json_table *table, const bl_value *row,
                             const row_writer *writer)
{
    return row ? put_row(out, table, row, NULL, writer, false) : BL_PUT_LITERAL(out, "null");
}

static uint8_t *put_both_rows(uint8_t *out, const bl_json_table *table, const bl_change *change,
                              const row_writer *writer)
{
    out = put_row(out, table, change->before, NULL, writer, true);
    if (!out)
        return NULL;
    out = BL_PUT_LITERAL(out, ",\"after\":");
    return put_row(out, table, change->after, change->before, writer, false);
}

uint8_t *bl_put_json_rows(uint8_t *out, const uint8_t *limit, const bl_json_table *table,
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
