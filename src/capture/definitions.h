/* The definition in force for each table: from the history, from DDL, or proven from the server. */
#ifndef BL_CAPTURE_DEFINITIONS_H
#define BL_CAPTURE_DEFINITIONS_H

#include "capture/catalogue.h"
#include "schema/history.h"

/* A record under this prefix names a table whose definition an operator wants read again. */
#define BL_RELOAD_PREFIX "reload/"

typedef struct bl_definitions {
    const bl_context *context;
    bl_server *server; /* NULL when files are read */
    bl_history history;
    bool keeps_history;     /* set by the caller */
    uint64_t generation;    /* changes whenever a definition may have */
    bl_today *today;        /* until the stream reaches the place at which it was read */
    bool complete;          /* it did, so a table that is not known did not exist */
    bl_search_start asking; /* after the statement that is being followed */
    bool logs_charsets;
    bool read_programs;
} bl_definitions;

/* For a zeroed struct, which must not move afterwards. */
BL_MUST_USE bl_status bl_definitions_init(bl_definitions *definitions, const bl_context *context,
                                          bl_server *server, bl_error *err);
void bl_definitions_clear(bl_definitions *definitions);

/* Takes a --schema file as the definitions at `at`. */
BL_MUST_USE bl_status bl_definitions_load_file(bl_definitions *definitions, const char *path,
                                               const bl_position *at, bl_error *err);

/* The same for one table. */
BL_MUST_USE bl_status bl_definitions_load_table(bl_definitions *definitions, const char *path,
                                                const char *db, const char *table,
                                                const bl_position *at, bl_error *err);

/* Takes today's definition on an operator's word. */
BL_MUST_USE bl_status bl_definitions_reload(bl_definitions *definitions, const char *db,
                                            const char *table, const bl_position *at,
                                            bl_error *err);

/* Reads from the server what is not known yet, before any more DDL can change it. */
BL_MUST_USE bl_status bl_definitions_read_today(bl_definitions *definitions, bl_error *err);

/* Between transactions, while `today` is set: adopts it once the stream has caught up with it. */
BL_MUST_USE bl_status bl_definitions_reach(bl_definitions *definitions, const bl_position *at,
                                           bl_error *err);

BL_MUST_USE bl_status bl_definitions_follow(bl_definitions *definitions, const bl_event *event,
                                            bool in_transaction, bl_outcome *outcome,
                                            bl_error *err);

static inline bl_table_def *bl_definitions_known(const bl_definitions *definitions, const char *db,
                                                 const char *table)
{
    return bl_schema_table(definitions->history.schema, db, table);
}

/*
 * For a table that is not known: makes it so if the server's definition is proven to be the one at
 * `from`. If not, the result is BL_END and `err` says why.
 */
BL_MUST_USE bl_status bl_definitions_learn(bl_definitions *definitions, const char *db,
                                           const char *table, const bl_search_start *from,
                                           bl_error *err);

#endif
