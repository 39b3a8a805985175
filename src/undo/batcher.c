#include "undo/batcher.h"

#include <stdlib.h>

#include "format/sql_row.h"
#include "format/writer.h"
#include "schema/names.h"

enum {
    CLAUSE_OVERHEAD = 32 /* the keywords around one row's key, in one CASE */
};

static void free_cases(bl_batcher *batcher)
{
    for (size_t i = 0; i < batcher->case_count; i++)
        bl_buffer_clear(&batcher->cases[i]);
    free(batcher->cases);
    batcher->case_count = 0;
}

void bl_batcher_clear(bl_batcher *batcher)
{
    bl_buffer *buffers[] = {&batcher->piece,  &batcher->key,   &batcher->kinds, &batcher->sql,
                            &batcher->ending, &batcher->where, &batcher->order};
    for (size_t i = 0; i < BL_COUNT(buffers); i++)
        bl_buffer_clear(buffers[i]);
    free_cases(batcher);
}

static void move_text(bl_buffer *sql, bl_buffer *part)
{
    bl_buffer_span(sql, bl_buffer_view(part));
    sql->failed |= part->failed;
    bl_buffer_reset(part);
}

/* The server checks unique and foreign keys row by row, and would go in the order of an index. */
static bool depends_on_order(const bl_batcher *batcher)
{
    const bl_undo_table *table = batcher->first.table;
    const bl_table_def *def = bl_undo_table_def(table);
    for (size_t i = 0; i < def->foreign_key_count; i++) {
        if (bl_name_equal(def->foreign_keys[i].parent_table, def->name))
            return true;
    }
    for (size_t i = 0; batcher->first.kind == BL_REVERSAL_UPDATE && i < def->key_count; i++) {
        if (def->keys[i].unique && &def->keys[i] != bl_table_def_row_key(def))
            return true;
    }
    return !bl_undo_table_is_known(table);
}

static void write_assignments(bl_batcher *batcher, bl_buffer *sql)
{
    const bl_sql_table *table = batcher->first.table->sql;
    const char *before = " SET\n";
    bl_buffer_printf(sql, "UPDATE %.*s", BL_SPAN_ARGS(table->name));
    for (size_t i = 0; i < table->column_count; i++) {
        if (batcher->kinds.data[i] == BL_LITERAL_ABSENT)
            continue;
        bl_buffer_printf(sql, "%s%.*s = CASE", before, BL_SPAN_ARGS(table->columns[i].name));
        move_text(sql, &batcher->cases[i]);
        bl_buffer_text(sql, " END");
        before = ",\n";
    }
    move_text(sql, &batcher->ending);
}

static void write_matched_rows(bl_batcher *batcher, bl_buffer *sql)
{
    bl_buffer_reset(sql);
    if (batcher->first.kind == BL_REVERSAL_UPDATE)
        write_assignments(batcher, sql);
    else
        bl_sql_write_delete(sql, batcher->first.table->sql);
    move_text(sql, &batcher->where);
    if (!depends_on_order(batcher))
        return;
    bl_buffer_text(sql, "\nORDER BY CASE");
    move_text(sql, &batcher->order);
    bl_buffer_text(sql, " END");
}

bl_status bl_batcher_flush(bl_batcher *batcher, bl_error *err)
{
    const bl_reversal *first = &batcher->first;
    if (batcher->rows == 0)
        return BL_OK;
    if (bl_reversal_inserts(first->kind))
        move_text(&batcher->sql, &batcher->ending);
    else if (batcher->rows > 1)
        write_matched_rows(batcher, &batcher->sql);
    bl_script_statement statement = {.sql = bl_buffer_view(&batcher->sql),
                                     .table = first->table,
                                     .settings = first->settings,
                                     .rows = batcher->rows,
                                     .shortfall = first->shortfall};
    batcher->rows = 0;
    return batcher->sql.failed ? bl_fail_memory(err)
                               : bl_script_add(batcher->script, &statement, err);
}

