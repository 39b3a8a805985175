/* The sql format: a statement for each change, for the mysql and mariadb clients. */
#include <stdlib.h>

#include "base/position.h"
#include "format/format.h"
#include "format/sql_row.h"
#include "format/sql_session.h"
#include "value/sql_text.h"

/* MySQL logs this after the definition of a CREATE TABLE … SELECT. */
#define ATOMIC_CREATE_SUFFIX " START TRANSACTION"

typedef struct sql_format {
    const bl_config *config;
    bool has_session;
    bl_sql_settings settings;
    bl_literals literals;
    bl_table_cache tables;
    uint64_t serial;
    bl_sql_origin origin;
} sql_format;

static bl_status open_sql(const bl_context *context, bl_batch_kind kind, void **out, bl_error *err)
{
    const bl_config *config = context->config;
    if (kind != BL_BATCH_LINES || config->with_keys || config->rotate_size || config->rotate_time)
        return bl_fail(err, BL_USAGE,
                       "--format sql is one script, whose settings hold for all later statements. "
                       "It goes to standard output or one file, without keys or rotation");
    sql_format *self = calloc(1, sizeof *self);
    if (!self)
        return bl_fail_memory(err);
    self->config = config;
    self->tables.free_value = bl_sql_table_free;
    *out = self;
    return BL_OK;
}

static void close_sql(void *state)
{
    sql_format *self = state;
    bl_literals_clear(&self->literals);
    bl_table_cache_clear(&self->tables);
    bl_sql_origin_clear(&self->origin);
    free(self);
}

static void write_origin(sql_format *self, const bl_change *change, bl_buffer *sql)
{
    if (change->serial == self->serial || change->transaction->start == 0)
        return;
    self->serial = change->serial;
    if (bl_sql_origin_advance(&self->origin, change))
        bl_sql_comment(sql, bl_buffer_view(&self->origin.text), BL_SQL_COMMENT_LIMIT);
    sql->failed |= self->origin.text.failed;
}

static void write_where(const bl_sql_table *table, const bl_literal *row, bl_buffer *sql)
{
    bl_buffer_text(sql, " WHERE ");
    if (bl_sql_has_key(table, row)) {
        bl_sql_write_key(sql, table, row);
        bl_buffer_text(sql, ";\n");
    } else {
        bl_sql_write_match(sql, table, row);
        bl_buffer_text(sql, " LIMIT 1;\n");
    }
}

static void write_insert(const bl_sql_table *table, const bl_literal *row, bool upserts,
                         bl_buffer *sql)
{
    bl_sql_write_insert(sql, table, row);
    bl_buffer_byte(sql, ' ');
    bl_sql_write_values(sql, table, row);
    if (upserts)
        bl_sql_write_upsert(sql, table, NULL, row);
    bl_buffer_text(sql, ";\n");
}

static void write_statements(sql_format *self, const bl_change *change, const bl_sql_table *table,
                             bl_buffer *sql)
{
    const bl_literal *before = self->literals.before;
    const bl_literal *after = self->literals.after;
    /* While a snapshot runs, a row may come twice, or before its parent. */
    bool is_loading = change->op == BL_OP_READ || change->is_during_snapshot;
    bool upserts =
        is_loading && after && bl_change_has_whole_row(change) && bl_sql_has_key(table, after);
    bl_sql_settings wanted = {
        .skips_foreign_keys = !change->checks_foreign_keys || (is_loading && after),
        .is_lenient = after && bl_sql_needs_lenient(table, upserts ? NULL : before, after)};
    bl_sql_switch_settings(sql, &self->settings, wanted);
    if (before && (!after || (upserts && bl_change_moves_key(change)))) {
        bl_sql_write_delete(sql, table);
        write_where(table, before, sql);
    }
    if (after && (!before || upserts)) {
        write_insert(table, after, upserts, sql);
    } else if (after && bl_sql_sets_any(table, before, after)) {
        bl_sql_write_update(sql, table, before, after);
        write_where(table, before, sql);
    }
}

