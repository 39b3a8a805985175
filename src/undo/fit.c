/* Fits the logged tables to today's: on a server its own, and from files those at their end. */
#include "schema/rewrites.h"
#include "undo/internal.h"

#define TABLE_FORMAT "%s.%s"
#define TABLE_ARGS(table) (table)->name.db, (table)->name.table

static bl_status follow_later_ddl(void *tables, bl_outcome *outcome, const bl_event *event,
                                  bl_error *err)
{
    (void)event;
    return bl_undo_tables_follow(tables, outcome, err);
}

static bl_status read_today(bl_undoer *undoer, bl_current_defs **today, bl_error *err)
{
    const bl_selection *selection = bl_capture_definitions(undoer->capture)->selection;
    bl_search_start from = bl_capture_search_start(undoer->capture);
    bl_ddl_observer observer = {.seen = follow_later_ddl, .user = &undoer->tables};
    bl_schema *none = bl_schema_new(selection->fold_names, NULL, NULL);
    bl_status status = none ? bl_current_defs_read(undoer->server, selection, none, today, err)
                            : bl_fail_memory(err);
    bl_schema_free(none);
    return status == BL_OK ? bl_search_ddl(undoer->server, &from, &(*today)->after, observer, err)
                           : status;
}

static bool keeps_label_numbers(const bl_sql_column *column)
{
    const bl_column_def *old = column->logged;
    bool keeps = column->def->type == old->type && column->def->label_count >= old->label_count;
    for (size_t i = 0; keeps && i < old->label_count; i++) {
        const bl_label *label = &column->def->labels[i];
        keeps =
            label->unsure || bl_span_equal(bl_span_of(label->text, label->size),
                                           bl_span_of(old->labels[i].text, old->labels[i].size));
    }
    return keeps;
}

/* A narrower column fails the script if a value does not fit, so it needs no note. */
static const char *find_conversion(const bl_sql_column *column)
{
    const bl_column_def *old = column->logged;
    if (old->type == column->def->type && old->type >= BL_SQL_CHAR &&
        bl_column_is_binary(old) == bl_column_is_binary(column->def))
        return NULL;
    bl_column_def today = *column->def;
    today.nullable = true;
    today.auto_increment = false;
    return bl_column_rewrite(old, &today, &(bl_conversion){0});
}

static bl_status check_column(bl_notes *notes, const bl_undo_table *table, size_t index,
                              bl_error *err)
{
    const bl_sql_column *column = &table->sql->columns[index];
    const char *name = column->logged->name;
    bool is_restored = table->counts[BL_OP_DELETE] > 0 || table->columns[index].was_updated;
    if (!column->def && is_restored && !column->logged->generated)
        bl_notes_add(notes, BL_NOTE_TABLE,
                     TABLE_FORMAT " no longer has the column %s, whose values are left out",
                     TABLE_ARGS(table), name);
    if (!column->def || !column->is_written || column->def == column->logged)
        return BL_OK;
    if (table->columns[index].has_label_numbers && !keeps_label_numbers(column))
        return bl_fail(err, BL_BLOCKED,
                       "the labels of " TABLE_FORMAT ".%s have changed, and some of its values are "
                       "known only by their number, as an empty or repeated label is. Give the "
                       "column its old labels again, or --exclude the table",
                       TABLE_ARGS(table), name);
    if (is_restored && find_conversion(column))
        bl_notes_add(notes, BL_NOTE_TABLE,
                     "later DDL redefines " TABLE_FORMAT ".%s, which %s. The server converts the "
                     "restored values, with times in UTC",
                     TABLE_ARGS(table), name, find_conversion(column));
    return BL_OK;
}