static uint8_t set_kind(const bl_reversal *reversal, size_t column)
{
    bool is_set = reversal->restored &&
                  bl_sql_sets(reversal->table->sql, reversal->current, reversal->restored, column);
    return (uint8_t)(is_set ? reversal->restored[column].kind : BL_LITERAL_ABSENT);
}

/* CASE converts its results to one type, so they must all be of one kind, or NULL. */
static bool sets_alike(const bl_batcher *batcher, const bl_reversal *reversal)
{
    for (size_t i = 0; i < batcher->kinds.size; i++) {
        uint8_t earlier = batcher->kinds.data[i];
        uint8_t kind = set_kind(reversal, i);
        if ((earlier == BL_LITERAL_ABSENT) != (kind == BL_LITERAL_ABSENT))
            return false;
        if (reversal->kind == BL_REVERSAL_UPDATE && earlier > BL_LITERAL_NULL &&
            kind > BL_LITERAL_NULL && (kind != earlier || kind == BL_LITERAL_LABEL_NUMBER))
            return false;
    }
    return true;
}

/* One statement changes a row only once. */
static bool can_match_too(const bl_batcher *batcher, const bl_reversal *reversal)
{
    uint64_t hash = bl_hash(bl_buffer_view(&batcher->key));
    if (!reversal->has_key || !batcher->first.has_key || batcher->rows == BL_MAX_MATCHED_ROWS)
        return false;
    for (size_t i = 0; i < batcher->rows; i++) {
        if (batcher->key_hashes[i] == hash)
            return false;
    }
    return true;
}

static size_t added_size(const bl_batcher *batcher, const bl_reversal *reversal)
{
    size_t size = batcher->piece.size + strlen(",\n");
    if (bl_reversal_inserts(reversal->kind))
        return size;
    size_t cases = 1;
    for (size_t i = 0; i < reversal->table->sql->column_count; i++)
        cases += set_kind(reversal, i) != BL_LITERAL_ABSENT;
    return size + cases * (batcher->key.size + CLAUSE_OVERHEAD);
}

static bool can_join(const bl_batcher *batcher, const bl_reversal *reversal)
{
    const bl_reversal *first = &batcher->first;
    return first->table == reversal->table && first->kind == reversal->kind &&
           first->settings.is_lenient == reversal->settings.is_lenient &&
           first->settings.skips_foreign_keys == reversal->settings.skips_foreign_keys &&
           batcher->size + added_size(batcher, reversal) <= batcher->script->limit &&
           sets_alike(batcher, reversal) &&
           (bl_reversal_inserts(reversal->kind) || can_match_too(batcher, reversal));
}

static bool reset_cases(bl_batcher *batcher, size_t count)
{
    if (count > batcher->case_count) {
        free_cases(batcher);
        batcher->cases = calloc(count, sizeof *batcher->cases);
        batcher->case_count = batcher->cases ? count : 0;
    }
    for (size_t i = 0; i < count && batcher->cases; i++)
        bl_buffer_reset(&batcher->cases[i]);
    return batcher->case_count >= count;
}

static bl_status start_statement(bl_batcher *batcher, const bl_reversal *reversal, bl_error *err)
{
    const bl_sql_table *table = reversal->table->sql;
    bl_buffer *parts[] = {&batcher->kinds, &batcher->sql, &batcher->ending, &batcher->where,
                          &batcher->order};
    for (size_t i = 0; i < BL_COUNT(parts); i++)
        bl_buffer_reset(parts[i]);
    batcher->first = *reversal;
    for (size_t i = 0; i < table->column_count; i++)
        bl_buffer_byte(&batcher->kinds, set_kind(reversal, i));
    if (bl_reversal_inserts(reversal->kind)) {
        bl_sql_write_insert(&batcher->sql, table, reversal->restored);
        bl_reversal_write_ending(reversal, &batcher->ending);
    } else {
        bl_buffer_span(&batcher->sql, bl_buffer_view(&batcher->piece));
    }
    if (reversal->kind == BL_REVERSAL_UPDATE)
        bl_sql_write_kept(&batcher->ending, table, reversal->current, reversal->restored);
    batcher->size = batcher->sql.size + batcher->ending.size;
    return !batcher->kinds.failed && reset_cases(batcher, table->column_count)
               ? BL_OK
               : bl_fail_memory(err);
}

