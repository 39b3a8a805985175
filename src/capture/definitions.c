#include "capture/definitions.h"

#include <stdlib.h>

#include "capture/filter.h"
#include "capture/follow.h"
#include "capture/programs.h"
#include "schema/programs.h"
#include "source/log_file.h"

enum {
    LARGEST_SCHEMA_FILE = 256 << 20,
    FIRST_LOGGING_CHARSETS = 80001
};

static bl_status record(bl_definitions *definitions, const bl_position *at, const char *db,
                        const char *table, bl_error *err)
{
    bl_log_place place = {definitions->server ? definitions->server->facts.identity : "", at};
    definitions->generation++;
    if (!definitions->keeps_history)
        return BL_OK;
    return bl_history_record(&definitions->history, place, db, table, err);
}

static bool folds_names(const bl_definitions *definitions)
{
    const bl_server *server = definitions->server;
    return server ? server->facts.fold_names : definitions->context->config->lower_case_names;
}

static bool holds(const bl_schema *schema, const char *db, const char *table)
{
    return table ? bl_schema_table(schema, db, table) != NULL
                 : bl_schema_db_charset(schema, db) != NULL;
}

/* Copies one definition from another schema, which holds it. */
static bl_status adopt(bl_definitions *definitions, const bl_schema *from, const char *db,
                       const char *table, const bl_position *at, bl_error *err)
{
    bl_schema *schema = definitions->history.schema;
    bl_status status = table ? bl_schema_put_table(schema, bl_schema_table(from, db, table), err)
                             : bl_schema_put_db(schema, db, bl_schema_db_charset(from, db), err);
    return status == BL_OK ? record(definitions, at, db, table, err) : status;
}

bl_status bl_definitions_read_today(bl_definitions *definitions, bl_error *err)
{
    bl_today_free(definitions->today);
    definitions->today = NULL;
    return bl_today_read(definitions->server, definitions->history.schema, &definitions->today,
                         err);
}

/* BL_END, with the reason, when what was read cannot serve. */
static bl_status try_today(bl_definitions *definitions, const char *db, const char *table,
                           const bl_search_start *from, bool *may_be_stale, bl_error *err)
{
    bl_today *today = definitions->today;
    const bl_position *at = &from->at.position;
    bl_status status = bl_today_search(today, from, err);
    if (status != BL_OK)
        return status;
    const bl_position *ddl = bl_today_obstacle(today, db, table, at);
    *may_be_stale = !ddl || bl_position_compare(ddl, at) < 0;
    if (ddl)
        return bl_fail(err, BL_END,
                       "today's definition cannot serve, since the DDL at " BL_POSITION_FORMAT
                       " changed the table's schema later",
                       BL_POSITION_ARGS(*ddl));
    if (holds(today->schema, db, table))
        return adopt(definitions, today->schema, db, table, at, err);
    const char *doubt = table ? bl_schema_doubt(today->schema, db, table) : NULL;
    if (doubt)
        return bl_fail(err, BL_END, "the server's definition is not understood either (%s)", doubt);
    return bl_fail(err, BL_END,
                   "the server shows us no such table: it was dropped, or the account lacks the "
                   "SELECT privilege on it");
}

bl_status bl_definitions_learn(bl_definitions *definitions, const char *db, const char *table,
                               const bl_search_start *from, bl_error *err)
{
    if (!definitions->server)
        return bl_fail(err, BL_END, "there is no server to ask");
    bool may_be_stale = true;
    bl_status status = BL_END;
    if (definitions->today)
        status = try_today(definitions, db, table, from, &may_be_stale, err);
    if (status != BL_END || !may_be_stale)
        return status;
    status = bl_definitions_read_today(definitions, err);
    return status == BL_OK ? try_today(definitions, db, table, from, &may_be_stale, err) : status;
}

static bl_status ask_db_charset(void *user, const char *db, const bl_charset **out, bl_error *err)
{
    bl_definitions *definitions = user;
    /* The proof can mean reading the whole backlog, and table maps may tell us anyway. */
    if (definitions->logs_charsets || !bl_filter_reaches(definitions->context->config, db))
        return BL_OK;
    bl_status status = bl_definitions_learn(definitions, db, NULL, &definitions->asking, err);
    *out = bl_schema_db_charset(definitions->history.schema, db);
    return status == BL_END ? BL_OK : status;
}

bl_status bl_definitions_init(bl_definitions *definitions, const bl_context *context,
                              bl_server *server, bl_error *err)
{
    definitions->context = context;
    definitions->server = server;
    definitions->generation = 1;
    definitions->history.schema =
        bl_schema_new(folds_names(definitions), ask_db_charset, definitions);
    return definitions->history.schema ? BL_OK : bl_fail_memory(err);
}

void bl_definitions_clear(bl_definitions *definitions)
{
    bl_today_free(definitions->today);
    bl_schema_free(definitions->history.schema);
    bl_history_clear(&definitions->history);
}

typedef struct adoption {
    bl_definitions *definitions;
    const bl_schema *from;
    const bl_position *at;
} adoption;

static bl_status adopt_from_file(void *user, const char *db, const char *table, bl_error *err)
{
    const adoption *work = user;
    const char *doubt = table ? bl_schema_doubt(work->from, db, table) : NULL;
    if (doubt)
        bl_log(work->definitions->context, BL_LOG_WARNING,
               "the schema file's definition of %s.%s is not understood: %s", db, table, doubt);
    if (!holds(work->from, db, table))
        return BL_OK;
    return adopt(work->definitions, work->from, db, table, work->at, err);
}

