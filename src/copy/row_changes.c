/* Applies one row change: in the batch if it can be, and otherwise with statements of its own. */
#include "change/description.h"
#include "change/fill.h"
#include "copy/internal.h"
#include "copy/statements.h"
#include "value/binary_json.h"

typedef struct row_change {
    bl_copy *copy;
    bl_copy_table *table;
    const bl_mapping *mapping;
    const bl_change *change;
    const bl_value *before;
    const bl_value *after;
    bool is_whole; /* `after` has every column */
    bool in_order; /* it may not be batched */
} row_change;

static bl_status warn_of_missing_row(void *user, bl_error *err)
{
    (void)err;
    bl_copy_warn_once(user, BL_WARNED_MISSING_ROW, "it lacks a row that the source has changed");
    return BL_OK;
}

static bool has_whole_values(const bl_mapping *mapping, const bl_value *row)
{
    for (size_t i = 0; i < mapping->count; i++) {
        bl_value_type type = row[mapping->fields[i].slot].type;
        if (type == BL_VALUE_ABSENT || type == BL_VALUE_JSON_DIFF)
            return false;
    }
    return true;
}

static bool keep_value(bl_copy *copy, bl_value *value)
{
    if (bl_value_has_bytes(value))
        value->bytes = bl_arena_copy(&copy->fills, value->bytes);
    return !bl_value_has_bytes(value) || value->bytes.data;
}

static bool fill_default(row_change *work, size_t index, bl_buffer *own, bl_value *value)
{
    const bl_table_column *column = work->mapping->columns[index];
    if (!bl_table_column_fill(column, own, value)) {
        bl_copy_warn_once(work->table, BL_WARNED_DEFAULT,
                          "an insert was logged without the value of %s. Set binlog_row_image=FULL",
                          column->def->name);
        if (!bl_table_column_default(column, own, value))
            *value = (bl_value){.type = BL_VALUE_NULL};
    }
    return keep_value(work->copy, value);
}

/* A partial image leaves out what an update did not change, and what an insert left to defaults. */
static bl_status complete_images(row_change *work, bl_error *err)
{
    const bl_mapping *mapping = work->mapping;
    size_t count = mapping->table->slot_count;
    bl_value *rows =
        (bl_value *)bl_buffer_reserve(&work->copy->whole_row, 2 * count * sizeof *rows);
    if (!rows)
        return bl_fail_memory(err);
    bl_arena_reset(&work->copy->fills);
    if (work->before)
        work->before = memcpy(rows + count, work->before, count * sizeof *rows);
    if (!work->after)
        return BL_OK;
    bl_buffer own = {0};
    bool ok = true;
    for (size_t i = 0; ok && i < mapping->count; i++) {
        size_t slot = mapping->fields[i].slot;
        rows[slot] = *bl_row_value(work->after, work->before, slot);
        if (rows[slot].type == BL_VALUE_ABSENT && !work->before)
            ok = fill_default(work, i, &own, &rows[slot]);
    }
    bl_buffer_clear(&own);
    work->after = rows;
    return ok ? BL_OK : bl_fail_memory(err);
}

static bool needs_old_value(const row_change *work, const bl_field *field)
{
    bl_value_type after = work->after ? work->after[field->slot].type : BL_VALUE_NULL;
    if (!work->before || work->before[field->slot].type != BL_VALUE_ABSENT)
        return false;
    return after == BL_VALUE_JSON_DIFF ||
           (field->is_referenced && work->change->may_cascade && after != BL_VALUE_ABSENT);
}

/* Edits that do not fit leave the document as it is. */
static bool apply_edits(row_change *work, const bl_value *old, bl_value *value)
{
    bl_buffer text = {0};
    bl_buffer scratch = {0};
    bl_error ignored;
    if (old->type == BL_VALUE_JSON)
        bl_buffer_span(&text, old->bytes);
    bool fits =
        text.size > 0 && bl_json_diff_apply(value->bytes, &text, &scratch, &ignored) == BL_OK;
    *value =
        (bl_value){.type = fits ? BL_VALUE_JSON : BL_VALUE_ABSENT, .bytes = bl_buffer_view(&text)};
    if (!fits && !work->table->record.is_loading)
        bl_copy_warn_once(work->table, BL_WARNED_MISSING_ROW,
                          "it lacks the document that a partial JSON update was made to");
    bool ok = keep_value(work->copy, value);
    bl_buffer_clear(&text);
    bl_buffer_clear(&scratch);
    return ok;
}

/* Both images are copies by now. `found` is all absent if the target lacks the row. */
static bool take_old_values(row_change *work, const bl_row_reader *reader)
{
    bool ok = true;
    for (size_t i = 0; ok && i < work->mapping->count; i++) {
        size_t slot = work->mapping->fields[i].slot;
        bl_value *old = (bl_value *)&work->before[slot];
        if (reader->wanted[i] && work->after && work->after[slot].type == BL_VALUE_JSON_DIFF) {
            ok = apply_edits(work, &reader->row[slot], (bl_value *)&work->after[slot]);
        } else if (reader->wanted[i]) {
            *old = reader->row[slot];
            ok = keep_value(work->copy, old);
        }
    }
    return ok;
}

