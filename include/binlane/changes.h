/* Committed changes with typed values, pulled one at a time. */
#ifndef BINLANE_CHANGES_H
#define BINLANE_CHANGES_H

#include "binlane/types.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct bl_changes bl_changes;

/* Reads `url` or each `file`, and resumes from `state` if that is set. The options are copied. */
BL_API BL_MUST_USE bl_status bl_changes_open(const bl_config *config, bl_changes **out,
                                             bl_error *err);

/*
 * The same without `state`, for a caller that stores the checkpoint itself. It resumes from the
 * bytes that bl_changes_checkpoint gave. A `size` of 0 is a first start.
 */
BL_API BL_MUST_USE bl_status bl_changes_open_at(const bl_config *config, const void *checkpoint,
                                                size_t size, bl_changes **out, bl_error *err);

/* Does not commit. */
BL_API void bl_changes_free(bl_changes *changes);

/*
 * The change and everything it points to are valid until the next call. Returns BL_AGAIN after
 * `timeout_ms` (-1 waits forever), and BL_END at `until` or the end of the files. After an error,
 * every later call returns the same error.
 */
BL_API BL_MUST_USE bl_status bl_changes_next(bl_changes *changes, int timeout_ms,
                                             const bl_change **change, bl_error *err);

/*
 * Saves a checkpoint to `state`, marking every change so far as processed. Call it after BL_AGAIN
 * too, so that the checkpoint advances while your tables are idle, and after an error. Before the
 * first change it saves the start. It saves nothing between records that belong together: after a
 * begin or schema record that precedes a change, and among the records of one DDL statement.
 */
BL_API BL_MUST_USE bl_status bl_changes_commit(bl_changes *changes, bl_error *err);

/*
 * After bl_changes_open_at: the checkpoint after every change so far, to store in the transaction
 * that applies them. The bytes are valid until the next call of this function. Returns BL_AGAIN
 * where a commit would save nothing: read on, and ask again.
 */
BL_API BL_MUST_USE bl_status bl_changes_checkpoint(bl_changes *changes, const void **data,
                                                   size_t *size, bl_error *err);

/* The latest change as a record of the json format, without a line end. Valid as the change is. */
BL_API BL_MUST_USE bl_status bl_changes_json(bl_changes *changes, const bl_change *change,
                                             const char **json, bl_error *err);

/* Makes bl_changes_next return BL_STOPPED. Safe in a signal handler and from another thread. */
BL_API void bl_changes_stop(bl_changes *changes);

BL_API bl_op bl_change_op(const bl_change *change);
BL_API const char *bl_change_db(const bl_change *change);    /* NULL for begin and commit */
BL_API const char *bl_change_table(const bl_change *change); /* NULL also for a database's DDL */
BL_API const char *bl_change_sql(const bl_change *change);   /* NULL except for DDL and TRUNCATE */
BL_API const char *bl_change_file(const bl_change *change);
BL_API uint64_t bl_change_pos(const bl_change *change);
BL_API uint64_t bl_change_row(const bl_change *change);
BL_API const char *bl_change_gtid(const bl_change *change); /* NULL if it has none */
BL_API uint32_t bl_change_server_id(const bl_change *change);
BL_API uint64_t bl_change_time_ms(const bl_change *change);

/* The session's CONNECTION_ID(), or 0 where the server does not log it. */
BL_API uint32_t bl_change_thread(const bl_change *change);

/*
 * With the option "origin": the statement that changed the row, as the client sent it and not
 * NUL-terminated. NULL where the server does not log it.
 */
BL_API const uint8_t *bl_change_query(const bl_change *change, size_t *size);

#define BL_CURSOR_SIZE 320

/* Returns `out`. */
BL_API const char *bl_change_cursor(const bl_change *change, char out[BL_CURSOR_SIZE]);

/* Rises in delivery order. 0 without the option "describe". */
BL_API uint64_t bl_change_seq(const bl_change *change);

/* The same for all changes of a transaction, and NULL in a snapshot. It may point to `room`. */
BL_API const char *bl_change_tx(const bl_change *change, char room[BL_CURSOR_SIZE]);

/*
 * Zero unless the change is a row or a schema record. The functions below return NULL or false past
 * the last column.
 */
BL_API size_t bl_change_column_count(const bl_change *change);
BL_API const char *bl_change_column_name(const bl_change *change, size_t column);
BL_API bool bl_change_column_is_key(const bl_change *change, size_t column);
BL_API bool bl_change_column_is_nullable(const bl_change *change, size_t column);

/* The SQL type in lower case, such as "bigint unsigned". NULL for an excluded column. */
BL_API const char *bl_change_column_type(const bl_change *change, size_t column);

/* In the schema record of a statement that renamed the column, its name before. Otherwise NULL. */
BL_API const char *bl_change_column_old_name(const bl_change *change, size_t column);

/* The key's columns in the key's own order. SIZE_MAX past the last. */
BL_API size_t bl_change_key_count(const bl_change *change);
BL_API size_t bl_change_key_column(const bl_change *change, size_t part);

/* NULL if the operation has no such image. */
BL_API const bl_value *bl_change_before(const bl_change *change, size_t column);
BL_API const bl_value *bl_change_after(const bl_change *change, size_t column);

/* Each getter returns zero or NULL for a value of another type. */
BL_API bl_value_type bl_value_type_of(const bl_value *value);
BL_API int64_t bl_value_int(const bl_value *value);
BL_API uint64_t bl_value_uint(const bl_value *value);
BL_API double bl_value_double(const bl_value *value); /* FLOAT too */
BL_API const bl_time *bl_value_time(const bl_value *value);

/* For DECIMAL, and for TEXT and all types after it. The bytes are not NUL-terminated. */
BL_API const uint8_t *bl_value_bytes(const bl_value *value, size_t *size);

#ifdef __cplusplus
}
#endif

#endif
