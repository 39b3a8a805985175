/* The schema as a series of stored changes, each with the position at which it took effect. */
#ifndef BL_SCHEMA_HISTORY_H
#define BL_SCHEMA_HISTORY_H

#include "base/journal.h"
#include "base/map.h"
#include "schema/schema.h"

#define BL_HISTORY_PREFIX "schema/"

/* Zero it and set `schema`, which stays the caller's. */
typedef struct bl_history {
    bl_schema *schema;
    uint64_t next_number;
    bl_journal unsaved;
    bl_map latest; /* while restoring: the key of the newest entry for each name */
} bl_history;

/* A position, with the server whose log it is in; "" stands for any server. */
typedef struct bl_log_place {
    const char *server;
    const bl_position *position;
} bl_log_place;

void bl_history_clear(bl_history *history);

/* Records what the schema now knows of a table, or of a database when `table` is NULL. */
BL_MUST_USE bl_status bl_history_record(bl_history *history, bl_log_place place, const char *db,
                                        const char *table, bl_error *err);

/*
 * For each record under BL_HISTORY_PREFIX, in order. An entry that was replaced before `oldest`
 * can never be needed again and is removed; one at or after `rewind` is removed and not applied.
 * Either may have no position.
 */
BL_MUST_USE bl_status bl_history_restore(bl_history *history, const char *key, bl_span value,
                                         bl_log_place oldest, bl_log_place rewind, bl_error *err);

/* Fills `out` with the key by which maps know a table or a database. */
bl_span bl_name_key(bl_buffer *out, const char *db, const char *table);

#endif