static void note_limits(const bl_undoer *undoer, bl_notes *notes, const bl_undo_table *table)
{
    if (table->has_lost_name)
        bl_notes_add(notes, BL_NOTE_TABLE,
                     "the changes to " TABLE_FORMAT " are undone in " TABLE_FORMAT
                     ", which is its name now. Another table has had its old name since",
                     table->logged->db, table->logged->name, TABLE_ARGS(table));
    if (table->was_emptied)
        bl_notes_add(notes, BL_NOTE_TABLE,
                     TABLE_FORMAT " was emptied by a later TRUNCATE, so earlier inserts and "
                                  "updates find no rows",
                     TABLE_ARGS(table));
    if (!bl_undo_table_rolls_back(table))
        bl_notes_add(notes, BL_NOTE_TABLE,
                     TABLE_FORMAT " uses %s, which cannot roll back: if the script fails or is cut "
                                  "short, what it did to this table stays",
                     TABLE_ARGS(table), bl_undo_table_def(table)->engine);
    if (!table->sql->has_key && table->counts[BL_OP_DELETE] > 0)
        bl_notes_add(notes, BL_NOTE_TABLE,
                     TABLE_FORMAT " has no key, so its deleted rows are inserted even if they are "
                                  "back already. Run the script only once",
                     TABLE_ARGS(table));
    if (!bl_undo_table_is_known(table))
        bl_notes_add(notes, BL_NOTE_TABLE,
                     "the generated columns and foreign keys of " TABLE_FORMAT " are not known. %s",
                     TABLE_ARGS(table),
                     undoer->server ? "Grant SELECT on it" : "Give its definition with --schema");
}

static bool is_left_out(bl_notes *notes, const bl_undo_table *table)
{
    if (table->is_dropped)
        bl_notes_add(notes, BL_NOTE_TABLE,
                     TABLE_FORMAT " was dropped later, so its changes are left out. To get them, "
                                  "run undo on the binlog files, with an --until before the DROP",
                     TABLE_ARGS(table));
    else if (bl_table_def_is_sequence(table->logged->def))
        bl_notes_add(notes, BL_NOTE_TABLE, "the sequence " TABLE_FORMAT " is not turned back",
                     TABLE_ARGS(table));
    return table->is_dropped || bl_table_def_is_sequence(table->logged->def);
}

/* A table may have moved to a database that is not captured. */
static bl_status find_definition(bl_undoer *undoer, bl_schema *schema, bl_undo_table *table,
                                 bl_error *err)
{
    if (undoer->server && !bl_schema_table(schema, TABLE_ARGS(table)) &&
        bl_read_definition(undoer->server, schema, TABLE_ARGS(table), err) != BL_OK)
        return bl_failure(err);
    bl_table_def *def = bl_schema_table(schema, TABLE_ARGS(table));
    table->def = def && !def->partial ? bl_table_def_retain(def) : NULL;
    if (undoer->server && !table->def)
        bl_notes_add(&undoer->notes, BL_NOTE_TABLE,
                     "today's definition of " TABLE_FORMAT " cannot be read: the table is gone, or "
                     "the account lacks SELECT on it. The script fits it as the log shows it",
                     TABLE_ARGS(table));
    return BL_OK;
}

static bl_status fit_table(bl_undoer *undoer, bl_schema *schema, bl_undo_table *table,
                           bl_error *err)
{
    if (is_left_out(&undoer->notes, table))
        return BL_OK;
    bl_status status = find_definition(undoer, schema, table, err);
    bl_later_table later = {TABLE_ARGS(table), table->names, table->def};
    if (status == BL_OK && !(table->sql = bl_sql_table_new(table->logged, &later)))
        return bl_fail_memory(err);
    for (size_t i = 0; status == BL_OK && i < table->logged->column_count; i++)
        status = check_column(&undoer->notes, table, i, err);
    if (status == BL_OK)
        note_limits(undoer, &undoer->notes, table);
    return status;
}

bl_status bl_undo_fit_tables(bl_undoer *undoer, bl_error *err)
{
    bl_current_defs *today = NULL;
    if (undoer->tables.count == 0)
        return BL_OK;
    bl_status status = undoer->server ? read_today(undoer, &today, err) : BL_OK;
    bl_schema *schema =
        today ? today->schema : bl_capture_definitions(undoer->capture)->history.schema;
    for (uint32_t i = 0; status == BL_OK && i < undoer->tables.count; i++)
        status = fit_table(undoer, schema, undoer->tables.items[i], err);
    if (status == BL_OK)
        status = bl_undo_note_side_effects(undoer, schema, err);
    bl_current_defs_free(today);
    return status;
}
