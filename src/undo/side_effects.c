/* Notes on what foreign keys and triggers did without row events, or will do when the script runs.
 */
#include "schema/entries.h"
#include "schema/names.h"
#include "schema/programs.h"
#include "undo/internal.h"

#define LIST_DISTANT_CHILDREN                                                            \
    "SELECT DISTINCT table_schema, table_name FROM information_schema.key_column_usage " \
    "WHERE referenced_table_schema <> table_schema"

#define LIST_TRIGGERS                                                           \
    "SELECT trigger_name, event_manipulation FROM information_schema.triggers " \
    "WHERE event_object_schema = {'db'} AND event_object_table = {'table'}"

#define OWN_TRIGGER_PRIVILEGE \
    " WHERE privilege_type = 'TRIGGER' AND REPLACE(grantee, '\\'', '') = CURRENT_USER()"

#define FIND_TRIGGER_PRIVILEGE                                                            \
    "SELECT 1 FROM information_schema.user_privileges" OWN_TRIGGER_PRIVILEGE              \
    " UNION ALL SELECT 1 FROM information_schema.schema_privileges" OWN_TRIGGER_PRIVILEGE \
    " AND {'db'} LIKE table_schema"                                                       \
    " UNION ALL SELECT 1 FROM information_schema.table_privileges" OWN_TRIGGER_PRIVILEGE  \
    " AND table_schema = {'db'} AND table_name = {'table'}"

/* What the script runs to undo each bl_op. */
#define UNDOING_STATEMENTS "DELETE|UPDATE|INSERT"

typedef struct cascade_search {
    bl_undoer *undoer;
    const bl_schema *schema;
} cascade_search;

/* Only the databases with captured tables have been read. */
static bl_status read_distant_children(bl_server *server, bl_schema *schema, bl_error *err)
{
    bl_buffer names = {0};
    bl_result_row row;
    bl_status status = bl_server_query(server, LIST_DISTANT_CHILDREN, err);
    while (status == BL_OK &&
           (status = bl_connection_next_row(server->connection, 2, &row, err)) == BL_OK)
        bl_buffer_printf(&names, "%.*s%c%.*s%c", BL_SPAN_ARGS(row.cells[0]), 0,
                         BL_SPAN_ARGS(row.cells[1]), 0);
    status = status == BL_END ? bl_buffer_check(&names, err) : status;
    for (bl_span rest = bl_buffer_view(&names); status == BL_OK && rest.size > 0;) {
        const char *db = (const char *)bl_span_split(&rest, '\0').data;
        const char *table = (const char *)bl_span_split(&rest, '\0').data;
        if (!bl_schema_table(schema, db, table))
            status = bl_read_definition(server, schema, db, table, err);
    }
    bl_buffer_clear(&names);
    return status;
}

static bool updated_parent_column(const bl_undo_table *parent, const bl_foreign_key *key)
{
    for (size_t i = 0; i < parent->logged->column_count; i++) {
        bool is_referenced = key->parent_columns.count == 0 && parent->sql->columns[i].is_key;
        for (size_t at = 0; parent->names[i] && at < key->parent_columns.count; at++)
            is_referenced |= bl_name_equal(key->parent_columns.items[at], parent->names[i]);
        if (is_referenced && parent->columns[i].was_updated)
            return true;
    }
    return false;
}

/* ON UPDATE CASCADE needs no note: it runs again, and so takes itself back. */
static void note_foreign_key(bl_notes *notes, const bl_undo_table *parent, const char *db,
                             const char *child, const bl_foreign_key *key)
{
    const bl_table_name *name = &parent->name;
    const char *action = key->on_delete == BL_PARENT_CASCADES ? "CASCADE" : "SET NULL";
    if (key->on_delete != BL_PARENT_RESTRICTS && parent->may_have_cascaded[BL_OP_DELETE])
        bl_notes_add(notes, BL_NOTE_CASCADE,
                     "cannot restore what the deletes from %s.%s did to %s.%s: its foreign key has "
                     "ON DELETE %s, and cascades are not logged. Take those rows from a backup",
                     name->db, name->table, db, child, action);
    if (key->on_update == BL_PARENT_SETS_NULL && parent->may_have_cascaded[BL_OP_UPDATE] &&
        updated_parent_column(parent, key))
        bl_notes_add(
            notes, BL_NOTE_CASCADE,
            "cannot restore what the updates of %s.%s did to %s.%s: its foreign key has "
            "ON UPDATE SET NULL, and cascades are not logged. Take those rows from a backup",
            name->db, name->table, db, child);
    if (key->on_delete != BL_PARENT_RESTRICTS && parent->counts[BL_OP_INSERT] > 0)
        bl_notes_add(notes, BL_NOTE_CASCADE,
                     "the script deletes from %s.%s, which cascades to the rows of %s.%s that "
                     "refer to those, by ON DELETE %s",
                     name->db, name->table, db, child, action);
}

