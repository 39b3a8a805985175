/*
 * The server's current table definitions. One is valid at an earlier binlog position only if no DDL
 * has changed the table since.
 */
#ifndef BL_CATALOG_CURRENT_DEFS_H
#define BL_CATALOG_CURRENT_DEFS_H

#include "catalog/server_tables.h"
#include "resume/search.h"

/* An effect without its definitions, and where it is in the binlog. */
typedef struct bl_logged_effect {
    bl_position at;
    bl_effect effect;
} bl_logged_effect;

typedef struct bl_current_defs {
    bl_server *server;
    const bl_selection *selection;
    bl_schema *schema;
    /* The binlog's end before and after the read. DDL in between may or may not be reflected. */
    bl_position before;
    bl_position after;
    bl_map last_ddl; /* name -> bl_position of its latest DDL */
    bool searched;
    bool merged; /* the definitions that no DDL has changed are in the history */

    /* What the search found, oldest first. */
    bl_logged_effect *effects;
    size_t effect_count;
    bool has_too_many; /* so the later ones are not listed */
} bl_current_defs;

/* Reads the definitions that are missing from `known`. */
BL_MUST_USE bl_status bl_current_defs_read(bl_server *server, const bl_selection *selection,
                                           const bl_schema *known, bl_current_defs **out,
                                           bl_error *err);
void bl_current_defs_free(bl_current_defs *current);

/* Records the position of a DDL statement. */
BL_MUST_USE bl_status bl_current_defs_record_ddl(bl_current_defs *current,
                                                 const bl_outcome *outcome, const bl_event *event,
                                                 bl_error *err);

/* Searches the binlog from `from` and records all DDL. Later calls do nothing. */
BL_MUST_USE bl_status bl_current_defs_search_ddl(bl_current_defs *current,
                                                 const bl_search_start *from, bl_error *err);

/* The position of recorded DDL that makes the current definition invalid at `at`, or NULL. */
const bl_position *bl_current_defs_conflicting_ddl(const bl_current_defs *current, const char *db,
                                                   const char *table, const bl_position *at);

/* After the search: derives the definition at `at` from the current one. NULL if not certain. */
BL_MUST_USE bl_status bl_current_defs_work_back(const bl_current_defs *current, const char *db,
                                                const char *table, const bl_position *at,
                                                bl_table_def **out, bl_error *err);

#endif