/* The caller frees the schema, also after an error. */
static bl_status read_dump(const bl_definitions *definitions, const char *path, bl_schema **out,
                           bl_error *err)
{
    bl_buffer text = {0};
    *out = bl_schema_new(folds_names(definitions), NULL, NULL);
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
        status = bl_schema_each(loaded, adopt_from_file, &(adoption){definitions, loaded, at}, err);
    if (status == BL_OK && !bl_programs_add_all(definitions->history.schema, loaded))
        status = bl_fail_memory(err);
    bl_schema_free(loaded);
    return status;
}

/* A file that names no database gives definitions that have none. */
static bl_status move_into(bl_table_def *def, const char *db, bl_error *err)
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
    if (status == BL_OK && !holds(loaded, db, table))
        status = bl_fail(err, BL_USAGE, "%s does not define %s.%s", path, db, table);
    if (status == BL_OK)
        status = move_into(bl_schema_table(loaded, db, table), db, err);
    if (status == BL_OK)
        status = adopt(definitions, loaded, db, table, at, err);
    bl_schema_free(loaded);
    return status;
}

bl_status bl_definitions_reload(bl_definitions *definitions, const char *db, const char *table,
                                const bl_position *at, bl_error *err)
{
    bl_schema *fresh = bl_schema_new(folds_names(definitions), NULL, NULL);
    bl_status status = fresh ? bl_read_definition(definitions->server, fresh, db, table, err)
                             : bl_fail_memory(err);
    if (status == BL_OK && holds(fresh, db, table))
        status = adopt(definitions, fresh, db, table, at, err);
    else if (status == BL_OK)
        bl_log(definitions->context, BL_LOG_WARNING,
               "cannot reload %s.%s: the server gives no definition of it that is understood", db,
               table);
    bl_schema_free(fresh);
    return status;
}

static bl_status adopt_unchanged(void *user, const char *db, const char *table, bl_error *err)
{
    const adoption *work = user;
    bl_definitions *definitions = work->definitions;
    if (!holds(work->from, db, table) || holds(definitions->history.schema, db, table) ||
        bl_today_obstacle(definitions->today, db, table, work->at))
        return BL_OK;
    return adopt(definitions, work->from, db, table, work->at, err);
}

bl_status bl_definitions_reach(bl_definitions *definitions, const bl_position *at, bl_error *err)
{
    bl_today *today = definitions->today;
    if (bl_position_compare(at, &today->after) < 0)
        return BL_OK;
    adoption work = {definitions, today->schema, at};
    bl_status status = bl_schema_each(today->schema, adopt_unchanged, &work, err);
    bl_today_free(today);
    definitions->today = NULL;
    definitions->complete = true;
    return status;
}

/* MySQL logs CREATE … IF NOT EXISTS even when it did nothing. MariaDB does so for databases. */
static bool is_unproven(const bl_definitions *definitions, const bl_effect *effect, bool mariadb)
{
    if (!effect->if_absent || !definitions->server || (mariadb && effect->table))
        return false;
    return !definitions->complete || !bl_filter_reaches(definitions->context->config, effect->db);
}

static bl_status record_effect(bl_definitions *definitions, const bl_effect *effect,
                               const bl_event *event, bl_error *err)
{
    bl_position at;
    bl_position_set(&at, event->file, event->start);
    if (is_unproven(definitions, effect, event->format.mariadb))
        bl_schema_forget(definitions->history.schema, effect->db, effect->table);
    if (effect->kind == BL_EFFECT_RENAME &&
        record(definitions, &at, effect->old_db, effect->old_table, err) != BL_OK)
        return bl_failure(err);
    return record(definitions, &at, effect->db, effect->table, err);
}

/* Few logs hold DML as statements, so the server's triggers and the like are read only then. */
static bl_status follow(bl_definitions *definitions, const bl_event *event, bool in_transaction,
                        bl_outcome *outcome, bl_error *err)
{
    bl_schema *schema = definitions->history.schema;
    bl_status status = bl_follow_statement(schema, event, in_transaction, outcome, err);
    if (status != BL_OK || outcome->kind != BL_STATEMENT_DML || !definitions->server ||
        definitions->read_programs)
        return status;
    if ((status = bl_read_programs(definitions->server, schema, err)) != BL_OK)
        return status;
    definitions->read_programs = true;
    return bl_follow_statement(schema, event, in_transaction, outcome, err);
}

bl_status bl_definitions_follow(bl_definitions *definitions, const bl_event *event,
                                bool in_transaction, bl_outcome *outcome, bl_error *err)
{
    bl_position_set(&definitions->asking.at.position, event->file, event->end);
    definitions->asking.at.trail = event->trail;
    definitions->logs_charsets = !event->format.mariadb &&
                                 event->format.server_version >= FIRST_LOGGING_CHARSETS &&
                                 definitions->context->config->format != BL_FORMAT_DEBEZIUM;
    bl_status status = follow(definitions, event, in_transaction, outcome, err);
    if (status == BL_OK && definitions->today)
        status = bl_today_note(definitions->today, outcome, event, err);
    for (size_t i = 0; status == BL_OK && i < outcome->effect_count; i++) {
        if (outcome->effects[i].kind != BL_EFFECT_ROWS)
            status = record_effect(definitions, &outcome->effects[i], event, err);
    }
    return status;
}
