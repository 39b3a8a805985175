/*
 * Positions in relay logs are those of the relay log's own file. A replica may split a transaction
 * over two files. All of it then counts as the first file's, with offsets that run past its end.
 */
#ifndef BL_SOURCE_RELAY_LOG_H
#define BL_SOURCE_RELAY_LOG_H

#include "binlog/tracker.h"

/* A zeroed struct is before the first file. */
typedef struct bl_relay_log {
    bool may_be_in_transaction;
    bool has_seen_gtid;
    bool is_counted_with_earlier; /* the open file's events still go under the earlier name */
} bl_relay_log;

/* Sets the event's position. False for a part of a transaction whose start was not read. */
bool bl_relay_log_track(bl_relay_log *relay, bl_tracker *tracker, bl_event *event);

#endif
