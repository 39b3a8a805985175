/*
 * A connection to the database that --to names. Statements are gathered into a script, and the
 * target runs one script while the next is written.
 */
#ifndef BL_DATABASE_TARGET_H
#define BL_DATABASE_TARGET_H

#include <stdarg.h>

#include "base/context.h"
#include "base/map.h"
#include "database/dialect.h"

/* Told that the target has kept the caller waiting for `more_ms`, in a wait of `total_ms`. */
typedef void bl_target_wait_fn(void *user, uint64_t more_ms, uint64_t total_ms);

/* Told that a statement has matched no row. An error ends the script's use. */
typedef bl_status bl_missing_row_fn(void *user, bl_error *err);

typedef struct bl_script {
    bl_buffer sql;
    size_t count;
    bl_buffer expectations; /* see bl_target_expect_row */
} bl_script;

struct bl_target {
    const bl_dialect *dialect;
    const bl_context *context;
    bl_config link_config; /* the options as the connection sees them */
    bl_context link;
    void *connection;
    char name[512]; /* for messages */

    /* Facts about the server. */
    uint32_t version;
    bool mariadb;
    bool folds_names;
    size_t max_script_size;
    bl_map collations; /* MySQL: those that it has, and its character sets */

    size_t batch_size; /* of a statement, and of a script */
    bl_script filling;
    bl_script running;
    uint64_t last_count; /* the rows that the last statement matched */
    bl_buffer query;
    bool in_transaction;
    bool wants_lenient; /* MySQL: a value of this transaction is one that strict mode refuses */
    bool has_failed;    /* the last error came from the target */

    bl_target_wait_fn *on_wait;
    void *user;
    atomic_uint_fast64_t *busy_since_ms; /* may be NULL */
    uint64_t wait_start_ms;
    uint64_t wait_seen_ms;
    uint64_t stop_seen_ms;
};

/* open.c */

/* NULL if --to names no database. */
const bl_dialect *bl_dialect_of(const char *url);

BL_MUST_USE bl_status bl_target_open(const bl_context *context, bl_store_access access,
                                     bl_target **out, bl_error *err);

/* Rolls back what was not committed. */
void bl_target_free(bl_target *target);

/* sql.c */

/*
 * Appends the pattern with its arguments: %I is an identifier, %T a bl_table_name, %L a text as a
 * literal, %B a bl_span as a binary literal, %U a uint64_t, and %s is SQL.
 */
void bl_target_format(bl_target *target, bl_buffer *sql, const char *pattern, ...);
void bl_target_vformat(bl_target *target, bl_buffer *sql, const char *pattern, va_list arguments);

/* A condition that only this value meets, NULL included. */
void bl_target_write_match(bl_target *target, const bl_field *field, const bl_value *value,
                           bl_buffer *sql);

/* A number, or a date or time without quotes. False for any other value. */
bool bl_write_plain_value(const bl_value *value, bl_buffer *sql);

/* ON CONFLICT, as PostgreSQL and SQLite spell it. */
void bl_write_on_conflict(bl_target *target, const bl_field *fields, size_t count, bl_buffer *sql);

/* For a cell that is printed as MySQL prints it. */
bool bl_read_plain_value(const bl_field *field, bl_span cell, bl_buffer *own, bl_value *value);

/* target.c */

/* Starts a statement. Append its text to the buffer, and then call bl_target_end_statement. */
bl_buffer *bl_target_statement(bl_target *target);

/* Has `on_missing` called if the current statement matches no row. */
void bl_target_expect_row(bl_target *target, bl_missing_row_fn *on_missing, void *user);

/* Sends the script if it is full. An error may be that of an earlier statement. */
BL_MUST_USE bl_status bl_target_end_statement(bl_target *target, bl_error *err);

/* Sends the script, and does not wait for it. */
BL_MUST_USE bl_status bl_target_send(bl_target *target, bl_error *err);

/* Sends a bulk load after the script, and does not wait for its end. */
BL_MUST_USE bl_status bl_target_load(bl_target *target, const bl_table_name *table,
                                     const char *columns, bl_span rows, bl_error *err);

/* Waits until all statements have run. */
BL_MUST_USE bl_status bl_target_finish(bl_target *target, bl_error *err);

/* Adds one statement, and waits for it. */
BL_MUST_USE bl_status bl_target_run(bl_target *target, bl_error *err, const char *pattern, ...);

/* Runs a query after all statements. Unread rows of an earlier one are discarded. */
BL_MUST_USE bl_status bl_target_query(bl_target *target, bl_error *err, const char *pattern, ...);
BL_MUST_USE bl_status bl_target_query_text(bl_target *target, bl_buffer *sql, bl_error *err);

/* BL_END after the last row. */
BL_MUST_USE bl_status bl_target_next_row(bl_target *target, size_t least, const bl_span **cells,
                                         bl_error *err);

/* The first cell of the query's result. 0 for NULL, and if there is no row. */
BL_MUST_USE bl_status bl_target_read_number(bl_target *target, uint64_t *number, bl_error *err);

/* Adds a BEGIN, unless a transaction is open. */
void bl_target_begin(bl_target *target);
BL_MUST_USE bl_status bl_target_commit(bl_target *target, bl_error *err);
BL_MUST_USE bl_status bl_target_roll_back(bl_target *target, bl_error *err);

#endif
