/* The list of tables whose snapshot is done or pending. It is saved in the state. */
#ifndef BL_SNAPSHOT_LIST_H
#define BL_SNAPSHOT_LIST_H

#include "base/map.h"
#include "base/state_json.h"
#include "change/selection.h"
#include "snapshot/moved_keys.h"
#include "source/server.h"

#define BL_SNAPSHOT_PREFIX "snapshot/"
/* A state record with this prefix is a request from `binlane state snapshot`. */
#define BL_SNAPSHOT_REQUEST_PREFIX "snapshot/request/"
/* The same with --replace. */
#define BL_SNAPSHOT_REPLACE_PREFIX "snapshot/replace/"
/* Set by an import: another tool took the initial snapshot, so existing tables count as done. */
#define BL_SNAPSHOT_INHERITED_KEY "snapshot/inherited"

/* A table's `after` once its last row was read. */
#define BL_SNAPSHOT_NO_MORE_ROWS "FALSE"

typedef struct bl_snapshot_table {
    struct bl_snapshot_table *next;         /* in the queue */
    struct bl_snapshot_table *next_unsaved; /* among those whose record must be written */
    char *db;
    char *name;
    bool pending;
    bool queued; /* the queue may hold tables that are no longer pending */
    bool unsaved;
    bool dropped;    /* it stays only until its record is removed */
    bool reread;     /* not part of the initial snapshot */
    bool replaces;   /* a truncate must come before its rows */
    bool is_new;     /* it is listed only because no earlier run knew its name */
    bool has_output; /* some of its rows may have been delivered */
    bool announced;  /* this run has emitted its snapshot_begin */
    char *key;       /* names and types of the key columns in `after` */
    char *after;     /* WHERE condition for the unread rows; NULL for all rows */
    char *filter;    /* set if only signals have asked for it: the condition of their rows */
    bl_moved_keys moved;
    unsigned restarts;      /* in this run */
    unsigned wasted_chunks; /* that were read ahead in vain */
} bl_snapshot_table;

/* Zero it and set the first three members. */
typedef struct bl_snapshot_list {
    const bl_context *context;
    const bl_selection *selection;
    bool keeps_state;
    bool replaces_new_tables; /* the consumer may hold their rows from an earlier selection */
    bl_map tables;
    bl_snapshot_table *first;
    bl_snapshot_table *last;
    bl_snapshot_table *first_unsaved;
    uint64_t pending_count;
    bl_globs requests;
    bl_globs replace_requests;
    bool inherited;
    bl_buffer scratch;
    bl_journal removals;
} bl_snapshot_list;

void bl_snapshot_list_clear(bl_snapshot_list *list);

/* A bl_record_fn for each record under BL_SNAPSHOT_PREFIX. */
BL_MUST_USE bl_status bl_snapshot_list_restore(void *user, const char *key, const bl_span *value,
                                               bl_error *err);

static inline bool bl_snapshot_list_unsaved(const bl_snapshot_list *list)
{
    return list->first_unsaved || list->removals.first || list->removals.failed;
}

void bl_snapshot_list_save(bl_snapshot_list *list, bl_journal *journal);

/* NULL if out of memory. */
bl_snapshot_table *bl_snapshot_list_add(bl_snapshot_list *list, const char *db, const char *name);

bl_snapshot_table *bl_snapshot_list_find(bl_snapshot_list *list, const char *db, const char *name);

/* The first pending table, or NULL. */
bl_snapshot_table *bl_snapshot_list_head(bl_snapshot_list *list);

/* For a pending table that is not the head. */
void bl_snapshot_list_put_first(bl_snapshot_list *list, bl_snapshot_table *table);

void bl_snapshot_list_mark_done(bl_snapshot_list *list, bl_snapshot_table *table);
void bl_snapshot_list_rewind(bl_snapshot_list *list, bl_snapshot_table *table);

/* Makes a pending snapshot one of all rows, which no signal can stop. */
void bl_snapshot_table_drop_filter(bl_snapshot_table *table);

/* Call it after changing the table's fields directly. */
void bl_snapshot_list_store(bl_snapshot_list *list, bl_snapshot_table *table);

/* Updates the list after a table is created, dropped or renamed. */
BL_MUST_USE bl_status bl_snapshot_list_apply_ddl(bl_snapshot_list *list, const bl_effect *effect,
                                                 bl_error *err);

/* list_fill.c */

/* Adds the tables that need a snapshot. `resumed`: an earlier run may have delivered changes. */
BL_MUST_USE bl_status bl_snapshot_list_fill(bl_snapshot_list *list, bl_server *server, bool resumed,
                                            bl_error *err);

#endif
