/* The json format, as docs/records.md describes it. */
#include <stdlib.h>

#include "format/envelope.h"
#include "format/format.h"
#include "format/json_members.h"
#include "format/json_row.h"
#include "format/json_source.h"
#include "format/json_stored.h"
#include "format/writer.h"

enum {
    FRAME_ROOM = 96, /* for the text around the rows and `source` */
    GIANT_ROOM = 4 << 20
};

typedef struct json_state {
    const bl_config *config;
    bool messages;
    bl_json_tables tables;
    bl_stored_json stored;
    bl_json_source source;
    bl_buffer topic;
    uint64_t topic_table; /* the serial of the table whose topic that is, or 0 */
    bl_buffer key;
    bl_buffer value;
    bl_buffer cursor;
} json_state;

static bl_status open_json(const bl_context *context, bl_batch_kind kind, void **out, bl_error *err)
{
    if (context->config->with_keys)
        return bl_fail(err, BL_USAGE,
                       "--with-keys does not apply to the json format. Leave it out, or choose "
                       "another --format");
    json_state *state = calloc(1, sizeof *state);
    if (!state)
        return bl_fail_memory(err);
    state->config = context->config;
    state->messages = kind != BL_BATCH_LINES;
    state->source.has_origin = context->config->origin;
    state->stored.nest_json = context->config->nest_json;
    *out = state;
    return BL_OK;
}

static void close_json(void *opaque)
{
    json_state *state = opaque;
    bl_buffer *buffers[] = {&state->topic, &state->key, &state->value, &state->cursor};
    for (size_t i = 0; i < BL_COUNT(buffers); i++)
        bl_buffer_clear(buffers[i]);
    bl_json_source_clear(&state->source);
    bl_stored_json_clear(&state->stored);
    bl_json_tables_clear(&state->tables);
    free(state);
}

#define OPENING(op)                                                                   \
    {                                                                                 \
        "{\"op\":\"" op "\",\"before\":", sizeof "{\"op\":\"" op "\",\"before\":" - 1 \
    }

static inline uint8_t *put_op(uint8_t *out, bl_op op)
{
    static const struct {
        char text[40];
        size_t size;
    } openings[] = {[BL_OP_INSERT] = OPENING("c"),
                    [BL_OP_UPDATE] = OPENING("u"),
                    [BL_OP_DELETE] = OPENING("d"),
                    [BL_OP_READ] = OPENING("r"),
                    [BL_OP_TRUNCATE] = OPENING("t"),
                    [BL_OP_DDL] = OPENING("ddl"),
                    [BL_OP_BEGIN] = OPENING("begin"),
                    [BL_OP_COMMIT] = OPENING("commit"),
                    [BL_OP_SCHEMA] = OPENING("schema"),
                    [BL_OP_SNAPSHOT_BEGIN] = OPENING("snapshot_begin"),
                    [BL_OP_SNAPSHOT_END] = OPENING("snapshot_end")};
    memcpy(out, openings[op].text, sizeof openings[op].text);
    return out + openings[op].size;
}

static size_t text_room_of(const bl_change *change, const bl_json_table *table)
{
    return bl_json_text_room(table, change->before) + bl_json_text_room(table, change->after);
}

/* With a `text_room` of 0 it uses the room that is left, and is false if that may not do. */
BL_ALWAYS_INLINE bool write_record(json_state *state, const bl_change *change,
                                   const bl_json_table *table, size_t text_room, bl_buffer *out)
{
    const bl_json_source *source = &state->source;
    bool nest_json = state->config->nest_json;
    size_t fixed_room = FRAME_ROOM + bl_json_source_room(source) + bl_json_fixed_room(table);
    uint8_t *at = bl_buffer_reserve(out, fixed_room + text_room);
    if (!at)
        return true;
    const uint8_t *limit = text_room == 0 ? out->data + out->capacity - fixed_room : NULL;
    if (!(at = bl_put_json_rows(put_op(at, change->op), limit, table, change, nest_json)))
        return false;
    bl_buffer_commit(out, bl_put_json_source(at, source, change));
    if (change->op == BL_OP_DDL && change->outcome)
        bl_json_write_ddl(out, change->outcome);
    else if (change->op == BL_OP_SCHEMA)
        bl_json_write_schema(out, change, nest_json);
    bl_buffer_byte(out, '}');
    return true;
}

