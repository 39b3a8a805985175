/*
 * The server's current table definitions. One is valid at an earlier binlog position only if no DDL
 * has changed the table since.
 */
#ifndef BL_CATALOG_SERVER_TABLES_H
#define BL_CATALOG_SERVER_TABLES_H

#include "base/map.h"
#include "change/selection.h"
#include "resume/search.h"
#include "schema/schema.h"
#include "source/server.h"

typedef struct bl_current_defs {
    bl_server *server;
    bl_schema *schema;
    /* The binlog's end before and after the read. DDL in between may or may not be reflected. */
    bl_position before;
    bl_position after;
    bl_map last_ddl; /* name -> bl_position of its latest DDL */
    bool searched;
} bl_current_defs;

typedef struct bl_table_names {
    bl_table_name *items;
    size_t count;
} bl_table_names;

void bl_table_names_clear(bl_table_names *names);

/* Lists the databases that may hold captured tables, then all their tables, sorted by name. */
BL_MUST_USE bl_status bl_list_tables(bl_server *server, const bl_selection *selection,
                                     bl_table_names *names, bl_error *err);

/* Applies the output of SHOW CREATE to the schema. */
BL_MUST_USE bl_status bl_apply_show_create(const bl_server_facts *facts, bl_schema *schema,
                                           const char *db, bl_span sql, bl_error *err);

/* Reads one definition into the schema. A dropped or inaccessible table is skipped. */
BL_MUST_USE bl_status bl_read_definition(bl_server *server, bl_schema *schema, const char *db,
                                         const char *table, bl_error *err);

/* Reads the definitions that are missing from `known`. */
BL_MUST_USE bl_status bl_current_defs_read(bl_server *server, const bl_selection *selection,
                                           const bl_schema *known, bl_current_defs **out,
                                           bl_error *err);
void bl_current_defs_free(bl_current_defs *current);

/* Records the position of a DDL statement. This is a bl_ddl_seen_fn. */
BL_MUST_USE bl_status bl_current_defs_record_ddl(void *user, const bl_outcome *outcome,
                                                 const bl_event *event, bl_error *err);

/* Searches the binlog from `from` and records all DDL. Later calls do nothing. */
BL_MUST_USE bl_status bl_current_defs_search_ddl(bl_current_defs *current,
                                                 const bl_search_start *from, bl_error *err);

/* The position of recorded DDL that makes the current definition invalid at `at`, or NULL. */
const bl_position *bl_current_defs_conflicting_ddl(const bl_current_defs *current, const char *db,
                                                   const char *table, const bl_position *at);

#endif
