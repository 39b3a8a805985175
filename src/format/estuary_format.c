/* The estuary format, as docs/migrating.md describes it. */
#include <stdlib.h>

#include "base/map.h"
#include "format/envelope.h"
#include "format/format.h"
#include "format/json_row.h"
#include "format/writer.h"
#include "value/temporal.h"

typedef struct estuary {
    const bl_context *context;
    bl_envelope envelope;
    bl_buffer topic;
    bl_buffer cursor;
    bl_map warned;
    bl_json_tables tables;
} estuary;

/* The document being written. */
typedef struct document {
    estuary *self;
    const bl_change *change;
    const bl_json_table *table;
    char op;
    const bl_value *row;
    const bl_value *before;
} document;

static bl_status open_estuary(const bl_context *context, bl_batch_kind kind, void **out,
                              bl_error *err)
{
    if (context->config->ddl || context->config->transactions)
        return bl_fail(err, BL_USAGE,
                       "the estuary format has no documents for --ddl or --transactions");
    estuary *self = calloc(1, sizeof *self);
    if (!self)
        return bl_fail_memory(err);
    self->context = context;
    self->envelope = (bl_envelope){.messages = kind != BL_BATCH_LINES,
                                   .keyed_lines = context->config->with_keys};
    *out = self;
    return BL_OK;
}

static void close_estuary(void *state)
{
    estuary *self = state;
    bl_envelope_clear(&self->envelope);
    bl_buffer_clear(&self->topic);
    bl_buffer_clear(&self->cursor);
    bl_map_clear(&self->warned, NULL);
    bl_json_tables_clear(&self->tables);
    free(self);
}

static void warn_of_zero_date(const document *item, size_t column)
{
    const bl_change *change = item->change;
    bl_buffer *name = &item->self->topic;
    bl_buffer_reset(name);
    bl_buffer_printf(name, "%s.%s.%s", change->db, change->table_name,
                     change->table->columns[column].def->name);
    void **seen = bl_map_slot(&item->self->warned, bl_buffer_view(name));
    if (!seen || *seen)
        return;
    *seen = item->self;
    bl_log(
        item->self->context, BL_LOG_WARNING,
        "%s: a year, month or day of zero becomes 1, as with Estuary. --lossless keeps every value",
        bl_buffer_terminated(name));
}

/* Converts dates to RFC 3339, which does not allow a zero year, month or day. */
static bl_value convert(const document *item, size_t column, bl_value value)
{
    bl_time *time = &value.time;
    if (value.type < BL_VALUE_DATE || value.type > BL_VALUE_TIMESTAMP ||
        value.type == BL_VALUE_TIME)
        return value;
    if ((time->year == 0 || time->month == 0 || time->day == 0) &&
        !item->self->context->config->lossless) {
        warn_of_zero_date(item, column);
        time->year = time->year > 0 ? time->year : 1;
        time->month = time->month > 0 ? time->month : 1;
        time->day = time->day > 0 ? time->day : 1;
    }
    bl_time_trim_fraction(time);
    value.type = value.type == BL_VALUE_DATE ? BL_VALUE_DATE : BL_VALUE_TIMESTAMP;
    return value;
}

static void write_member(bl_buffer *out, const document *item, size_t column, const bl_value *row,
                         const bl_value *fallback, bool *first)
{
    const bl_json_member *member = &item->table->members[column];
    const bl_value *logged = bl_row_value(row, fallback, member->slot);
    if (logged->type == BL_VALUE_ABSENT)
        return;
    bl_value value = convert(item, column, *logged);
    bl_buffer_append(out, item->table->text.data + member->start + *first, member->size - *first);
    *first = false;
    bl_write_json_value(out, &value, true);
}

static void write_columns(bl_buffer *out, const document *item, const bl_value *row, bool first)
{
    for (size_t i = 0; i < item->table->member_count; i++)
        write_member(out, item, i, row, item->change->before, &first);
    bl_buffer_byte(out, '}');
}

/* Estuary's cursor: the rows event's end, and an index of row images (two for an update). */
static void set_cursor(const document *item)
{
    const bl_change *change = item->change;
    bl_buffer *out = &item->self->cursor;
    bl_buffer_reset(out);
    if (change->op == BL_OP_READ) {
        bl_buffer_text(out, "backfill:");
        bl_write_number(out, change->cursor_index);
        return;
    }
    uint64_t index = change->cursor_index;
    /* If an offset can have mixed operations, give each change two indexes to avoid collisions. */
    if (change->op == BL_OP_UPDATE || change->shares_offset || change->table->has_history)
        index = 2 * index + (item->op != 'd');
    bl_buffer_text(out, change->cursor_file);
    bl_buffer_byte(out, ':');
    bl_write_number(out,
                    change->cursor_offset == change->offset ? change->end : change->cursor_offset);
    bl_buffer_byte(out, ':');
    bl_write_number(out, index);
}

