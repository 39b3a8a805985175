/*
 * Statements, split at zero bytes, on a schema that has a table to alter. The first two bytes
 * choose the session. Whatever comes of them must survive being stored and read back.
 */
#include <jansson.h>
#include <stdlib.h>

#include "base/reader.h"
#include "schema/lexer.h"
#include "schema/names.h"
#include "value/utf8.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void require(bool condition)
{
    if (!condition)
        abort();
}

static bl_status store_and_read(void *user, const char *db, const char *table, bl_error *err)
{
    bl_schema *copy = bl_schema_new(false, NULL, NULL);
    json_t *stored = NULL;
    json_t *again = NULL;
    require(bl_schema_export(user, db, table, &stored, err) == BL_OK);
    require(bl_schema_import(copy, stored, err) == BL_OK);
    require(bl_schema_export(copy, db, table, &again, err) == BL_OK);
    require(json_equal(stored, again));
    json_decref(stored);
    json_decref(again);
    bl_schema_free(copy);
    return BL_OK;
}

static void follow(bl_schema *schema, bl_statement statement, bl_span sql)
{
    bl_outcome outcome;
    bl_error err;
    statement.sql = sql;
    require(bl_schema_apply(schema, &statement, &outcome, &err) == BL_OK);
    bool shown = outcome.kind == BL_STATEMENT_DDL || outcome.kind == BL_STATEMENT_TRUNCATE;
    require(shown ? outcome.sql && bl_utf8_valid(bl_span_text(outcome.sql)) : !outcome.sql);
    require(outcome.kind != BL_STATEMENT_DML || outcome.any_table || outcome.effect_count > 0);
    bl_outcome_clear(&outcome);
}

static bl_statement choose_session(uint8_t flags, uint8_t charset)
{
    static const char *const charsets[] = {"utf8mb4", "latin1", "sjis", "gbk", "big5", "binary"};
    static const uint64_t modes[] = {0, BL_MODE_ANSI_QUOTES | BL_MODE_REAL_AS_FLOAT,
                                     BL_MODE_NO_BACKSLASH_ESCAPES,
                                     BL_MODE_ORACLE | BL_MODE_MAXDB | BL_MODE_MSSQL};
    return (bl_statement){
        .db = bl_span_text("d"),
        .client_charset = bl_charset_named(charsets[charset % BL_COUNT(charsets)]),
        .server_charset = bl_charset_named("latin1"),
        .sql_mode = modes[flags & 3],
        .mariadb = flags & 4,
        .server_version = flags & 4 ? 101100 : 80402,
        .explicit_defaults_for_timestamp = flags & 8,
        .printed = flags & 16,
    };
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    bl_reader in = bl_reader_over(bl_span_of(data, size));
    uint8_t flags = bl_reader_u8(&in);
    bl_statement session = choose_session(flags, bl_reader_u8(&in));
    bl_span rest = bl_reader_rest(&in);
    bl_schema *schema = bl_schema_new(flags & 32, NULL, NULL);
    bl_error err;

    follow(schema, session,
           bl_span_text("CREATE TABLE t (a INT PRIMARY KEY, b ENUM('x','y'),"
                        " c VARCHAR(9) NOT NULL, UNIQUE (c), KEY k (b, c(3)))"));
    if (flags & 64) {
        bl_status status = bl_schema_load_dump(schema, rest, &err);
        require(status == BL_OK || status == BL_USAGE);
    }
    while (!(flags & 64) && rest.size > 0)
        follow(schema, session, bl_span_split(&rest, '\0'));
    require(bl_schema_each(schema, store_and_read, schema, &err) == BL_OK);
    bl_schema_free(schema);
    return 0;
}
