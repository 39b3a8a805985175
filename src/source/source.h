/* Events with their true positions, from a server or from files. */
#ifndef BL_SOURCE_SOURCE_H
#define BL_SOURCE_SOURCE_H

#include "binlog/event.h"
#include "binlog/gtid_set.h"
#include "source/server.h"

typedef struct bl_source bl_source;
struct bl_source {
    /*
     * The next event, valid until the next call. Among the real ones come marks: heartbeats that
     * start where they end, and say only where the source stands.
     */
    bl_status (*next)(bl_source *source, int timeout_ms, const bl_event **event, bl_error *err);
    void (*free)(bl_source *source);

    bool connected;
    uint64_t reconnects;
    bool misplaced;     /* the last error was a start that is no event boundary */
    bool still_written; /* after BL_END: the last file is not closed yet */
};

typedef struct bl_source_start {
    bl_bookmark at;
    /* Hand out the events before `at` too, from the start of its file, or of the first file. */
    bool lead_in;
    /* In place of `at`: the file with the first transaction that is not in this set. */
    const bl_gtid_set *after;
    /* A look at the log beside the real stream: it logs no plan, and has its own replica id. */
    bool aside;
} bl_source_start;

/* The server must outlive the source. */
BL_MUST_USE bl_status bl_dump_open(bl_server *server, const bl_source_start *start, bl_source **out,
                                   bl_error *err);

/* A start with no file name is the first file's start. */
BL_MUST_USE bl_status bl_files_open(const bl_context *context, const bl_text_list *paths,
                                    const bl_source_start *start, bl_source **out, bl_error *err);

static inline bool bl_event_is_mark(const bl_event *event)
{
    return event->start == event->end;
}

static inline void bl_source_free(bl_source *source)
{
    if (source)
        source->free(source);
}

#endif
