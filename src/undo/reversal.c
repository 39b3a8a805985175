#include "undo/reversal.h"

#include "format/sql_row.h"
#include "value/sql_text.h"

enum {
    MAX_INLINE_SIZE = 128 /* of a value in a row that uses variables */
};

static bool moves_key(const bl_reversal *reversal)
{
    const bl_sql_table *table = reversal->table->sql;
    for (size_t i = 0; reversal->current && reversal->restored && i < table->column_count; i++) {
        if (table->columns[i].is_key &&
            !bl_literal_equal(&reversal->current[i], &reversal->restored[i]))
            return true;
    }
    return false;
}

static bl_reversal_kind choose_kind(const bl_reversal *reversal, int on_conflict)
{
    if (!reversal->restored)
        return BL_REVERSAL_DELETE;
    if (on_conflict == BL_ON_CONFLICT_OVERWRITE && reversal->has_key)
        return BL_REVERSAL_UPSERT;
    if (reversal->current)
        return BL_REVERSAL_UPDATE;
    return on_conflict == BL_ON_CONFLICT_SKIP ? BL_REVERSAL_INSERT_IF_ABSENT : BL_REVERSAL_INSERT;
}

static bl_shortfall choose_shortfall(const bl_reversal *reversal, int on_conflict)
{
    if (on_conflict == BL_ON_CONFLICT_FAIL)
        return BL_SHORTFALL_FAILS;
    /* A row that is to be deleted and is not there is as it should be. */
    bool cannot_miss = reversal->has_key || reversal->kind == BL_REVERSAL_INSERT;
    return on_conflict == BL_ON_CONFLICT_OVERWRITE && cannot_miss ? BL_SHORTFALL_IS_FINE
                                                                  : BL_SHORTFALL_IS_COUNTED;
}

/* With a key, an update neither restores nor compares the columns that it did not change. */
static void drop_unneeded(bl_reversal *reversal, bool compares)
{
    static const bl_literal absent = {.kind = BL_LITERAL_ABSENT};
    const bl_sql_table *table = reversal->table->sql;
    for (size_t i = 0; i < table->column_count; i++) {
        if (table->columns[i].is_key)
            continue;
        bool stays =
            reversal->restored && bl_literal_equal(&reversal->current[i], &reversal->restored[i]);
        if (stays)
            reversal->restored[i] = absent;
        if (stays || !compares)
            reversal->current[i] = absent;
    }
}

bool bl_reversal_plan(bl_reversal *reversal, const bl_undo_table *table,
                      const bl_spooled_change *change, int on_conflict)
{
    const bl_sql_table *sql = table->sql;
    if (!sql ||
        (change->op == BL_OP_UPDATE && !bl_sql_sets_any(sql, change->after, change->before)))
        return false;
    *reversal = (bl_reversal){.table = table, .current = change->after, .restored = change->before};
    bool finds_by_key = bl_sql_has_key(sql, change->after ? change->after : change->before);
    reversal->has_key = finds_by_key && !moves_key(reversal);
    reversal->kind = choose_kind(reversal, on_conflict);
    reversal->shortfall = choose_shortfall(reversal, on_conflict);
    bool inserts = bl_reversal_inserts(reversal->kind);
    if (finds_by_key && !inserts)
        drop_unneeded(reversal, on_conflict != BL_ON_CONFLICT_OVERWRITE);
    reversal->settings.skips_foreign_keys = change->skips_foreign_keys;
    reversal->settings.is_lenient =
        change->before && bl_sql_needs_lenient(sql, inserts ? NULL : change->after, change->before);
    return true;
}

uint64_t bl_reversal_size(const bl_reversal *reversal)
{
    uint64_t size = 0;
    for (size_t i = 0; i < reversal->table->sql->column_count; i++) {
        size += reversal->current ? reversal->current[i].bytes.size : 0;
        size += reversal->restored ? reversal->restored[i].bytes.size : 0;
    }
    return size;
}

/* A key stays a literal, which takes on the column's collation. */
static bl_status use_variable(const bl_sql_column *column, bl_literal *literal, uint32_t number,
                              bl_script *script, bl_error *err)
{
    if (!column->is_written || column->is_key || literal->bytes.size <= MAX_INLINE_SIZE ||
        (literal->kind == BL_LITERAL_JSON && !bl_sql_json_is_plain(literal->bytes)))
        return BL_OK;
    literal->variable = number;
    return bl_script_set_variable(script, number, literal->bytes, err);
}

bl_status bl_reversal_use_variables(bl_reversal *reversal, bl_script *script, bl_error *err)
{
    const bl_sql_table *table = reversal->table->sql;
    bool compares = !bl_reversal_inserts(reversal->kind);
    bl_status status = BL_OK;
    for (uint32_t i = 0; status == BL_OK && i < table->column_count; i++) {
        const bl_sql_column *column = &table->columns[i];
        if (reversal->restored &&
            bl_sql_sets(table, compares ? reversal->current : NULL, reversal->restored, i))
            status = use_variable(column, &reversal->restored[i], 2 * i + 1, script, err);
        if (status == BL_OK && compares)
            status = use_variable(column, &reversal->current[i], 2 * i + 2, script, err);
    }
    return status;
}

void bl_reversal_write_ending(const bl_reversal *reversal, bl_buffer *sql)
{
    const bl_sql_table *table = reversal->table->sql;
    if (reversal->kind == BL_REVERSAL_UPSERT)
        bl_sql_write_upsert(sql, table, reversal->current, reversal->restored);
    if (reversal->kind == BL_REVERSAL_INSERT_IF_ABSENT)
        bl_sql_write_if_absent(sql, table);
}

void bl_reversal_write(const bl_reversal *reversal, bl_buffer *sql)
{
    const bl_sql_table *table = reversal->table->sql;
    if (reversal->kind == BL_REVERSAL_UPDATE)
        bl_sql_write_update(sql, table, reversal->current, reversal->restored);
    else
        bl_sql_write_delete(sql, table);
    bl_buffer_text(sql, " WHERE ");
    bl_sql_write_match(sql, table, reversal->current);
    if (!bl_sql_has_key(table, reversal->current))
        bl_buffer_text(sql, " LIMIT 1");
}
