/* The records of a table's topic. */
#include "debezium/records.h"

/* The change being written. */
typedef struct job {
    bl_dbz *self;
    const bl_change *change;
    bl_dbz_table *table;
    bl_batch *batch;
    const bl_dbz_field *unwritable; /* a field whose value cannot be written */
    uint64_t numbered;              /* records that got a number in their transaction */
} job;

static const char *const losses[] = {
    [BL_LOSS_WRAPPED] = "values from 2^63 up become negative",
    [BL_LOSS_NULL] = "NULL is shown as the column's default",
    [BL_LOSS_NO_DATE] = "zero and impossible dates become null, the default or 1970-01-01",
    [BL_LOSS_YEAR] = "years below 100 are moved to another century",
    [BL_LOSS_RANGE] = "values that the time.precision.mode cannot hold are replaced",
    [BL_LOSS_DIGITS] = "values lose digits",
    [BL_LOSS_BOOLEAN] = "every value but 0 becomes true",
};

static void warn_of_loss(job *work, bl_dbz_field *field, bl_dbz_loss loss)
{
    if (loss == BL_LOSS_UNREPRESENTABLE)
        work->unwritable = field;
    if (loss == BL_LOSS_UNREPRESENTABLE || field->warned & 1U << loss)
        return;
    field->warned |= 1U << loss;
    const bl_context *context = work->self->context;
    bl_buffer name = {0};
    bl_buffer_printf(&name, "%s.%s", bl_buffer_terminated(&work->table->collection),
                     field->def->name);
    size_t size = name.size;
    bl_buffer_byte(&name, loss == BL_LOSS_UNLOGGED);
    void **seen = bl_map_slot(&work->self->warned, bl_buffer_view(&name));
    name.size = name.failed ? 0 : size;
    if (seen && !*seen && loss == BL_LOSS_UNLOGGED)
        bl_log(context, BL_LOG_WARNING,
               "%s: the server did not log its value, so records leave it out, and a consumer may "
               "take that for null. Set binlog_row_image=FULL",
               bl_buffer_terminated(&name));
    else if (seen && !*seen)
        bl_log(context, BL_LOG_WARNING, "%s: %s, as with Debezium. --lossless keeps every value",
               bl_buffer_terminated(&name), losses[loss]);
    if (seen)
        *seen = work->self;
    bl_buffer_clear(&name);
}

/* The brace takes the place of the first member's comma. */
static void close_object(bl_buffer *out, size_t start)
{
    if (out->size > start)
        out->data[start] = '{';
    bl_buffer_text(out, out->size > start ? "}" : "{}");
}

/* The fast path: most integers and strings are written as in the json format. */
static inline bool write_plain_member(bl_buffer *out, const bl_dbz_field *field,
                                      const bl_value *value)
{
    bool is_integer = value->type == BL_VALUE_INT || value->type == BL_VALUE_UINT;
    if (field->kind != BL_DBZ_PLAIN || !(is_integer || value->type == BL_VALUE_TEXT))
        return false;
    uint8_t *at = bl_buffer_reserve(out, field->member.size + bl_json_value_room(value));
    if (at) {
        at = bl_put_bytes(at, field->member.data, field->member.size);
        bl_buffer_commit(out, bl_put_json_value(at, value, false));
    }
    return true;
}

static inline void write_member(job *work, bl_buffer *out, bl_dbz_field *field,
                                const bl_value *value)
{
    bl_dbz_loss loss = BL_LOSS_UNLOGGED;
    if (write_plain_member(out, field, value))
        return;
    if (value->type != BL_VALUE_ABSENT) {
        bl_buffer_span(out, bl_buffer_view(&field->member));
        loss = bl_dbz_write_value(out, field, value, work->change->op == BL_OP_READ);
    }
    if (loss != BL_LOSS_NONE)
        warn_of_loss(work, field, loss);
}

