/* --describe: schema records and sequence numbers. */
#include "capture/internal.h"
#include "change/description.h"
#include "os/clock.h"
#include "value/number.h"

/* More records than a killed run can have delivered after its last checkpoint. */
#define SEQ_GAP_AFTER_RESTART (UINT64_C(1) << 28)

bl_status bl_capture_restore_seq(void *user, const char *key, const bl_span *value, bl_error *err)
{
    bl_capture *capture = user;
    if (!bl_span_to_u64(*value, &capture->seq))
        return bl_fail_record(key, err);
    capture->seq += SEQ_GAP_AFTER_RESTART;
    return BL_OK;
}

/* The clock keeps the numbers rising even if the state is lost. They stay below 2^53. */
void bl_capture_start_seq(bl_capture *capture)
{
    uint64_t now_us = bl_wall_clock_ns() / 1000;
    if (capture->server && capture->seq < now_us)
        capture->seq = now_us;
    capture->unsaved = true;
}

void bl_capture_save_seq(const bl_capture *capture, bl_journal *journal)
{
    uint8_t text[BL_NUMBER_ROOM];
    uint8_t *end = bl_put_u64(text, capture->seq);
    bl_journal_put(journal, BL_SEQ_KEY, bl_span_of(text, (size_t)(end - text)));
}

/* BL_OK if the table needs a schema record, and BL_AGAIN if its last one still holds. */
static bl_status needs_record(bl_capture *capture, const bl_table *table, bl_error *err)
{
    bl_table_note *note = bl_table_notes_add(&capture->notes, table->db, table->name);
    if (note && note->described_serial == table->serial)
        return BL_AGAIN;
    uint64_t hash = note ? bl_table_description_hash(table) : 0;
    if (hash == 0)
        return bl_fail_memory(err);
    bool is_same = hash == note->described_hash;
    note->described_hash = hash;
    note->described_serial = table->serial;
    return is_same ? BL_AGAIN : BL_OK;
}

/*
 * A row's own cursor must stay unique, and must not depend on where a run started. So the record
 * takes the offset before it, where no event starts.
 */
static void queue_schema(bl_capture *capture, const bl_table *table)
{
    bl_change *change = &capture->change;
    bl_change schema = *change;
    schema.op = BL_OP_SCHEMA;
    schema.table = table;
    schema.before = schema.after = schema.unmasked_before = schema.unmasked_after = NULL;
    schema.serial = ++capture->serial;
    if (change->op <= BL_OP_DELETE)
        schema.cursor_offset--;
    else
        change->cursor_index = bl_snapshot_take_index(capture->snapshot);
    bl_capture_queue(capture, &schema);
}

static bl_status describe_before_change(bl_capture *capture, const bl_table *table, bl_error *err)
{
    bl_status status = needs_record(capture, table, err);
    if (status == BL_OK)
        queue_schema(capture, table);
    return status == BL_AGAIN ? BL_OK : status;
}

/* The snapshot has not read the definition yet when it begins a table. */
static bl_status describe_known_table(bl_capture *capture, bl_error *err)
{
    const bl_change *change = &capture->change;
    bl_table_def *def = bl_definitions_known(&capture->definitions, change->db, change->table_name);
    const bl_table *table = NULL;
    if (!def || strcmp(def->db, change->db) != 0)
        return BL_OK;
    bl_status status = bl_table_from_def(&capture->tables, def, &table, err);
    if (status == BL_OK)
        status = describe_before_change(capture, table, err);
    bl_table_release(table);
    return status;
}

bl_status bl_capture_describe_change(bl_capture *capture, bl_error *err)
{
    const bl_change *change = &capture->change;
    if (change->op == BL_OP_SNAPSHOT_BEGIN)
        return describe_known_table(capture, err);
    if ((change->op > BL_OP_READ && change->op != BL_OP_SNAPSHOT_END) || !change->table ||
        change->table->serial == capture->described_serial)
        return BL_OK;
    capture->described_serial = change->table->serial;
    return describe_before_change(capture, change->table, err);
}

static bool renames_column(const bl_change *change)
{
    for (size_t i = 0; i < change->table->column_count; i++) {
        if (bl_table_column_is_shown(&change->table->columns[i]) && bl_change_old_name(change, i))
            return true;
    }
    return false;
}

static bl_status queue_changed_table(bl_capture *capture, const bl_table *table, bl_error *err)
{
    bl_status status = needs_record(capture, table, err);
    if (status != BL_OK && status != BL_AGAIN)
        return status;
    capture->change.table = table;
    /* Columns can trade names and places, which leaves the description as it was. */
    if (status == BL_AGAIN && !renames_column(&capture->change))
        return BL_OK;
    return bl_capture_deliver(capture) ? bl_capture_queue_change(capture, err) : BL_OK;
}

/* In a compressed transaction the next indexes are the rows', whose first gets the record. */
bl_status bl_capture_describe_effect(bl_capture *capture, const bl_step *step,
                                     const bl_effect *effect, uint64_t index, bl_error *err)
{
    if (!capture->context->config->describe || !effect->def || step->event->in_payload ||
        !bl_selection_has_table(&capture->selection, effect->db, effect->table))
        return BL_OK;
    const bl_table *table = NULL;
    bl_status status = bl_table_from_def(&capture->tables, effect->def, &table, err);
    /* A rule that does not fit the table stops the stream at its first row. */
    if (status != BL_OK)
        return status == BL_FAILED ? status : BL_OK;
    bl_capture_init_change(capture, step, BL_OP_SCHEMA);
    capture->change.db = effect->db;
    capture->change.table_name = effect->table;
    capture->change.effect = effect;
    capture->change.cursor_index = index;
    capture->described_serial = 0;
    status = queue_changed_table(capture, table, err);
    capture->change.table = NULL;
    bl_table_release(table);
    return status;
}
