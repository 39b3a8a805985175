/* The schema as a series of stored changes, each with the position at which it took effect. */
#ifndef BL_SCHEMA_HISTORY_H
#define BL_SCHEMA_HISTORY_H

#include "base/journal.h"
#include "base/map.h"
#include "schema/schema.h"

#define BL_HISTORY_PREFIX "schema/"

/* Zero it and set `schema`, which the caller still owns, and perhaps `keeps_latest_only`. */
typedef struct bl_history {
    bl_schema *schema;
    bool keeps_latest_only; /* for a state that is never moved back */
    uint64_t next_number;
    bl_journal unsaved;
    bl_map latest; /* then, and while restoring: the key of the newest entry for each name */
} bl_history;

/* A position, with the identity of the server that it belongs to; "" matches any server. */
typedef struct bl_server_position {
    const char *server;
    const bl_position *position;
} bl_server_position;

void bl_history_clear(bl_history *history);

/* Records what the schema now knows of a table, or of a database when `table` is NULL. */
BL_MUST_USE bl_status bl_history_record(bl_history *history, bl_server_position place,
                                        const char *db, const char *table, bl_error *err);

/*
 * Call for each stored record under BL_HISTORY_PREFIX, in key order. An entry superseded before
 * `oldest` is no longer needed, and is removed. One at or after `rewind` is removed without being
 * applied. Either position may be NULL.
 */
BL_MUST_USE bl_status bl_history_restore(bl_history *history, const char *key, bl_span value,
                                         bl_server_position oldest, bl_server_position rewind,
                                         bl_error *err);

/* Builds in `out` the map key of a table, or of a database when `table` is NULL. */
bl_span bl_name_key(bl_buffer *out, const char *db, const char *table);

/* Such a key, as a map holds it, reads as the database's name. This gives the table's. */
static inline const char *bl_name_key_table(const char *key)
{
    return key + strlen(key) + 1;
}

/* Builds in `out` the key of a state record about one table. */
const char *bl_table_record_key(bl_buffer *out, const char *prefix, const char *db,
                                const char *table);

#endif
