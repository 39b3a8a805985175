/* The session settings that literals rely on, and comments on where changes came from. */
#ifndef BL_FORMAT_SQL_SESSION_H
#define BL_FORMAT_SQL_SESSION_H

#include "change/change.h"

enum {
    BL_SQL_COMMENT_LIMIT = 800
};

/* The settings that differ from row to row. */
typedef struct bl_sql_settings {
    bool skips_foreign_keys;
    bool is_lenient;
} bl_sql_settings;

/* Overrides whatever the session had. It leaves a zeroed bl_sql_settings in force. */
void bl_sql_write_session(bl_buffer *sql);

/* Writes nothing if `wanted` is in force. */
void bl_sql_switch_settings(bl_buffer *sql, bl_sql_settings *in_force, bl_sql_settings wanted);

void bl_sql_write_mode(bl_buffer *sql, bool is_lenient);

/* Replaces `text` with the transaction's place, time, GTID and thread, and then the statement. */
void bl_sql_describe_origin(bl_buffer *text, const bl_change *change);

#endif
