/*
 * The definitions that a server has today. They may serve an earlier place in the log only when
 * the log shows that no DDL changed them since.
 */
#ifndef BL_CAPTURE_CATALOGUE_H
#define BL_CAPTURE_CATALOGUE_H

#include "base/map.h"
#include "capture/look_aside.h"
#include "schema/schema.h"
#include "source/server.h"

typedef struct bl_today {
    bl_server *server;
    bl_schema *schema;
    /* The log's end before and after the reading. DDL between them may or may not be in it. */
    bl_position before;
    bl_position after;
    bl_map last_ddl; /* a bl_position for each name */
    bool searched;
} bl_today;

typedef struct bl_table_names {
    bl_table_name *items;
    size_t count;
} bl_table_names;

void bl_table_names_clear(bl_table_names *names);

/* The databases that may hold captured tables, and then all of their tables, by name. */
BL_MUST_USE bl_status bl_list_tables(bl_server *server, bl_table_names *names, bl_error *err);

/* Follows what SHOW CREATE printed. */
BL_MUST_USE bl_status bl_apply_printed(const bl_server_facts *facts, bl_schema *schema,
                                       const char *db, bl_span sql, bl_error *err);

/* Reads one definition into the schema. One that is gone, or hidden from us, is left out. */
BL_MUST_USE bl_status bl_read_definition(bl_server *server, bl_schema *schema, const char *db,
                                         const char *table, bl_error *err);

/* Reads what `known` lacks. */
BL_MUST_USE bl_status bl_today_read(bl_server *server, const bl_schema *known, bl_today **out,
                                    bl_error *err);
void bl_today_free(bl_today *today);

/* Takes note of a statement in the log. It is a bl_ddl_seen_fn. */
BL_MUST_USE bl_status bl_today_note(void *user, const bl_outcome *outcome, const bl_event *event,
                                    bl_error *err);

/* Notes all DDL from there on, unless that was done already. */
BL_MUST_USE bl_status bl_today_search(bl_today *today, const bl_search_start *from, bl_error *err);

/* The DDL that keeps today's definition from serving `at`, as far as was noted, or NULL. */
const bl_position *bl_today_obstacle(const bl_today *today, const char *db, const char *table,
                                     const bl_position *at);

#endif
