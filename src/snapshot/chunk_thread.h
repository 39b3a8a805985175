/* A thread that reads one chunk into a spool, in a read view and on a connection of its own. */
#ifndef BL_SNAPSHOT_CHUNK_THREAD_H
#define BL_SNAPSHOT_CHUNK_THREAD_H

#include "snapshot/chunk.h"

typedef struct bl_chunk_thread bl_chunk_thread;

/*
 * Takes the connection over, also on failure. It copies the query's texts; its table must outlive
 * the thread.
 */
BL_MUST_USE bl_status bl_chunk_thread_start(const bl_context *context, bl_connection *connection,
                                            const bl_chunk_query *query, bl_chunk_thread **out,
                                            bl_error *err);

/* Makes the thread end soon. */
void bl_chunk_thread_cancel(bl_chunk_thread *self);
void bl_chunk_thread_free(bl_chunk_thread *self);

/* These wait for a short time, and return BL_AGAIN if the thread has not got that far. */

/* The condition of the next chunk, as from bl_chunk_find_next. It belongs to the thread. */
BL_MUST_USE bl_status bl_chunk_thread_await_next(bl_chunk_thread *self, const char **condition,
                                                 bl_error *err);
BL_MUST_USE bl_status bl_chunk_thread_await_rows(bl_chunk_thread *self, bl_error *err);

/* Gives the connection back once the rows are read. NULL before, and after a failure. */
bl_connection *bl_chunk_thread_take_connection(bl_chunk_thread *self);

/* Once the rows are read: moves them into `chunk`. */
void bl_chunk_thread_take_rows(bl_chunk_thread *self, bl_chunk *chunk);

#endif
