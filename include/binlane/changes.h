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
 * too, so that the checkpoint advances while your tables are idle, and after an error. Right after
 * a begin record it saves nothing.
 */
BL_API BL_MUST_USE bl_status bl_changes_commit(bl_changes *changes, bl_error *err);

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

#define BL_CURSOR_SIZE 320

/* Returns `out`. */
BL_API const char *bl_change_cursor(const bl_change *change, char out[BL_CURSOR_SIZE]);

/*
 * Zero unless the change is a row. The functions below return NULL or false past the last column.
 */
BL_API size_t bl_change_column_count(const bl_change *change);
BL_API const char *bl_change_column_name(const bl_change *change, size_t column);
BL_API bool bl_change_column_is_key(const bl_change *change, size_t column);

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
