#include "undo/batcher.h"

#include <stdlib.h>

#include "format/sql_row.h"
#include "format/writer.h"
#include "schema/names.h"

enum {
    CLAUSE_OVERHEAD = 32 /* the keywords around one row's key, in one CASE */
};

static void free_assignments(bl_batcher *batcher)
{
    for (size_t i = 0; i < batcher->assignment_room; i++)
        bl_buffer_clear(&batcher->assignments[i].cases);
    free(batcher->assignments);
    batcher->assignment_room = 0;
}

void bl_batcher_clear(bl_batcher *batcher)
{
    bl_buffer *buffers[] = {&batcher->piece,  &batcher->key,   &batcher->sql,
                            &batcher->ending, &batcher->where, &batcher->order};
    for (size_t i = 0; i < BL_COUNT(buffers); i++)
        bl_buffer_clear(buffers[i]);
    free_assignments(batcher);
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
        const bl_sql_column *column = &table->columns[i];
        bl_assignment *assignment = &batcher->assignments[i];
        if (assignment->rows == 0 && !column->may_auto_update)
            continue;
        bl_buffer_printf(sql, "%s%.*s = ", before, BL_SPAN_ARGS(column->name));
        before = ",\n";
        if (assignment->rows == 0) {
            bl_buffer_span(sql, bl_buffer_view(&column->name));
            continue;
        }
        bl_buffer_text(sql, "CASE");
        move_text(sql, &assignment->cases);
        if (assignment->rows < batcher->rows)
            bl_buffer_printf(sql, " ELSE %.*s", BL_SPAN_ARGS(column->name));
        bl_buffer_text(sql, " END");
    }
    bl_buffer_span(sql, bl_buffer_view(&table->kept));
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

static bl_literal_kind set_kind(const bl_reversal *reversal, size_t column)
{
    bool is_set = reversal->restored &&
                  bl_sql_sets(reversal->table->sql, reversal->current, reversal->restored, column);
    return is_set ? reversal->restored[column].kind : BL_LITERAL_ABSENT;
}

/* Whether the column's own value stays the same in a CASE that also has literals of this kind. */
static bool survives_case(const bl_undo_table *table, size_t index, bl_literal_kind kind)
{
    const bl_sql_column *column = &table->sql->columns[index];
    bl_sql_type type = column->def->type;
    if (type != column->logged->type || kind == BL_LITERAL_STORED_TEXT)
        return false;
    if (type == BL_SQL_ENUM || type == BL_SQL_SET)
        return kind == BL_LITERAL_TEXT && !table->columns[index].has_label_numbers;
    if (type == BL_SQL_FLOAT || type == BL_SQL_DOUBLE)
        return column->def->scale < 0;
    return type != BL_SQL_BIT && type != BL_SQL_YEAR && type <= BL_SQL_JSON;
}

/* CASE converts its results to one type, so they must all be of one kind, or NULL. */
static bool can_assign_too(const bl_batcher *batcher, const bl_reversal *reversal, size_t column)
{
    const bl_assignment *earlier = &batcher->assignments[column];
    bl_literal_kind kind = set_kind(reversal, column);
    if (reversal->kind != BL_REVERSAL_UPDATE)
        return (earlier->kind == BL_LITERAL_ABSENT) == (kind == BL_LITERAL_ABSENT);
    if (earlier->kind > BL_LITERAL_NULL && kind > BL_LITERAL_NULL &&
        (kind != earlier->kind || kind == BL_LITERAL_LABEL_NUMBER))
        return false;
    uint64_t rows = earlier->rows + (kind != BL_LITERAL_ABSENT);
    return rows == 0 || rows > batcher->rows ||
           survives_case(reversal->table, column, kind > earlier->kind ? kind : earlier->kind);
}

static bool sets_alike(const bl_batcher *batcher, const bl_reversal *reversal)
{
    for (size_t i = 0; i < reversal->table->sql->column_count; i++) {
        if (!can_assign_too(batcher, reversal, i))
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

static bl_status start_assignments(bl_batcher *batcher, const bl_reversal *reversal, bl_error *err)
{
    size_t count = reversal->table->sql->column_count;
    if (count > batcher->assignment_room) {
        free_assignments(batcher);
        batcher->assignments = calloc(count, sizeof *batcher->assignments);
        if (!batcher->assignments)
            return bl_fail_memory(err);
        batcher->assignment_room = count;
    }
    for (size_t i = 0; i < count; i++) {
        batcher->assignments[i].kind = set_kind(reversal, i);
        batcher->assignments[i].rows = 0;
        bl_buffer_reset(&batcher->assignments[i].cases);
    }
    return BL_OK;
}

static bl_status start_statement(bl_batcher *batcher, const bl_reversal *reversal, bl_error *err)
{
    bl_buffer *parts[] = {&batcher->sql, &batcher->ending, &batcher->where, &batcher->order};
    for (size_t i = 0; i < BL_COUNT(parts); i++)
        bl_buffer_reset(parts[i]);
    batcher->first = *reversal;
    if (bl_reversal_inserts(reversal->kind)) {
        bl_sql_write_insert(&batcher->sql, reversal->table->sql, reversal->restored);
        bl_reversal_write_ending(reversal, &batcher->ending);
    } else {
        bl_buffer_span(&batcher->sql, bl_buffer_view(&batcher->piece));
    }
    batcher->size = batcher->sql.size + batcher->ending.size;
    return start_assignments(batcher, reversal, err);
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
        bl_assignment *assignment = &batcher->assignments[i];
        bl_literal_kind kind = set_kind(reversal, i);
        if (kind == BL_LITERAL_ABSENT)
            continue;
        assignment->kind = kind > assignment->kind ? kind : assignment->kind;
        assignment->rows++;
        write_when(&assignment->cases, &batcher->key);
        bl_sql_write_literal(&assignment->cases, &table->columns[i], &reversal->restored[i]);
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
