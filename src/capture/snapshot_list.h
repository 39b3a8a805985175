/* Which tables a snapshot has covered and which it still owes. It is part of the state. */
#ifndef BL_CAPTURE_SNAPSHOT_LIST_H
#define BL_CAPTURE_SNAPSHOT_LIST_H

#include "base/json.h"
#include "base/map.h"
#include "schema/schema.h"
#include "source/server.h"

#define BL_SNAPSHOT_PREFIX "snapshot/"
/* A record under this prefix holds a glob of tables that an operator wants read again. */
#define BL_SNAPSHOT_REQUEST_PREFIX "snapshot/request/"
/* Another tool took the initial snapshot, so the tables that the next one finds count as read. */
#define BL_SNAPSHOT_INHERITED_KEY "snapshot/inherited"

typedef struct bl_snapshot_table {
    struct bl_snapshot_table *next; /* in the queue */
    char *db;
    char *name;
    bool owed;
    bool queued;     /* the queue may still hold a table that is no longer owed */
    bool again;      /* not part of the initial snapshot */
    bool has_output; /* consumers may hold rows of it */
    char *key;       /* the columns that `after` is about, with their types */
    char *after;     /* SQL that selects the rows not read yet; NULL for all */
} bl_snapshot_table;

/* Zero it and set `context`. */
typedef struct bl_snapshot_list {
    const bl_context *context;
    bl_map tables;
    bl_snapshot_table *first;
    bl_snapshot_table *last;
    uint64_t owed_count;
    bl_text_list requests;
    bool inherited;
    bl_buffer scratch;
    bl_journal unsaved;
} bl_snapshot_list;

void bl_snapshot_list_clear(bl_snapshot_list *list);

/* A bl_record_fn for each record under BL_SNAPSHOT_PREFIX. */
BL_MUST_USE bl_status bl_snapshot_list_restore(void *user, const char *key, const bl_span *value,
                                               bl_error *err);

/* Adds the server's tables that are due. `resumed`: an earlier run may have delivered changes. */
BL_MUST_USE bl_status bl_snapshot_list_fill(bl_snapshot_list *list, bl_server *server, bool resumed,
                                            bl_error *err);

bl_snapshot_table *bl_snapshot_list_find(bl_snapshot_list *list, const char *db, const char *name);

/* The first table that is owed, or NULL. */
bl_snapshot_table *bl_snapshot_list_head(bl_snapshot_list *list);

void bl_snapshot_list_settle(bl_snapshot_list *list, bl_snapshot_table *table);
void bl_snapshot_list_rewind(bl_snapshot_list *list, bl_snapshot_table *table);

/* After any other change to the table's fields. */
void bl_snapshot_list_store(bl_snapshot_list *list, const bl_snapshot_table *table);

/* Follows a table that is made, dropped or renamed. */
BL_MUST_USE bl_status bl_snapshot_list_follow(bl_snapshot_list *list, const bl_effect *effect,
                                              bl_error *err);

#endif
