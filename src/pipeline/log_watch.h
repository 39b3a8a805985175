/* Measures the stream's lag, and the time until its binlog is purged, on a separate connection. */
#ifndef BL_PIPELINE_LOG_WATCH_H
#define BL_PIPELINE_LOG_WATCH_H

#include "source/server.h"

/* A zeroed struct is ready. */
typedef struct bl_log_watch {
    bl_config config; /* a shallow copy of the stream's, with short timeouts */
    bl_context context;
    bl_server *server;
    char timed_file[BL_FILE_NAME_SIZE];
    uint32_t opened_at; /* creation time of `timed_file` */
} bl_log_watch;

typedef struct bl_log_distance {
    uint64_t bytes_behind;
    uint64_t older_files;
    bool expires;
    int64_t seconds_to_purge; /* negative once expired: the next rotation may purge it */
} bl_log_distance;

void bl_log_watch_clear(bl_log_watch *watch);

BL_MUST_USE bl_status bl_log_watch_measure(bl_log_watch *watch, const bl_config *config,
                                           const bl_position *streamed,
                                           const bl_position *committed, bl_log_distance *distance,
                                           bl_error *err);

#endif
