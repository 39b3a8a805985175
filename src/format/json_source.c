#include "format/json_source.h"

enum {
    MEMBERS_ROOM = 96 + 2 * BL_NUMBER_ROOM
};

void bl_json_source_clear(bl_json_source *source)
{
    bl_buffer_clear(&source->text);
    bl_buffer_clear(&source->file.name);
    bl_buffer_clear(&source->file.quoted);
    bl_buffer_clear(&source->cursor_file.name);
    bl_buffer_clear(&source->cursor_file.quoted);
}

/* The quoted name without its closing quote. Empty if out of memory. */
static bl_span open_string(bl_quoted_name *kept, const char *name)
{
    if (kept->quoted.size == 0 || strcmp((const char *)kept->name.data, name) != 0) {
        bl_buffer_reset(&kept->name);
        bl_buffer_reset(&kept->quoted);
        bl_buffer_append(&kept->name, name, strlen(name) + 1);
        bl_write_name(&kept->quoted, name);
        if (kept->name.failed || kept->quoted.failed)
            kept->quoted.size = 0;
    }
    return bl_span_of(kept->quoted.data, kept->quoted.size > 0 ? kept->quoted.size - 1 : 0);
}

/* Writes the part of `source` from the file name up to the cursor index. */
static void write_position(bl_json_source *source, const bl_change *change)
{
    bl_span file = open_string(&source->file, change->file ? change->file : "");
    bl_span cursor_file = open_string(&source->cursor_file, bl_cursor_file(change));
    uint8_t *at = bl_buffer_reserve(&source->text, MEMBERS_ROOM + file.size + cursor_file.size);
    if (!at || file.size == 0 || cursor_file.size == 0) {
        source->text.failed = true;
        return;
    }
    at = bl_put_bytes(BL_PUT_LITERAL(at, ",\"file\":"), file.data, file.size);
    at = bl_put_u64(BL_PUT_LITERAL(at, "\",\"pos\":"), change->offset);
    at = BL_PUT_LITERAL(at, ",\"row\":");
    source->row_gap = (size_t)(at - source->text.data);
    at = bl_put_bytes(BL_PUT_LITERAL(at, ",\"cursor\":"), cursor_file.data, cursor_file.size);
    at = bl_put_u64(BL_PUT_LITERAL(at, ":"), change->cursor_offset);
    bl_buffer_commit(&source->text, BL_PUT_LITERAL(at, ":"));
    source->index_gap = source->text.size;
}

/* Writes the part of `source` after the cursor index, up to `seq`. */
static void write_transaction(bl_buffer *out, const bl_change *change)
{
    const char *gtid = change->transaction ? change->transaction->gtid : "";
    if (gtid[0] == '\0') {
        bl_buffer_text(out, "\",\"gtid\":null");
    } else {
        bl_buffer_text(out, "\",\"gtid\":");
        bl_write_name(out, gtid);
    }
    uint8_t *at = bl_buffer_reserve(out, MEMBERS_ROOM);
    if (!at)
        return;
    at = bl_put_u64(BL_PUT_LITERAL(at, ",\"server_id\":"), change->server_id);
    at = bl_put_u64(BL_PUT_LITERAL(at, ",\"ts_ms\":"), change->time_ms);
    bl_buffer_commit(out, at);
    if (change->seq == 0)
        return;
    char room[BL_TRANSACTION_ID_SIZE];
    bl_buffer_text(out, ",\"tx\":");
    bl_write_name(out, bl_change_transaction_id(change, room));
}

void bl_json_source_build(bl_json_source *source, const bl_change *change,
                          const bl_json_table *table)
{
    bl_buffer *out = &source->text;
    bl_buffer_reset(out);
    bl_buffer_text(out, ",\"source\":{");
    if (table)
        bl_buffer_append(out, table->names, table->names_size);
    else
        bl_json_write_names(out, change->db, change->table_name);
    write_position(source, change);
    write_transaction(out, change);
    if (source->has_origin)
        bl_write_origin(out, change);
    source->serial = change->serial;
    source->ready = !out->failed;
}
