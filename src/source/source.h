/* Binlog events with their 64-bit positions, from a server or from files. */
#ifndef BL_SOURCE_SOURCE_H
#define BL_SOURCE_SOURCE_H

#include "binlog/event.h"
#include "source/file_gap.h"
#include "source/server.h"

typedef struct bl_source bl_source;
struct bl_source {
    /*
     * The next event, valid until the next call. Some are position markers: heartbeats with start
     * == end, which are not in the file and only report the current position.
     */
    bl_status (*next)(bl_source *source, int timeout_ms, const bl_event **event, bl_error *err);
    /*
     * BL_OK if the last event's transaction has its commit in the log, and BL_END if not.
     * `logged_end` is where its GTID event says that it ends, or 0.
     */
    bl_status (*find_commit)(bl_source *source, uint64_t logged_end, bl_error *err);
    /* For files: the bytes on disk that are not read yet; 0 for a pipe. NULL for a server. */
    uint64_t (*count_unread)(const bl_source *source);
    void (*free)(bl_source *source);

    bool connected;
    uint64_t silent_ms; /* how long a connected server has sent nothing, not even a heartbeat */
    uint64_t reconnects;
    bool bad_start;     /* the last error was a start that is not an event boundary */
    bool still_written; /* after BL_END: the server has not closed the last file */
};

typedef struct bl_source_start {
    bl_resume_point at;
    /* Also return the events before `at`: from its file's start, or from the first file given. */
    bool from_file_start;
    /* Instead of `at`: start in the file with the first transaction that is not in this set. */
    const bl_gtid_set *after;
    /* A short search beside the main stream: logs no start, and uses a random replica id. */
    bool auxiliary;
    bl_gap_rules gaps;
} bl_source_start;

/* The server's log, and what --archive has of its purged files. The server must outlive it. */
BL_MUST_USE bl_status bl_server_log_open(bl_server *server, const bl_source_start *start,
                                         bl_source **out, bl_error *err);

/* A start with no file name means the start of the first file. */
BL_MUST_USE bl_status bl_files_open(const bl_context *context, const bl_text_list *paths,
                                    const bl_source_start *start, bl_source **out, bl_error *err);

static inline bool bl_event_is_marker(const bl_event *event)
{
    return event->start == event->end;
}

static inline void bl_source_free(bl_source *source)
{
    if (source)
        source->free(source);
}

#endif
