#include "change/change.h"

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

typedef void apply_fn(const bl_column_rule *rule, bl_value *value);

static void apply_rules(const bl_table *table, apply_fn *apply, bl_value *row)
{
    for (size_t i = 0; row && i < table->column_count; i++)
        apply(&table->columns[i].rule, &row[table->columns[i].slot]);
}

static const bl_value *masked_copy(const bl_table *table, const bl_value *row, bl_value *copy)
{
    if (!row)
        return NULL;
    memcpy(copy, row, table->slot_count * sizeof *row);
    apply_rules(table, bl_column_rule_apply_patterns, copy);
    return copy;
}

bl_status bl_change_reserve_rows(const bl_table *table, bl_buffer *room, bl_error *err)
{
    if (table->has_patterns)
        bl_buffer_reserve(room, 2 * table->slot_count * sizeof(bl_value));
    return bl_buffer_check(room, err);
}

bool bl_change_apply_rules(bl_change *change, bl_value *before, bl_value *after, bl_buffer *room)
{
    const bl_table *table = change->table;
    if (table->has_history && !drop_history(table->row_end_slot, &change->op, &before, &after))
        return false;
    if (table->has_globs) {
        apply_rules(table, bl_column_rule_apply_globs, before);
        apply_rules(table, bl_column_rule_apply_globs, after);
    }
    change->before = change->unmasked_before = before;
    change->after = change->unmasked_after = after;
    if (table->has_patterns) {
        bl_value *copies = (bl_value *)room->data;
        change->before = masked_copy(table, before, copies);
        change->after = masked_copy(table, after, copies + table->slot_count);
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
