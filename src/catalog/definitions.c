#include "catalog/definitions.h"

#include <stdlib.h>

#include "catalog/server_programs.h"
#include "change/selection.h"
#include "schema/from_event.h"
#include "schema/programs.h"
#include "source/log_file.h"

enum {
    LARGEST_SCHEMA_FILE = 256 << 20,
    MIN_VERSION_LOGGING_CHARSETS = 80001
};

static bl_status record(bl_definitions *definitions, const bl_position *at, const char *db,
                        const char *table, bl_error *err)
{
    bl_server_position place = {definitions->server ? definitions->server->facts.identity : "", at};
    definitions->generation++;
    if (!definitions->keeps_history)
        return BL_OK;
    return bl_history_record(&definitions->history, place, db, table, err);
}

static bool has_definition(const bl_schema *schema, const char *db, const char *table)
{
    return table ? bl_schema_table(schema, db, table) != NULL
                 : bl_schema_db_charset(schema, db) != NULL;
}

/* Copies one definition, which must exist, from another schema and records it in the history. */
static bl_status copy_definition(bl_definitions *definitions, const bl_schema *from, const char *db,
                                 const char *table, const bl_position *at, bl_error *err)
{
    bl_schema *schema = definitions->history.schema;
    bl_status status = table ? bl_schema_put_table(schema, bl_schema_table(from, db, table), err)
                             : bl_schema_put_db(schema, db, bl_schema_db_charset(from, db), err);
    return status == BL_OK ? record(definitions, at, db, table, err) : status;
}

bl_status bl_definitions_read_current(bl_definitions *definitions, bl_error *err)
{
    bl_current_defs_free(definitions->current);
    definitions->current = NULL;
    return bl_current_defs_read(definitions->server, definitions->selection,
                                definitions->history.schema, &definitions->current, err);
}

/* Returns BL_END, with the reason in `err`, if the current definition is not valid at `from`. */
static bl_status try_current(bl_definitions *definitions, const char *db, const char *table,
                             const bl_search_start *from, bool *may_be_stale, bl_error *err)
{
    bl_current_defs *current = definitions->current;
    const bl_position *at = &from->at.position;
    bl_status status = bl_current_defs_search_ddl(current, from, err);
    if (status != BL_OK)
        return status;
    const bl_position *ddl = bl_current_defs_conflicting_ddl(current, db, table, at);
    *may_be_stale = !ddl || bl_position_compare(ddl, at) < 0;
    if (ddl)
        return bl_fail(
            err, BL_END,
            "the server's current definition cannot be used, since the DDL at " BL_POSITION_FORMAT
            " changed the table's schema later",
            BL_POSITION_ARGS(*ddl));
    if (has_definition(current->schema, db, table))
        return copy_definition(definitions, current->schema, db, table, at, err);
    const char *stale_reason = table ? bl_schema_stale_reason(current->schema, db, table) : NULL;
    if (stale_reason)
        return bl_fail(err, BL_END, "the server's definition cannot be parsed either (%s)",
                       stale_reason);
    return bl_fail(
        err, BL_END,
        "the table is not visible on the server: it was dropped, or the account lacks the "
        "SELECT privilege on it");
}

bl_status bl_definitions_fetch(bl_definitions *definitions, const char *db, const char *table,
                               const bl_search_start *from, bl_error *err)
{
    if (!definitions->server)
        return bl_fail(err, BL_END, "there is no server to fetch it from");
    bool may_be_stale = true;
    bl_status status = BL_END;
    if (definitions->current)
        status = try_current(definitions, db, table, from, &may_be_stale, err);
    if (status != BL_END || !may_be_stale)
        return status;
    status = bl_definitions_read_current(definitions, err);
    return status == BL_OK ? try_current(definitions, db, table, from, &may_be_stale, err) : status;
}