static bl_status write_row(sql_format *self, const bl_change *change, bl_buffer *sql, bl_error *err)
{
    const bl_sql_table *table = bl_table_cache_get(&self->tables, change->table);
    if (!table)
        table =
            bl_table_cache_put(&self->tables, change->table, bl_sql_table_new(change->table, NULL));
    if (!table)
        return bl_fail_memory(err);
    if (bl_literals_make(&self->literals, change, err) != BL_OK)
        return bl_error_wrap(err, "table %s.%s at " BL_POSITION_FORMAT, change->db,
                             change->table_name, change->file, change->offset);
    write_statements(self, change, table, sql);
    return BL_OK;
}

static void write_truncate(const bl_change *change, bl_buffer *sql)
{
    bl_buffer_text(sql, "TRUNCATE TABLE ");
    bl_sql_identifier(sql, change->db);
    bl_buffer_byte(sql, '.');
    bl_sql_identifier(sql, change->table_name);
    bl_buffer_text(sql, ";\n");
}

/* Whether the client may split the text, or take a part of it for one of its own commands. */
static bool may_mislead_client(const char *text)
{
    for (const char *at = text; *at; at++) {
        if ((uint8_t)*at < ' ' && *at != '\n' && *at != '\t')
            return true;
    }
    return strpbrk(text, ";\\#") || strstr(text, "--") || strcasestr(text, "delimiter");
}

static void write_ddl(const sql_format *self, const bl_change *change, bl_buffer *sql)
{
    const bl_outcome *outcome = change->outcome;
    bl_span text = bl_span_text(outcome->sql);
    bool is_prepared = may_mislead_client(outcome->sql);
    if (bl_span_ends_with(text, ATOMIC_CREATE_SUFFIX))
        text.size -= strlen(ATOMIC_CREATE_SUFFIX);
    if (change->table_name && outcome->db && outcome->db[0] != '\0') {
        /* The comment hides USE from the client, which reads quoted names in its own way. */
        bl_buffer_text(sql, "/*! USE ");
        bl_sql_identifier(sql, outcome->db);
        bl_buffer_text(sql, " */;\n");
    }
    if (is_prepared) {
        bl_buffer_text(sql, "SET " BL_SQL_VARIABLE "sql = ");
        bl_sql_printable_string(sql, text);
        bl_buffer_text(sql, ";\n");
        text = bl_span_text("PREPARE binlane FROM " BL_SQL_VARIABLE "sql;\nEXECUTE binlane");
    }
    bl_buffer_printf(sql, "SET sql_mode = %" PRIu64 ";\n%.*s;\n", outcome->sql_mode,
                     BL_SPAN_ARGS(text));
    bl_sql_write_mode(sql, self->settings.is_lenient);
}

static bl_status write_sql(void *state, const bl_change *change, uint64_t now_ns, bl_batch *batch,
                           bl_error *err)
{
    sql_format *self = state;
    bl_buffer *sql = &batch->bytes;
    (void)now_ns;
    if (!self->has_session)
        bl_sql_write_session(sql);
    self->has_session = true;
    if (change->op == BL_OP_BEGIN || change->op == BL_OP_COMMIT) {
        bl_buffer_text(sql, change->op == BL_OP_BEGIN ? "BEGIN;\n" : "COMMIT;\n");
        return BL_OK;
    }
    if (self->config->origin)
        write_origin(self, change, sql);
    if (bl_op_is_row(change->op))
        return write_row(self, change, sql, err);
    bl_sql_switch_settings(sql, &self->settings, (bl_sql_settings){.skips_foreign_keys = true});
    if (change->op == BL_OP_TRUNCATE)
        write_truncate(change, sql);
    else
        write_ddl(self, change, sql);
    return BL_OK;
}

/* A table map does not say which columns are generated, or set by ON UPDATE. */
static bl_needs sql_needs(const bl_config *config)
{
    (void)config;
    return (bl_needs){.definitions = true};
}

const bl_format bl_sql_format = {
    .open = open_sql, .close = close_sql, .write = write_sql, .needs = sql_needs};