static void write_source(bl_buffer *out, const document *item)
{
    const bl_change *change = item->change;
    bool backfill = change->op == BL_OP_READ;
    bl_buffer_text(out, "\",\"source\":{");
    if (!backfill && change->time_ms != 0) {
        bl_buffer_text(out, "\"ts_ms\":");
        bl_write_number(out, change->time_ms);
        bl_buffer_byte(out, ',');
    }
    bl_buffer_text(out, "\"schema\":");
    bl_write_name(out, change->db);
    bl_buffer_text(out, backfill ? ",\"snapshot\":true,\"table\":" : ",\"table\":");
    bl_write_name(out, change->table_name);
    bl_buffer_text(out, ",\"cursor\":");
    bl_write_name(out, bl_buffer_terminated(&item->self->cursor));
    if (!backfill && change->transaction->gtid[0] != '\0') {
        bl_buffer_text(out, ",\"txid\":");
        bl_write_name(out, change->transaction->gtid);
    }
    if (item->self->context->config->origin)
        bl_write_origin(out, change);
    bl_buffer_byte(out, '}');
}

static void set_key(const document *item)
{
    const bl_change *change = item->change;
    const bl_table *table = change->table;
    const bl_value *row = item->op == 'd' ? change->unmasked_before : change->unmasked_after;
    bl_buffer *out = &item->self->envelope.key;
    bool first = true;
    bl_buffer_reset(out);
    bl_buffer_byte(out, '{');
    for (size_t i = 0; i < table->key_count; i++)
        write_member(out, item, table->key[i], row, change->unmasked_before, &first);
    if (first) {
        bl_buffer_text(out, "\"cursor\":");
        bl_write_name(out, bl_buffer_terminated(&item->self->cursor));
    }
    bl_buffer_byte(out, '}');
}

static void send(const document *item, bl_batch *batch)
{
    estuary *self = item->self;
    set_cursor(item);
    bl_buffer *out = bl_envelope_open(&self->envelope, batch);
    bl_buffer_text(out, "{\"_meta\":{\"op\":\"");
    bl_buffer_byte(out, (uint8_t)item->op);
    write_source(out, item);
    if (item->before) {
        bl_buffer_text(out, ",\"before\":{");
        write_columns(out, item, item->before, true);
    }
    bl_buffer_byte(out, '}');
    write_columns(out, item, item->row, false);
    if (bl_envelope_has_keys(&self->envelope)) {
        set_key(item);
        bl_set_table_topic(&self->topic, self->context->config->topic_prefix, item->change->db,
                           item->change->table_name);
    }
    out->failed |= self->cursor.failed || self->topic.failed;
    bl_message message = {.topic = bl_buffer_view(&self->topic),
                          .key = bl_buffer_view(&self->envelope.key),
                          .value = bl_buffer_view(&self->envelope.value),
                          .stale_keys = BL_STALE_KEYS_NO_TOMBSTONES};
    bl_envelope_send(&self->envelope, &message, item->change, batch);
}

static bl_status write_estuary(void *state, const bl_change *change, uint64_t now_ns,
                               bl_batch *batch, bl_error *err)
{
    estuary *self = state;
    (void)now_ns;
    if (change->op == BL_OP_TRUNCATE) {
        bl_log(self->context, BL_LOG_WARNING,
               "%s.%s %s at " BL_POSITION_FORMAT ", for which Estuary has no document", change->db,
               change->table_name, bl_change_truncate_cause(change), change->file, change->offset);
        return BL_OK;
    }
    const bl_json_table *table = bl_json_table_of(&self->tables, change->table);
    if (!table)
        return bl_fail_memory(err);
    if (change->op == BL_OP_UPDATE && !bl_change_moves_key(change)) {
        send(&(document){self, change, table, 'u', change->after, change->before}, batch);
        return BL_OK;
    }
    if (change->before)
        send(&(document){self, change, table, 'd', change->before, NULL}, batch);
    if (change->after)
        send(&(document){self, change, table, 'c', change->after, NULL}, batch);
    return BL_OK;
}

const bl_format bl_estuary_format = {.open = open_estuary,
                                     .close = close_estuary,
                                     .write = write_estuary,
                                     .is_parallel = bl_format_is_always_parallel};