static bl_status fetch_db_charset(void *user, const char *db, const bl_charset **out, bl_error *err)
{
    bl_definitions *definitions = user;
    /* Ruling out later DDL can mean reading the whole backlog, so skip it when possible. */
    if (definitions->logs_charsets || !bl_selection_may_have_db(definitions->selection, db))
        return BL_OK;
    bl_status status = bl_definitions_fetch(definitions, db, NULL, &definitions->search_start, err);
    *out = bl_schema_db_charset(definitions->history.schema, db);
    return status == BL_END ? BL_OK : status;
}

bl_status bl_definitions_init(bl_definitions *definitions, bl_error *err)
{
    definitions->generation = 1;
    definitions->history.schema =
        bl_schema_new(definitions->selection->fold_names, fetch_db_charset, definitions);
    return definitions->history.schema ? BL_OK : bl_fail_memory(err);
}

void bl_definitions_clear(bl_definitions *definitions)
{
    bl_current_defs_free(definitions->current);
    bl_schema_free(definitions->history.schema);
    bl_history_clear(&definitions->history);
}

typedef struct copy_context {
    bl_definitions *definitions;
    const bl_schema *from;
    const bl_position *at;
} copy_context;

static bl_status copy_from_file(void *user, const char *db, const char *table, bl_error *err)
{
    const copy_context *work = user;
    const char *stale_reason = table ? bl_schema_stale_reason(work->from, db, table) : NULL;
    if (stale_reason)
        bl_log(work->definitions->context, BL_LOG_WARNING,
               "the schema file's definition of %s.%s cannot be parsed: %s", db, table,
               stale_reason);
    if (!has_definition(work->from, db, table))
        return BL_OK;
    return copy_definition(work->definitions, work->from, db, table, work->at, err);
}

/* The caller frees the schema, also after an error. */
static bl_status read_dump(const bl_definitions *definitions, const char *path, bl_schema **out,
                           bl_error *err)
{
    bl_buffer text = {0};
    *out = bl_schema_new(definitions->selection->fold_names, NULL, NULL);
    bl_status status =
        *out ? bl_whole_file_read(path, LARGEST_SCHEMA_FILE, &text, err) : bl_fail_memory(err);
    if (status == BL_OK && bl_schema_load_dump(*out, bl_buffer_view(&text), err) != BL_OK)
        status = bl_error_wrap(err, "%s", path);
    bl_buffer_clear(&text);
    return status;
}

bl_status bl_definitions_load_file(bl_definitions *definitions, const char *path,
                                   const bl_position *at, bl_error *err)
{
    bl_schema *loaded = NULL;
    bl_status status = read_dump(definitions, path, &loaded, err);
    if (status == BL_OK)
        status =
            bl_schema_each(loaded, copy_from_file, &(copy_context){definitions, loaded, at}, err);
    if (status == BL_OK && !bl_programs_add_all(definitions->history.schema, loaded))
        status = bl_fail_memory(err);
    bl_schema_free(loaded);
    return status;
}

/* Definitions from a dump without USE have no database name. */
static bl_status set_database(bl_table_def *def, const char *db, bl_error *err)
{
    char *name = strdup(db);
    if (!name)
        return bl_fail_memory(err);
    free(def->db);
    def->db = name;
    return BL_OK;
}

bl_status bl_definitions_load_table(bl_definitions *definitions, const char *path, const char *db,
                                    const char *table, const bl_position *at, bl_error *err)
{
    bl_schema *loaded = NULL;
    bl_status status = read_dump(definitions, path, &loaded, err);
    if (status == BL_OK && !has_definition(loaded, db, table))
        status = bl_fail(err, BL_USAGE, "%s does not define %s.%s", path, db, table);
    if (status == BL_OK)
        status = set_database(bl_schema_table(loaded, db, table), db, err);
    if (status == BL_OK)
        status = copy_definition(definitions, loaded, db, table, at, err);
    bl_schema_free(loaded);
    return status;
}