static bl_status read_old_values(row_change *work, bl_error *err)
{
    bl_row_reader reader;
    bl_status status = bl_row_reader_init(&reader, work->mapping, false, err);
    for (size_t i = 0; status == BL_OK && i < work->mapping->count; i++)
        reader.wanted[i] = needs_old_value(work, &work->mapping->fields[i]);
    if (status == BL_OK && (status = bl_copy_flush(work->copy, err)) == BL_OK) {
        bl_buffer_text(bl_row_reader_select(&reader), " WHERE ");
        bl_write_identity(work->mapping, work->before, &reader.sql);
        status = bl_row_reader_query(&reader, err);
    }
    if (status == BL_OK)
        status = bl_row_reader_next(&reader, err);
    if (status == BL_OK || status == BL_END)
        status = take_old_values(work, &reader) ? BL_OK : bl_fail_memory(err);
    bl_row_reader_clear(&reader);
    return status;
}

static bl_status prepare_images(row_change *work, bl_error *err)
{
    const bl_mapping *mapping = work->mapping;
    work->is_whole = work->after && has_whole_values(mapping, work->after);
    bool lacks_old =
        work->table->children && work->before && !has_whole_values(mapping, work->before);
    if ((work->is_whole || !work->after) && !lacks_old)
        return BL_OK;
    bl_status status = complete_images(work, err);
    bool reads = false;
    for (size_t i = 0; i < mapping->count; i++)
        reads |= needs_old_value(work, &mapping->fields[i]);
    if (status == BL_OK && reads)
        status = read_old_values(work, err);
    work->is_whole = work->after && has_whole_values(mapping, work->after);
    return status;
}

static bool alters(const row_change *work, const bl_field *field)
{
    const bl_value *after = &work->after[field->slot];
    return after->type != BL_VALUE_ABSENT && !bl_value_equal(&work->before[field->slot], after);
}

typedef struct alterations {
    bool any;
    bool key;
    bool unique_key;
    bool referenced;
} alterations;

static alterations find_alterations(const row_change *work)
{
    alterations found = {.any = work->is_whole};
    for (size_t i = 0; i < work->mapping->count; i++) {
        const bl_field *field = &work->mapping->fields[i];
        bool matters = !found.any || field->in_key || field->in_unique_key || field->is_referenced;
        if (!matters || !alters(work, field))
            continue;
        found.any = true;
        found.key |= field->in_key;
        found.unique_key |= field->in_unique_key;
        found.referenced |= field->is_referenced;
    }
    return found;
}

/* MariaDB leaves a virtual column out of a minimal image, although its value has changed. */
static void warn_of_unlogged_column(const row_change *work)
{
    const bl_mapping *mapping = work->mapping;
    for (size_t i = 0; i < mapping->count; i++) {
        const bl_column_def *def = mapping->columns[i]->def;
        bool is_unlogged =
            def->expression && work->change->after[mapping->fields[i].slot].type == BL_VALUE_ABSENT;
        for (size_t used = 0; is_unlogged && used < mapping->count; used++) {
            if (alters(work, &mapping->fields[used]) &&
                bl_column_may_use(def, mapping->columns[used]->def->name))
                bl_copy_warn_once(work->table, BL_WARNED_DEFAULT,
                                  "an update was logged without the value of %s. Set "
                                  "binlog_row_image=FULL",
                                  def->name);
        }
    }
}

static bl_status put(row_change *work, bl_put_kind kind, bl_error *err)
{
    bl_row_batch *batch = &work->copy->batch;
    bl_status status = bl_row_batch_put(batch, &work->table->batch, work->after, kind, err);
    if (status == BL_AGAIN && (status = bl_copy_flush(work->copy, err)) == BL_OK)
        status = bl_row_batch_put(batch, &work->table->batch, work->after, kind, err);
    return status;
}

static bl_status end_change(row_change *work, bl_error *err)
{
    if (!work->table->record.is_loading)
        bl_target_expect_row(work->copy->target, warn_of_missing_row, work->table);
    return bl_target_end_statement(work->copy->target, err);
}

static bl_status insert_row(row_change *work, bl_error *err)
{
    const bl_mapping *mapping = work->mapping;
    bl_copy *copy = work->copy;
    bool is_absent = mapping->key_count == 0 || work->table->record.lacks_key;
    bool is_sequence = is_absent && bl_table_def_is_sequence(mapping->table->def);
    if (!work->in_order && !is_sequence)
        return put(work, is_absent ? BL_PUT_ABSENT : BL_PUT_NEW, err);
    bl_status status = bl_copy_flush(copy, err);
    if (status != BL_OK || !is_absent)
        return status == BL_OK
                   ? bl_update_or_insert(mapping, work->after, work->after, copy->tally, err)
                   : status;
    if (is_sequence)
        bl_target_format(copy->target, bl_target_statement(copy->target), "DELETE FROM %T",
                         mapping->name);
    status = bl_add_insert(mapping, work->after, copy->tally, err);
    return status == BL_OK ? bl_target_end_statement(copy->target, err) : status;
}

