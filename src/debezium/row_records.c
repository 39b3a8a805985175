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
    bl_buffer_printf(&name, "%s.%s", work->table->collection, field->def->name);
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

/* Most values need no conversion. */
static inline void convert(job *work, bl_dbz_field *field, const bl_value *value, bl_kc_value *out)
{
    if (value->type == field->direct_type) {
        *out = (bl_kc_value){.presence = BL_KC_SET, .bytes = value->bytes};
        return;
    }
    bl_dbz_loss loss =
        bl_dbz_field_value(field, value, work->change->op == BL_OP_READ, &work->self->scratch, out);
    if (loss != BL_LOSS_NONE)
        warn_of_loss(work, field, loss);
}

/* NULL for no row. It has room for one more item. */
static bl_kc_value *convert_row(job *work, bl_dbz_field *fields, size_t count, const bl_value *row,
                                const bl_value *before)
{
    bl_kc_value *items = row ? bl_kc_take(&work->self->scratch, (count + 1) * sizeof *items) : NULL;
    for (size_t i = 0; items && i < count; i++)
        convert(work, &fields[i], bl_row_value(row, before, fields[i].slot), &items[i]);
    return items;
}

static bl_kc_value row_of(job *work, const bl_value *row, const bl_value *before)
{
    return bl_kc_struct(
        convert_row(work, work->table->fields, work->table->field_count, row, before));
}

/* Takes the unchanged values from the before image, which was just converted. */
static bl_kc_value updated_row(job *work, const bl_kc_value *old)
{
    const bl_change *change = work->change;
    const bl_dbz_table *table = work->table;
    bl_kc_value *items = bl_kc_take(&work->self->scratch, table->field_count * sizeof *items);
    for (size_t i = 0; items && i < table->field_count; i++) {
        size_t slot = table->fields[i].slot;
        const bl_value *value = bl_row_value(change->after, change->before, slot);
        if (bl_value_is_copy(value, &change->before[slot]))
            items[i] = old[i];
        else
            convert(work, &table->fields[i], value, &items[i]);
    }
    return bl_kc_struct(items);
}

static bl_kc_data key_of(job *work, const bl_value *row)
{
    bl_dbz_table *table = work->table;
    if (!row || table->key_schema->field_count == 0)
        return (bl_kc_data){0};
    bl_kc_value *items =
        convert_row(work, table->keys, table->key_count, row, work->change->unmasked_before);
    if (items)
        items[table->key_count] = table->identifier;
    return (bl_kc_data){table->key_schema, bl_kc_struct(items)};
}

static void fill_envelope(job *work, bl_op op, bool has_before, bool has_after, bl_kc_value *items)
{
    bl_dbz *self = work->self;
    const bl_change *change = work->change;
    bl_dbz_table *table = work->table;
    items[BL_DBZ_BEFORE] = row_of(work, has_before ? change->before : NULL, NULL);
    items[BL_DBZ_AFTER] = has_after && bl_kc_is_set(&items[BL_DBZ_BEFORE])
                              ? updated_row(work, items[BL_DBZ_BEFORE].items)
                              : row_of(work, has_after ? change->after : NULL, change->before);
    items[BL_DBZ_SOURCE] = bl_dbz_source_of(self, change);
    bool is_numbered =
        op <= BL_OP_DELETE && self->context->config->transactions && self->transaction.id.size > 0;
    items[BL_DBZ_TRANSACTION] = is_numbered ? bl_dbz_next_order(self, table) : bl_kc_null;
    work->numbered += is_numbered;
    items[BL_DBZ_OP] = bl_kc_bytes(bl_span_of(&"cudrt"[op], 1));
    items[BL_DBZ_TS_MS] = bl_kc_integer((int64_t)(self->now_ns / 1000000));
    items[BL_DBZ_TS_US] = bl_kc_integer((int64_t)(self->now_ns / 1000));
    items[BL_DBZ_TS_NS] = bl_kc_integer((int64_t)self->now_ns);
}

/* A record without its value. In a change of key, `op` is a delete or an insert. */
static bl_kc_record record_of(job *work, bl_op op)
{
    bl_dbz *self = work->self;
    const bl_change *change = work->change;
    bl_kc_record record = bl_dbz_record_for(self, work->table->topic, change->time_ms);
    record.scope = &work->table->scope;
    if (!bl_dbz_output_needs_keys(&self->output))
        return record;
    bool is_delete = op == BL_OP_DELETE;
    record.key = key_of(work, is_delete ? change->unmasked_before : change->unmasked_after);
    if (op != change->op)
        bl_kc_add_header(
            &record, is_delete ? "__debezium.newkey" : "__debezium.oldkey",
            key_of(work, is_delete ? change->unmasked_after : change->unmasked_before));
    bl_dbz_add_context(self, &record);
    return record;
}