bl_status bl_definitions_reload(bl_definitions *definitions, const char *db, const char *table,
                                const bl_position *at, bl_error *err)
{
    bl_schema *fresh = bl_schema_new(definitions->selection->fold_names, NULL, NULL);
    bl_status status = fresh ? bl_read_definition(definitions->server, fresh, db, table, err)
                             : bl_fail_memory(err);
    if (status == BL_OK && has_definition(fresh, db, table))
        status = copy_definition(definitions, fresh, db, table, at, err);
    else if (status == BL_OK)
        bl_log(
            definitions->context, BL_LOG_WARNING,
            "cannot reload %s.%s: the server has no such table, or its definition cannot be parsed",
            db, table);
    bl_schema_free(fresh);
    return status;
}

static bl_status copy_if_unchanged(void *user, const char *db, const char *table, bl_error *err)
{
    const copy_context *work = user;
    bl_definitions *definitions = work->definitions;
    if (!has_definition(work->from, db, table) ||
        has_definition(definitions->history.schema, db, table) ||
        bl_current_defs_conflicting_ddl(definitions->current, db, table, work->at))
        return BL_OK;
    return copy_definition(definitions, work->from, db, table, work->at, err);
}

bl_status bl_definitions_catch_up(bl_definitions *definitions, const bl_position *at, bl_error *err)
{
    bl_current_defs *current = definitions->current;
    if (bl_position_compare(at, &current->after) < 0)
        return BL_OK;
    copy_context work = {definitions, current->schema, at};
    bl_status status = bl_schema_each(current->schema, copy_if_unchanged, &work, err);
    bl_current_defs_free(current);
    definitions->current = NULL;
    definitions->complete = true;
    return status;
}

/* MySQL logs CREATE … IF NOT EXISTS even when it did nothing. MariaDB does so for databases. */
static bool may_be_no_op(const bl_definitions *definitions, const bl_effect *effect, bool mariadb)
{
    if (!effect->if_absent || !definitions->server || (mariadb && effect->table))
        return false;
    return !definitions->complete || !bl_selection_may_have_db(definitions->selection, effect->db);
}

static bl_status record_effect(bl_definitions *definitions, const bl_effect *effect,
                               const bl_event *event, bl_error *err)
{
    bl_position at;
    bl_position_set(&at, event->file, event->start);
    if (may_be_no_op(definitions, effect, event->format.mariadb))
        bl_schema_forget(definitions->history.schema, effect->db, effect->table);
    if (effect->kind == BL_EFFECT_RENAME &&
        record(definitions, &at, effect->old_db, effect->old_table, err) != BL_OK)
        return bl_failure(err);
    return record(definitions, &at, effect->db, effect->table, err);
}

/* Statement-format DML is rare, so triggers, views and functions are fetched on first use. */
static bl_status apply_event(bl_definitions *definitions, const bl_event *event,
                             bool in_transaction, bl_outcome *outcome, bl_error *err)
{
    bl_schema *schema = definitions->history.schema;
    bl_status status = bl_schema_apply_event(schema, event, in_transaction, outcome, err);
    if (status != BL_OK || outcome->kind != BL_STATEMENT_DML || !definitions->server ||
        definitions->read_programs)
        return status;
    if ((status = bl_read_programs(definitions->server, schema, err)) != BL_OK)
        return status;
    definitions->read_programs = true;
    return bl_schema_apply_event(schema, event, in_transaction, outcome, err);
}

bl_status bl_definitions_apply_event(bl_definitions *definitions, const bl_event *event,
                                     bool in_transaction, bl_outcome *outcome, bl_error *err)
{
    bl_position_set(&definitions->search_start.at.position, event->file, event->end);
    definitions->search_start.at.resume_info = event->resume_info;
    definitions->logs_charsets = !event->format.mariadb &&
                                 event->format.server_version >= MIN_VERSION_LOGGING_CHARSETS &&
                                 !definitions->always_needed;
    bl_status status = apply_event(definitions, event, in_transaction, outcome, err);
    if (status == BL_OK && definitions->current)
        status = bl_current_defs_record_ddl(definitions->current, outcome, event, err);
    for (size_t i = 0; status == BL_OK && i < outcome->effect_count; i++) {
        if (outcome->effects[i].kind != BL_EFFECT_ROWS)
            status = record_effect(definitions, &outcome->effects[i], event, err);
    }
    return status;
}
