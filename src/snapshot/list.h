/* The list of tables whose snapshot is done or pending. It is saved in the state. */
#ifndef BL_SNAPSHOT_LIST_H
#define BL_SNAPSHOT_LIST_H

#include "base/map.h"
#include "base/state_json.h"
#include "change/selection.h"
#include "source/server.h"

#define BL_SNAPSHOT_PREFIX "snapshot/"
/* A state record with this prefix is a request from `binlane state snapshot`. */
#define BL_SNAPSHOT_REQUEST_PREFIX "snapshot/request/"
/* Set by an import: another tool took the initial snapshot, so existing tables count as done. */
#define BL_SNAPSHOT_INHERITED_KEY "snapshot/inherited"

typedef struct bl_snapshot_table {
    struct bl_snapshot_table *next; /* in the queue */
    char *db;
    char *name;
    bool pending;
    bool queued;     /* the queue may hold tables that are no longer pending */
    bool reread;     /* not part of the initial snapshot */
    bool has_output; /* some of its rows may have been delivered */
    char *key;       /* names and types of the key columns in `after` */
    char *after;     /* WHERE condition for the unread rows; NULL for all rows */
} bl_snapshot_table;

/* Zero it and set `context` and `selection`. */
typedef struct bl_snapshot_list {
    const bl_context *context;
    const bl_selection *selection;
    bl_map tables;
    bl_snapshot_table *first;
    bl_snapshot_table *last;
    uint64_t pending_count;
    bl_text_list requests;
    bool inherited;
    bl_buffer scratch;
    bl_journal unsaved;
} bl_snapshot_list;

void bl_snapshot_list_clear(bl_snapshot_list *list);

/* A bl_record_fn for each record under BL_SNAPSHOT_PREFIX. */
BL_MUST_USE bl_status bl_snapshot_list_restore(void *user, const char *key, const bl_span *value,
                                               bl_error *err);

/* Adds the tables that need a snapshot. `resumed`: an earlier run may have delivered changes. */
BL_MUST_USE bl_status bl_snapshot_list_fill(bl_snapshot_list *list, bl_server *server, bool resumed,
                                            bl_error *err);

bl_snapshot_table *bl_snapshot_list_find(bl_snapshot_list *list, const char *db, const char *name);

/* The first pending table, or NULL. */
bl_snapshot_table *bl_snapshot_list_head(bl_snapshot_list *list);

void bl_snapshot_list_mark_done(bl_snapshot_list *list, bl_snapshot_table *table);
void bl_snapshot_list_rewind(bl_snapshot_list *list, bl_snapshot_table *table);

/* Call it after changing the table's fields directly. */
void bl_snapshot_list_store(bl_snapshot_list *list, const bl_snapshot_table *table);

/* Updates the list after a table is created, dropped or renamed. */
BL_MUST_USE bl_status bl_snapshot_list_apply_ddl(bl_snapshot_list *list, const bl_effect *effect,
                                                 bl_error *err);

#endif