/* A key is changed in place, so that the row keeps what the target's own columns hold. */
static bl_status update_row(row_change *work, alterations altered, bl_error *err)
{
    const bl_mapping *mapping = work->mapping;
    bl_copy *copy = work->copy;
    bool is_keyed = bl_row_has_key(mapping, work->before);
    if (is_keyed && work->is_whole && !altered.key && !work->in_order)
        return put(work, altered.unique_key ? BL_PUT_REKEYED : BL_PUT_CHANGED, err);
    bl_status status = altered.any ? bl_copy_flush(copy, err) : BL_OK;
    if (status != BL_OK || !altered.any)
        return status;
    /* A snapshot may have brought the row under its new key already. */
    bool may_be_ahead = work->in_order || work->table->record.is_loading;
    if (is_keyed && altered.key && may_be_ahead)
        bl_add_delete(mapping, work->after);
    if (is_keyed && work->is_whole && may_be_ahead)
        return bl_update_or_insert(mapping, work->before, work->after, copy->tally, err);
    status = bl_add_update(mapping, work->before, work->after, copy->tally, err);
    return status == BL_OK ? end_change(work, err) : status;
}

static bl_status delete_row(row_change *work, bl_error *err)
{
    bool is_keyed = bl_row_has_key(work->mapping, work->before);
    if (is_keyed && !work->in_order)
        return bl_row_batch_remove(&work->copy->batch, &work->table->batch, work->before, err);
    bl_status status = bl_copy_flush(work->copy, err);
    if (status != BL_OK)
        return status;
    bl_add_delete(work->mapping, work->before);
    return is_keyed ? bl_target_end_statement(work->copy->target, err) : end_change(work, err);
}

static bl_status cascade_update(row_change *work, bl_error *err)
{
    bl_kept_row row = {.values = (bl_value *)work->before};
    bl_keyed_list rows = {.first = &row.keyed, .count = 1};
    bl_status status = bl_copy_flush(work->copy, err);
    return status == BL_OK ? bl_copy_cascade(work->copy, work->table, &rows, work->after, err)
                           : status;
}

/* Only the values that children refer to are kept. */
static bl_status cascade_delete_later(row_change *work, bl_error *err)
{
    bl_copy *copy = work->copy;
    size_t count = work->mapping->table->slot_count;
    bl_value *row = (bl_value *)bl_buffer_reserve(&copy->whole_row, 2 * count * sizeof *row);
    if (!row)
        return bl_fail_memory(err);
    for (size_t i = 0; i < work->mapping->count; i++) {
        const bl_field *field = &work->mapping->fields[i];
        row[field->slot] = field->is_referenced ? work->before[field->slot] : (bl_value){0};
    }
    copy->deleted_from = work->table;
    return bl_keep_row(&copy->deleted, work->mapping, bl_span_of(NULL, 0), row)
               ? BL_OK
               : bl_fail_memory(err);
}

/* Waiting cascades must reach their rows before any later change does. */
static bool must_cascade_first(const row_change *work)
{
    const bl_copy_table *waiting = work->copy->deleted_from;
    bool adds_to_them = waiting == work->table && !work->after && work->mapping->key_count > 0;
    return waiting && !adds_to_them &&
           (work->table->is_child || (work->table->children && waiting != work->table));
}

static bl_status write_change(row_change *work, bl_error *err)
{
    bool writes = !work->change->is_read_later;
    bool cascades = work->change->may_cascade && work->table->children;
    work->table->is_empty &= !writes;
    if (!work->before)
        return writes ? insert_row(work, err) : BL_OK;
    if (!work->after) {
        bl_status status = writes ? delete_row(work, err) : BL_OK;
        return status == BL_OK && cascades ? cascade_delete_later(work, err) : status;
    }
    alterations altered = find_alterations(work);
    if (work->after != work->change->after && work->change->mariadb)
        warn_of_unlogged_column(work);
    bl_status status = writes ? update_row(work, altered, err) : BL_OK;
    return status == BL_OK && cascades && altered.referenced ? cascade_update(work, err) : status;
}

bl_status bl_copy_apply_row(bl_copy *copy, bl_copy_table *table, const bl_change *change,
                            bool alone, bl_error *err)
{
    row_change work = {
        .copy = copy,
        .table = table,
        .mapping = &table->mapping,
        .change = change,
        .before = change->before,
        .after = change->after,
        .in_order = alone || table->needs_order,
    };
    if (change->is_read_later && !(change->may_cascade && table->children))
        return BL_OK;
    bl_target_state_begin(&copy->state);
    bl_status status = must_cascade_first(&work) ? bl_copy_flush(copy, err) : BL_OK;
    if (status == BL_OK)
        status = prepare_images(&work, err);
    return status == BL_OK ? write_change(&work, err) : status;
}
