/* Where records go, together with the store that keeps their checkpoint. */
#ifndef BL_SINK_SINK_H
#define BL_SINK_SINK_H

#include "base/context.h"
#include "format/batch.h"
#include "state/store.h"

/* Used by one thread at a time. */
typedef struct bl_sink bl_sink;
struct bl_sink {
    bool takes_messages;
    bool is_file; /* so no reader sets its pace */
    /* A commit is cheap and a repeat is visible, so commit often. */
    bool repeats_after_kill;
    /* Set by a write after which a commit should come soon, as when a file is due to rotate. */
    bool wants_commit;
    bl_store *store; /* owned by the sink; NULL when no state is kept */

    /* Waits while the sink is stalled. BL_STOPPED: its reader has gone away. */
    bl_status (*write)(bl_sink *sink, const bl_batch *batch, bl_error *err);
    /* Makes all that was written safe, and only then stores the journal. */
    bl_status (*commit)(bl_sink *sink, bl_journal *journal, bl_error *err);
    /* Called while idle. BL_STOPPED as for write, or an error that arose meanwhile. */
    bl_status (*check)(bl_sink *sink, bl_error *err);
    void (*free)(bl_sink *sink);
};

/* Opens what `to` and `state` name, and takes back what was written after the last commit. */
BL_MUST_USE bl_status bl_sink_open(const bl_context *context, bl_sink **out, bl_error *err);

/* Opens the store alone: the `state` file, or the state topic of a Kafka `to`. */
BL_MUST_USE bl_status bl_sink_open_store(const bl_context *context, bl_store_access access,
                                         bl_store **out, bl_error *err);

static inline void bl_sink_free(bl_sink *sink)
{
    if (sink)
        sink->free(sink);
}

#endif