static void write_members(job *work, bl_buffer *out, bl_dbz_field *fields, size_t count,
                          const bl_value *row, const bl_value *before)
{
    size_t start = out->size;
    for (bl_dbz_field *field = fields; field < fields + count; field++) {
        field->written_at = out->size;
        write_member(work, out, field, bl_row_value(row, before, field->slot));
        field->written_size = out->size - field->written_at;
    }
    close_object(out, start);
}

/* Reuses the text of unchanged values from the before image, which was just written. */
static void write_updated_row(job *work, bl_buffer *out)
{
    const bl_change *change = work->change;
    size_t start = out->size;
    for (size_t i = 0; i < work->table->field_count; i++) {
        bl_dbz_field *field = &work->table->fields[i];
        const bl_value *value = bl_row_value(change->after, change->before, field->slot);
        if (field->written_size == 0 || !bl_value_is_copy(value, &change->before[field->slot])) {
            write_member(work, out, field, value);
            continue;
        }
        uint8_t *at = bl_buffer_reserve(out, field->written_size);
        if (!at)
            return;
        bl_buffer_commit(out, bl_put_bytes(at, out->data + field->written_at, field->written_size));
        *at = ','; /* it is a brace if the member came first */
    }
    close_object(out, start);
}

static void write_row(job *work, bl_buffer *out, const bl_value *row)
{
    if (row)
        write_members(work, out, work->table->fields, work->table->field_count, row,
                      work->change->before);
    else
        bl_buffer_text(out, "null");
}

static void set_key(job *work, const bl_value *row)
{
    bl_buffer *out = &work->self->envelope.key;
    bl_buffer_reset(out);
    if (!row || work->table->key_count == 0)
        return;
    bl_buffer_span(out, bl_buffer_view(&work->table->key_schema));
    write_members(work, out, work->table->keys, work->table->key_count, row,
                  work->change->unmasked_before);
    bl_dbz_unwrap(out, work->self->key_schemas);
}

static bl_span header_of(job *work, const bl_value *row)
{
    bl_buffer *out = &work->self->header;
    bl_buffer_reset(out);
    for (size_t i = 0; i < work->table->key_count; i++) {
        const bl_dbz_field *field = &work->table->keys[i];
        const bl_value *value = bl_row_value(row, work->change->unmasked_before, field->slot);
        if (value->type == BL_VALUE_ABSENT)
            continue;
        bl_buffer_span(out, bl_buffer_view(&field->member));
        bl_dbz_write_header_value(out, field, value);
    }
    close_object(out, 0);
    work->batch->bytes.failed |= out->failed;
    return bl_buffer_view(out);
}

static void write_value(job *work, bl_op op, const bl_value *before, const bl_value *after)
{
    bl_dbz *self = work->self;
    bl_buffer *out = bl_envelope_open(&self->envelope, work->batch);
    bl_buffer_span(out, bl_buffer_view(&work->table->value_schema));
    bl_buffer_text(out, "{\"before\":");
    write_row(work, out, before);
    bl_buffer_text(out, ",\"after\":");
    if (before && after)
        write_updated_row(work, out);
    else
        write_row(work, out, after);
    bl_buffer_byte(out, ',');
    bl_dbz_write_source(out, self, work->change);
    bl_buffer_text(out, ",\"transaction\":");
    if (op <= BL_OP_DELETE && self->context->config->transactions &&
        self->transaction.id.size > 0) {
        bl_dbz_write_order(out, &self->transaction, work->table);
        work->numbered++;
    } else {
        bl_buffer_text(out, "null");
    }
    bl_buffer_text(out, ",\"op\":\"");
    bl_buffer_byte(out, (uint8_t) "cudrt"[op]);
    bl_buffer_span(out, bl_buffer_view(&self->clock));
    bl_dbz_unwrap(out, self->value_schemas);
}