static void write_when(bl_buffer *sql, const bl_buffer *key)
{
    bl_buffer_text(sql, " WHEN ");
    bl_buffer_span(sql, bl_buffer_view(key));
    bl_buffer_text(sql, " THEN ");
}

static void add_matched_row(bl_batcher *batcher, const bl_reversal *reversal)
{
    const bl_sql_table *table = reversal->table->sql;
    batcher->key_hashes[batcher->rows] = bl_hash(bl_buffer_view(&batcher->key));
    for (size_t i = 0; i < table->column_count; i++) {
        uint8_t kind = set_kind(reversal, i);
        if (kind == BL_LITERAL_ABSENT)
            continue;
        batcher->kinds.data[i] = kind == BL_LITERAL_NULL ? batcher->kinds.data[i] : kind;
        write_when(&batcher->cases[i], &batcher->key);
        bl_sql_write_literal(&batcher->cases[i], &table->columns[i], &reversal->restored[i]);
    }
    bl_buffer_text(&batcher->where, batcher->rows == 0 ? "\nWHERE (" : "\nOR (");
    bl_sql_write_match(&batcher->where, table, reversal->current);
    bl_buffer_byte(&batcher->where, ')');
    write_when(&batcher->order, &batcher->key);
    bl_write_number(&batcher->order, batcher->rows);
}

static bl_status add_piece(bl_batcher *batcher, const bl_reversal *reversal, bl_error *err)
{
    bl_status status = BL_OK;
    if (batcher->piece.failed || batcher->key.failed)
        return bl_fail_memory(err);
    if (batcher->rows > 0 && !can_join(batcher, reversal))
        status = bl_batcher_flush(batcher, err);
    if (status == BL_OK && batcher->rows == 0)
        status = start_statement(batcher, reversal, err);
    if (status != BL_OK)
        return status;
    if (bl_reversal_inserts(reversal->kind)) {
        if (batcher->rows > 0)
            bl_buffer_byte(&batcher->sql, ',');
        bl_buffer_byte(&batcher->sql, '\n');
        bl_buffer_span(&batcher->sql, bl_buffer_view(&batcher->piece));
    } else if (reversal->has_key) {
        add_matched_row(batcher, reversal);
    }
    batcher->size += added_size(batcher, reversal);
    batcher->rows++;
    return BL_OK;
}

static void write_piece(bl_batcher *batcher, const bl_reversal *reversal)
{
    const bl_sql_table *table = reversal->table->sql;
    bl_buffer_reset(&batcher->piece);
    if (bl_reversal_inserts(reversal->kind)) {
        bl_sql_write_values(&batcher->piece, table, reversal->restored);
        return;
    }
    bl_reversal_write(reversal, &batcher->piece);
    bl_buffer_reset(&batcher->key);
    if (reversal->has_key)
        bl_sql_write_key(&batcher->key, table, reversal->current);
}

/* It gets a statement of its own, since the next row may need the same variables. */
static bl_status add_large(bl_batcher *batcher, bl_reversal *reversal, bl_error *err)
{
    bl_status status = bl_batcher_flush(batcher, err);
    if (status == BL_OK)
        status = bl_reversal_use_variables(reversal, batcher->script, err);
    if (status != BL_OK)
        return status;
    write_piece(batcher, reversal);
    status = add_piece(batcher, reversal, err);
    return status == BL_OK ? bl_batcher_flush(batcher, err) : status;
}

bl_status bl_batcher_add(bl_batcher *batcher, bl_reversal *reversal, bl_error *err)
{
    size_t limit = batcher->script->limit;
    if (bl_reversal_size(reversal) > limit)
        return add_large(batcher, reversal, err);
    write_piece(batcher, reversal);
    return batcher->piece.size > limit - limit / 8 ? add_large(batcher, reversal, err)
                                                   : add_piece(batcher, reversal, err);
}
