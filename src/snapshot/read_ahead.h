/*
 * --snapshot-threads: other connections read the chunks that come next, of this table and the
 * following ones. Such a chunk starts once all transactions before one low watermark are visible,
 * and is complete before its own low watermark is taken. Its window spans the two, so its rows can
 * stand in for those of its own view. The order of rows and the state are those of one connection,
 * and a chunk that cannot be used is just read again.
 */
#ifndef BL_SNAPSHOT_READ_AHEAD_H
#define BL_SNAPSHOT_READ_AHEAD_H

#include "snapshot/list.h"
#include "snapshot/snapshot.h"

typedef struct bl_read_ahead bl_read_ahead;

/* NULL if out of memory. The functions below accept NULL for a snapshot with one connection. */
bl_read_ahead *bl_read_ahead_new(bl_snapshot *snapshot, size_t connections);
void bl_read_ahead_free(bl_read_ahead *ahead);

/* Drops all chunks, and disconnects. */
void bl_read_ahead_stop(bl_read_ahead *ahead);

/* Call it before the low watermark is taken. BL_AGAIN while the next chunk is still being read. */
BL_MUST_USE bl_status bl_read_ahead_await(bl_read_ahead *ahead, bl_error *err);

/*
 * Call it once the view is open. It takes over the view's chunk if that was read, and starts on
 * further ones if `is_at_low`, that is, if the stream has passed no transaction after `low`.
 */
BL_MUST_USE bl_status bl_read_ahead_advance(bl_read_ahead *ahead, bool is_at_low, bl_error *err);

/* For each streamed row. `replaces_row` if the consumer keeps it in place of the snapshot's row. */
void bl_read_ahead_on_change(bl_read_ahead *ahead, const bl_snapshot_table *table,
                             const bl_change *change, bool replaces_row);

/* For a table that DDL names, before the list changes. `table` may be NULL. */
void bl_read_ahead_on_ddl(bl_read_ahead *ahead, const bl_snapshot_table *table);

#endif