/* If the key changed, `other` is the unmasked row with the other key. Otherwise it is NULL. */
static void send(job *work, bl_op op, const bl_value *before, const bl_value *after,
                 const bl_value *other)
{
    bl_dbz *self = work->self;
    write_value(work, op, before, after);
    if (!bl_envelope_has_keys(&self->envelope)) {
        bl_envelope_send(&self->envelope, NULL, work->change, work->batch);
        return;
    }
    bl_message message = {.topic = bl_buffer_view(&work->table->topic)};
    if (op == BL_OP_TRUNCATE)
        message.stale_keys = BL_STALE_KEYS_TRUNCATE;
    else if (!self->tombstones || self->skipped & 1U << BL_OP_DELETE)
        message.stale_keys = BL_STALE_KEYS_NO_TOMBSTONES;
    set_key(work, after ? work->change->unmasked_after : work->change->unmasked_before);
    if (other)
        message.headers[message.header_count++] =
            (bl_message_header){bl_span_text(after ? "__debezium.oldkey" : "__debezium.newkey"),
                                header_of(work, other)};
    bl_dbz_add_context(self, &message);
    bl_envelope_send(&self->envelope, &message, work->change, work->batch);
    if (op == BL_OP_DELETE && self->tombstones) {
        bl_envelope_open(&self->envelope, work->batch);
        bl_envelope_send(&self->envelope, &message, work->change, work->batch);
    }
}

static bool any_changed(const bl_change *change, const bl_dbz_field *fields, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (bl_change_alters(change, fields[i].slot))
            return true;
    }
    return false;
}

static void send_change(job *work)
{
    const bl_change *change = work->change;
    const bl_dbz_table *table = work->table;
    bool updates = change->op == BL_OP_UPDATE;
    if (updates && any_changed(change, table->keys, table->key_count)) {
        send(work, BL_OP_DELETE, change->before, NULL, change->unmasked_after);
        send(work, BL_OP_INSERT, NULL, change->after, change->unmasked_before);
    } else if (!updates || !work->self->skips_unchanged ||
               any_changed(change, table->fields, table->field_count)) {
        send(work, change->op, change->before, change->after, NULL);
    }
}

static bl_status fail_unwritable(const job *work, bl_error *err)
{
    const bl_change *change = work->change;
    bool is_json = work->unwritable->def->type == BL_SQL_JSON;
    return bl_fail(
        err, BL_BLOCKED, "the change at " BL_POSITION_FORMAT " has a value of %s.%s.%s that %s",
        change->file, change->offset, change->db, change->table_name, work->unwritable->def->name,
        is_json ? "is a partial JSON update without the full document, which Debezium's records "
                  "cannot represent. Read it with --format json, and set binlog_row_image=FULL"
                : "the time.precision.mode cannot hold. Choose another mode, or --lossless");
}

/* For a TRUNCATE without a definition, the caller frees the result. NULL if out of memory. */
static bl_dbz_table *find_table(bl_dbz *self, const bl_change *change)
{
    if (!change->table)
        return bl_dbz_table_new(self, change);
    bl_dbz_table *known = bl_table_cache_get(&self->tables, change->table);
    if (known)
        return known;
    return bl_table_cache_put(&self->tables, change->table, bl_dbz_table_new(self, change));
}

bl_status bl_dbz_write_rows(bl_dbz *self, const bl_change *change, bl_batch *batch, bl_error *err)
{
    job work = {.self = self, .change = change, .table = find_table(self, change), .batch = batch};
    if (!work.table)
        return bl_fail_memory(err);
    if (self->source.serial != change->serial || self->source.text.size == 0)
        bl_dbz_build_source(self, change, change->db, change->table_name);
    if (change->op <= BL_OP_DELETE)
        self->last_row = change->row - (self->modes.lossless ? 0 : change->first_row);
    send_change(&work);
    if (work.unwritable)
        bl_dbz_undo_order(&self->transaction, work.table, work.numbered);
    if (!change->table)
        bl_dbz_table_free(work.table);
    return work.unwritable ? fail_unwritable(&work, err) : BL_OK;
}
