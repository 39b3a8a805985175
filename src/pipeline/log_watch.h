/* How far a stream is from both ends of its server's log. It asks over a connection of its own. */
#ifndef BL_PIPELINE_LOG_WATCH_H
#define BL_PIPELINE_LOG_WATCH_H

#include "source/server.h"

/* A zeroed struct is ready. */
typedef struct bl_log_watch {
    bl_context context;
    bl_server *server;
    char timed_file[BL_FILE_NAME_SIZE];
    uint32_t opened_at; /* of that file */
} bl_log_watch;

typedef struct bl_log_distance {
    uint64_t bytes_behind;
    uint64_t older_files;
    bool expires;
    int64_t seconds_to_purge; /* negative once only the next rotation stands in the way */
} bl_log_distance;

void bl_log_watch_clear(bl_log_watch *watch);

BL_MUST_USE bl_status bl_log_watch_measure(bl_log_watch *watch, const bl_config *config,
                                           const bl_position *streamed,
                                           const bl_position *committed, bl_log_distance *distance,
                                           bl_error *err);

#endif