static bool refers_to(const bl_foreign_key *key, const bl_table_name *name)
{
    /* A dump may name no database. */
    return (key->parent_db[0] == '\0' || bl_name_equal(key->parent_db, name->db)) &&
           bl_name_equal(key->parent_table, name->table);
}

static bl_status note_child(void *user, const char *db, const char *table, bl_error *err)
{
    const cascade_search *search = user;
    const bl_undo_tables *tables = &search->undoer->tables;
    const bl_table_def *child = table ? bl_schema_table(search->schema, db, table) : NULL;
    (void)err;
    for (size_t at = 0; child && at < child->foreign_key_count; at++) {
        const bl_foreign_key *key = &child->foreign_keys[at];
        for (uint32_t i = 0; i < tables->count; i++) {
            const bl_undo_table *parent = tables->items[i];
            if (parent->sql && refers_to(key, &parent->name))
                note_foreign_key(&search->undoer->notes, parent, db[0] ? db : parent->name.db,
                                 table, key);
        }
    }
    return BL_OK;
}

static void note_trigger(bl_notes *notes, const bl_undo_table *table, bl_span name,
                         const char *certainty)
{
    bl_notes_add(notes, BL_NOTE_TRIGGER,
                 "the trigger %.*s on %s.%s %s fire when the script runs. Drop it for that time, "
                 "unless that is wanted",
                 BL_SPAN_ARGS(name), table->name.db, table->name.table, certainty);
}

/* BL_END if the account may not see the table's triggers. */
static bl_status note_server_triggers(bl_undoer *undoer, const bl_undo_table *table, bl_error *err)
{
    bl_server *server = undoer->server;
    bl_sql_names names = {.db = table->name.db, .table = table->name.table};
    bool upserts = undoer->context.config->on_conflict != BL_ON_CONFLICT_FAIL;
    bool sees_some = false;
    bl_result_row row;
    bl_status status = bl_server_query_pattern(server, LIST_TRIGGERS, &names, err);
    while (status == BL_OK &&
           (status = bl_connection_next_row(server->connection, 2, &row, err)) == BL_OK) {
        int op = bl_span_index_among(UNDOING_STATEMENTS, row.cells[1]);
        sees_some = true;
        if (op < 0 || table->counts[op] > 0)
            note_trigger(&undoer->notes, table, row.cells[0], "will");
        else if (upserts && op != BL_OP_INSERT)
            note_trigger(&undoer->notes, table, row.cells[0], "may");
    }
    if (status != BL_END || sees_some)
        return status == BL_END ? BL_OK : status;
    status = bl_server_query_pattern(server, FIND_TRIGGER_PRIVILEGE, &names, err);
    return status == BL_OK ? bl_connection_next_row(server->connection, 1, &row, err) : status;
}

static void note_logged_triggers(bl_undoer *undoer, const bl_undo_table *table)
{
    const bl_schema *schema = bl_capture_definitions(undoer->capture)->history.schema;
    for (const bl_program *program = schema->programs; program; program = program->next) {
        if (program->kind == BL_PROGRAM_TRIGGER &&
            bl_name_equal(program->table, table->name.table) &&
            (program->name.db[0] == '\0' || bl_name_equal(program->name.db, table->name.db)))
            note_trigger(&undoer->notes, table, bl_span_text(program->name.table), "may");
    }
    bl_notes_add(&undoer->notes, BL_NOTE_TRIGGER,
                 "any triggers on these tables will fire when the script runs. %s",
                 undoer->server ? "The account lacks the TRIGGER privilege to list them"
                                : "Binlog files do not list them");
}

bl_status bl_undo_note_side_effects(bl_undoer *undoer, bl_schema *schema, bl_error *err)
{
    /* A foreign key may have been dropped since, so look at the log's definitions too. */
    const bl_schema *schemas[] = {schema, bl_capture_definitions(undoer->capture)->history.schema};
    bl_status status = undoer->server ? read_distant_children(undoer->server, schema, err) : BL_OK;
    for (size_t i = 0; status == BL_OK && i < BL_COUNT(schemas); i++)
        status = bl_schema_each(schemas[i], note_child, &(cascade_search){undoer, schemas[i]}, err);
    for (uint32_t i = 0; status == BL_OK && i < undoer->tables.count; i++) {
        const bl_undo_table *table = undoer->tables.items[i];
        if (!table->sql)
            continue;
        status = undoer->server ? note_server_triggers(undoer, table, err) : BL_END;
        if (status == BL_END)
            note_logged_triggers(undoer, table);
        status = status == BL_END ? BL_OK : status;
    }
    return status;
}