static void write_measured(json_state *state, const bl_change *change, const bl_json_table *table,
                           size_t text_room, bl_buffer *out)
{
    (void)write_record(state, change, table, text_room, out);
}

static bl_status write_giant_line(const json_state *state, const bl_change *change,
                                  const bl_json_table *table, bl_batch *batch, bl_error *err)
{
    bl_buffer *out = &batch->bytes;
    bool nest_json = state->config->nest_json;
    uint8_t *at = bl_buffer_reserve(out, FRAME_ROOM);
    if (at)
        bl_buffer_commit(out, put_op(at, change->op));
    bl_status status = bl_json_write_giant_row(batch, table, change->before, nest_json, err);
    bl_buffer_text(out, ",\"after\":");
    if (status == BL_OK)
        status = bl_json_write_giant_row(batch, table, change->after, nest_json, err);
    at = bl_buffer_reserve(out, FRAME_ROOM + bl_json_source_room(&state->source));
    if (at)
        bl_buffer_commit(out,
                         BL_PUT_LITERAL(bl_put_json_source(at, &state->source, change), "}\n"));
    return status;
}

/* False if the table has no key, or a key column was not logged. */
static bool write_row_key(bl_buffer *out, const bl_change *change, const bl_json_table *table,
                          bool old_key)
{
    size_t count = table ? change->table->key_count : 0;
    bl_buffer_reset(out);
    for (size_t i = 0; i < count; i++) {
        const bl_json_member *member = &table->members[change->table->key[i]];
        const bl_value *value = old_key ? &change->unmasked_before[member->slot]
                                        : bl_change_key_value(change, member->slot);
        if (value->type == BL_VALUE_ABSENT)
            return false;
        bl_buffer_byte(out, i == 0 ? '{' : ',');
        bl_buffer_append(out, table->text.data + member->start + 1, member->size - 1);
        bl_write_json_value(out, value, false);
    }
    bl_buffer_byte(out, '}');
    return count > 0;
}

/* False if the cursor has to serve as the key. */
static bool set_key(json_state *state, const bl_change *change, const bl_json_table *table)
{
    bl_buffer_reset(&state->cursor);
    bl_write_cursor(&state->cursor, change);
    if (write_row_key(&state->key, change, table, false))
        return true;
    bl_buffer_reset(&state->key);
    bl_buffer_text(&state->key, "{\"cursor\":");
    bl_write_name(&state->key, bl_buffer_terminated(&state->cursor));
    bl_buffer_byte(&state->key, '}');
    return false;
}

static void set_topic(json_state *state, const bl_change *change)
{
    const char *prefix = state->config->topic_prefix ? state->config->topic_prefix : "binlane";
    uint64_t table_serial = bl_op_is_row(change->op) ? change->table->serial : 0;
    if (table_serial != 0 && table_serial == state->topic_table && !state->topic.failed)
        return;
    state->topic_table = table_serial;
    if (change->op <= BL_OP_TRUNCATE || change->op >= BL_OP_SCHEMA)
        bl_set_table_topic(&state->topic, prefix, change->db, change->table_name);
    else
        bl_set_topic(&state->topic, prefix, change->op == BL_OP_DDL ? "ddl" : "transaction", NULL);
}

static void send(json_state *state, const bl_change *change, bl_message message, bl_batch *batch)
{
    bl_message_set_source(&message, change);
    message.topic = bl_buffer_view(&state->topic);
    message.key = bl_buffer_view(&state->key);
    message.cursor = bl_buffer_view(&state->cursor);
    if (state->topic.failed || state->key.failed || state->value.failed || state->cursor.failed)
        batch->bytes.failed = true;
    else
        bl_batch_add(batch, &message);
}

