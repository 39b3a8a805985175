/* Generated DDL that comes before an initial snapshot, so that consumers can create the tables. */
#ifndef BL_SNAPSHOT_INITIAL_DDL_H
#define BL_SNAPSHOT_INITIAL_DDL_H

#include "catalog/server_tables.h"
#include "change/change.h"

typedef enum bl_initial_ddl_step {
    BL_INITIAL_DDL_DONE,
    BL_INITIAL_DDL_SET,
    BL_INITIAL_DDL_DROP_TABLE,
    BL_INITIAL_DDL_DROP_DB,
    BL_INITIAL_DDL_CREATE_DB,
    BL_INITIAL_DDL_USE,
    BL_INITIAL_DDL_CREATE_TABLE
} bl_initial_ddl_step;

/* A zeroed struct yields no DDL. To start, set `selection`, and `step` to BL_INITIAL_DDL_SET. */
typedef struct bl_initial_ddl {
    const bl_selection *selection;
    bl_initial_ddl_step step;
    bl_table_names names;
    size_t next;
    bl_schema *schema;
    bl_buffer sql;
    bl_effect effect;
    bl_outcome outcome;
} bl_initial_ddl;

void bl_initial_ddl_clear(bl_initial_ddl *ddl);

/* Sets `outcome` to the next statement. BL_AGAIN if this step has none. */
BL_MUST_USE bl_status bl_initial_ddl_next(bl_initial_ddl *ddl, bl_server *server, bl_error *err);

#endif