static bl_stale_keys stale_keys_of(const bl_dbz *self, bl_op op)
{
    if (op == BL_OP_TRUNCATE)
        return BL_STALE_KEYS_TRUNCATE;
    bool lacks_tombstones = !self->tombstones || self->skipped & 1U << BL_OP_DELETE;
    return lacks_tombstones ? BL_STALE_KEYS_NO_TOMBSTONES : BL_STALE_KEYS_NONE;
}

static bl_status fail_unwritable(const job *work, bl_error *err)
{
    const bl_column_def *column = work->unwritable->def;
    return bl_fail(err, BL_BLOCKED, "the value of %s.%s %s", work->table->collection, column->name,
                   column->type == BL_SQL_JSON
                       ? "is a partial JSON update without the full document, which Debezium's "
                         "records cannot represent. Read it with --format json, and set "
                         "binlog_row_image=FULL"
                       : "is one that the time.precision.mode cannot hold. Choose another mode, or "
                         "--lossless");
}

static bl_status send(job *work, bl_op op, bl_error *err)
{
    bl_dbz *self = work->self;
    bl_kc_value envelope[BL_DBZ_ENVELOPE_FIELDS];
    fill_envelope(work, op, op != BL_OP_INSERT, op != BL_OP_DELETE, envelope);
    bl_kc_record record = record_of(work, op);
    record.value = (bl_kc_data){work->table->envelope_schema, bl_kc_struct(envelope)};
    if (work->unwritable)
        return fail_unwritable(work, err);
    bl_stale_keys stale_keys = stale_keys_of(self, op);
    bl_status status =
        bl_dbz_output_send(&self->output, &record, work->change, stale_keys, work->batch, err);
    if (status != BL_OK || op != BL_OP_DELETE || !self->tombstones ||
        !bl_dbz_output_needs_keys(&self->output))
        return status;
    record = record_of(work, op);
    return bl_dbz_output_send(&self->output, &record, work->change, stale_keys, work->batch, err);
}

static bool any_changed(const bl_change *change, const bl_dbz_field *fields, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (bl_change_alters(change, fields[i].slot))
            return true;
    }
    return false;
}

static bl_status send_change(job *work, bl_error *err)
{
    const bl_change *change = work->change;
    const bl_dbz_table *table = work->table;
    bool updates = change->op == BL_OP_UPDATE;
    if (updates && any_changed(change, table->keys, table->key_count)) {
        bl_status status = send(work, BL_OP_DELETE, err);
        return status == BL_OK ? send(work, BL_OP_INSERT, err) : status;
    }
    if (updates && work->self->skips_unchanged &&
        !any_changed(change, table->fields, table->field_count))
        return BL_OK;
    return send(work, change->op, err);
}

/* For a TRUNCATE without a definition, the caller frees the result. */
static bl_status find_table(bl_dbz *self, const bl_change *change, bl_dbz_table **out,
                            bl_error *err)
{
    if (change->table && (*out = bl_table_cache_get(&self->tables, change->table)))
        return BL_OK;
    if (bl_dbz_table_new(self, change, out, err) != BL_OK)
        return bl_failure(err);
    if (change->table && !bl_table_cache_put(&self->tables, change->table, *out))
        return bl_fail_memory(err);
    return BL_OK;
}

bl_status bl_dbz_write_rows(bl_dbz *self, const bl_change *change, bl_batch *batch, bl_error *err)
{
    job work = {.self = self, .change = change, .batch = batch};
    if (find_table(self, change, &work.table, err) != BL_OK)
        return bl_failure(err);
    if (self->source.serial != change->serial || change->serial == 0)
        bl_dbz_build_source(self, change, change->db, change->table_name);
    if (change->op <= BL_OP_DELETE)
        bl_dbz_note_row(self, change);
    bl_status status = send_change(&work, err);
    if (status != BL_OK)
        bl_dbz_undo_order(&self->transaction, work.table, work.numbered);
    if (!change->table)
        bl_dbz_table_free(work.table);
    return status;
}