static void add_messages(json_state *state, const bl_change *change, const bl_json_table *table,
                         bl_batch *batch)
{
    bool tombstones = state->config->tombstones;
    bl_message message = {.has_partition = change->op >= BL_OP_TRUNCATE};
    set_topic(state, change);
    if (set_key(state, change, table) && !tombstones)
        message.stale_keys = BL_STALE_KEYS_NO_TOMBSTONES;
    else if (change->op == BL_OP_TRUNCATE)
        message.stale_keys = BL_STALE_KEYS_TRUNCATE;
    bl_buffer_reset(&state->value);
    if (!write_record(state, change, table, 0, &state->value))
        write_measured(state, change, table, text_room_of(change, table), &state->value);
    message.value = bl_buffer_view(&state->value);
    send(state, change, message, batch);
    if (tombstones && (change->op == BL_OP_DELETE || bl_change_moves_key(change)) &&
        write_row_key(&state->key, change, table, true))
        send(state, change, (bl_message){0}, batch);
}

/* Most records fit in the batch as it is, and are not measured. */
static inline bl_status add_line(json_state *state, const bl_change *change,
                                 const bl_json_table *table, bl_batch *batch, bl_error *err)
{
    if (!write_record(state, change, table, 0, &batch->bytes)) {
        size_t text_room = text_room_of(change, table);
        if (text_room > GIANT_ROOM && batch->flush)
            return write_giant_line(state, change, table, batch, err);
        write_measured(state, change, table, text_room, &batch->bytes);
    }
    bl_buffer_byte(&batch->bytes, '\n');
    return BL_OK;
}

static bl_status write_json(void *opaque, const bl_change *change, uint64_t now_ns, bl_batch *batch,
                            bl_error *err)
{
    json_state *state = opaque;
    const bl_json_table *table = NULL;
    (void)now_ns;
    if (change->before || change->after) {
        table = bl_json_table_of(&state->tables, change->table);
        if (!table)
            return bl_fail_memory(err);
    }
    if (!bl_json_source_prepare(&state->source, change, table))
        return bl_fail_memory(err);

    if (!state->messages)
        return add_line(state, change, table, batch, err);
    add_messages(state, change, table, batch);
    return BL_OK;
}

static inline bool write_stored_line(json_state *state, bl_stored_rows *rows, size_t fixed_room,
                                     bl_buffer *out)
{
    uint8_t *at = bl_buffer_reserve(out, fixed_room);
    if (!at)
        return false;
    state->stored.limit = out->data + out->capacity - fixed_room;
    at = bl_put_stored_json(put_op(at, rows->change.op), &state->stored, &rows->event.images);
    if (at)
        bl_buffer_commit(
            out, BL_PUT_LITERAL(bl_put_json_source(at, &state->source, &rows->change), "}\n"));
    return at != NULL;
}

static void write_stored(void *opaque, bl_stored_rows *rows, size_t limit, bl_batch *batch)
{
    json_state *state = opaque;
    bl_change *change = &rows->change;
    const bl_json_table *table =
        state->messages ? NULL : bl_json_table_of(&state->tables, change->table);
    if (!table || !bl_stored_json_start(&state->stored, rows, table) ||
        !bl_json_source_prepare(&state->source, change, table))
        return;
    size_t fixed_room =
        FRAME_ROOM + bl_json_source_room(&state->source) + bl_json_fixed_room(table);
    while (rows->event.images.size > 0 && batch->bytes.size < limit &&
           write_stored_line(state, rows, fixed_room, &batch->bytes)) {
        change->row++;
        change->cursor_index++;
    }
}

const bl_format bl_json_format = {.open = open_json,
                                  .close = close_json,
                                  .write = write_json,
                                  .write_stored = write_stored,
                                  .is_parallel = bl_format_is_always_parallel,
                                  .describes = true,
                                  .has_tombstones = true};
