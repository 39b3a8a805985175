#include "change/change.h"

#include <stdio.h>

#include "base/position.h"

/* A current row's row_end is the largest TIMESTAMP: in 2038, or in 2106 since MariaDB 11.5. */
static bool is_history(const bl_value *row_end)
{
    if (row_end->type == BL_VALUE_UINT)
        return row_end->natural != UINT64_MAX;
    if (row_end->type != BL_VALUE_TIMESTAMP)
        return false;
    const bl_time *end = &row_end->time;
    bool in_2038 = end->year == 2038 && end->month == 1 && end->day == 19 && end->hour == 3 &&
                   end->minute == 14 && end->second == 7;
    return end->microsecond != 999999 || !(in_2038 || end->year == 2106);
}

static bool drop_history(size_t slot, bl_op *op, bl_value **before, bl_value **after)
{
    bool was_history = *before && is_history(&(*before)[slot]);
    if (*after &&
        ((*after)[slot].type == BL_VALUE_ABSENT ? was_history : is_history(&(*after)[slot])))
        *after = NULL;
    if (was_history)
        *before = NULL;
    if (*op == BL_OP_UPDATE && (!*before || !*after))
        *op = *before ? BL_OP_DELETE : BL_OP_INSERT;
    return *before || *after;
}

static void apply_globs(const bl_table *table, bl_value *row)
{
    for (size_t i = 0; row && i < table->column_count; i++)
        bl_column_rule_apply_globs(&table->columns[i].rule, &row[table->columns[i].slot]);
}

/* Room for a row's values, and after them for their hashes. */
static size_t masked_row_size(const bl_table *table)
{
    return table->slot_count * (sizeof(bl_value) + BL_COLUMN_HASH_ROOM);
}

static const bl_value *masked_copy(const bl_table *table, const bl_value *row, void *room)
{
    if (!row)
        return NULL;
    bl_value *copy = memcpy(room, row, table->slot_count * sizeof *row);
    uint8_t *hashes = (uint8_t *)(copy + table->slot_count);
    for (size_t i = 0; i < table->column_count; i++)
        bl_column_rule_apply_patterns(&table->columns[i].rule, &copy[table->columns[i].slot],
                                      hashes + i * BL_COLUMN_HASH_ROOM);
    return copy;
}

bl_status bl_change_reserve_rows(const bl_table *table, bl_buffer *room, bl_error *err)
{
    if (table->has_patterns)
        bl_buffer_reserve(room, 2 * masked_row_size(table));
    return bl_buffer_check(room, err);
}

bool bl_change_apply_rules(bl_change *change, bl_value *before, bl_value *after, bl_buffer *room)
{
    const bl_table *table = change->table;
    if (table->has_history && !drop_history(table->row_end_slot, &change->op, &before, &after))
        return false;
    if (table->has_globs) {
        apply_globs(table, before);
        apply_globs(table, after);
    }
    change->before = change->unmasked_before = before;
    change->after = change->unmasked_after = after;
    if (table->has_patterns) {
        change->before = masked_copy(table, before, room->data);
        change->after = masked_copy(table, after, room->data + masked_row_size(table));
    }
    return true;
}

bool bl_change_alters(const bl_change *change, size_t slot)
{
    const bl_value *after = &change->unmasked_after[slot];
    return after->type != BL_VALUE_ABSENT && !bl_value_equal(&change->unmasked_before[slot], after);
}

bool bl_change_moves_key(const bl_change *change)
{
    for (size_t part = 0; change->op == BL_OP_UPDATE && part < change->table->key_count; part++) {
        if (bl_change_alters(change, bl_table_key_slot(change->table, part)))
            return true;
    }
    return false;
}

const char *bl_change_old_name(const bl_change *change, size_t column)
{
    const char *name = change->table->columns[column].def->name;
    const bl_effect *effect = change->effect;
    for (size_t i = 0; effect && i < effect->column_change_count; i++) {
        const bl_column_change *clause = &effect->column_changes[i];
        if (clause->from && clause->to && strcmp(clause->to, name) == 0)
            return strcmp(clause->from, name) != 0 ? clause->from : NULL;
    }
    return NULL;
}

bool bl_change_has_whole_row(const bl_change *change)
{
    const bl_table *table = change->table;
    for (size_t i = 0; change->unmasked_after && i < table->column_count; i++) {
        bl_value_type type = change->unmasked_after[table->columns[i].slot].type;
        if (!table->columns[i].rule.excluded &&
            (type == BL_VALUE_ABSENT || type == BL_VALUE_JSON_DIFF))
            return false;
    }
    return change->unmasked_after != NULL;
}

const char *bl_change_transaction_id(const bl_change *change, char room[BL_TRANSACTION_ID_SIZE])
{
    const bl_transaction *transaction = change->transaction;
    if (transaction->gtid[0] != '\0')
        return transaction->gtid;
    if (transaction->start == 0)
        return NULL;
    (void)snprintf(room, BL_TRANSACTION_ID_SIZE, BL_POSITION_FORMAT, change->cursor_file,
                   transaction->start);
    return room;
}
