/* Raw binlog events, each with its true start and end. */
#ifndef BINLANE_EVENTS_H
#define BINLANE_EVENTS_H

#include "binlane/types.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct bl_events bl_events;

/* Reads `url` or each `file`, within `from` and `until`. The options are copied. */
BL_API BL_MUST_USE bl_status bl_events_open(const bl_config *config, bl_events **out,
                                            bl_error *err);
BL_API void bl_events_free(bl_events *events);

/*
 * The event is valid until the next call. BL_AGAIN after `timeout_ms`, where -1 waits for ever.
 * BL_END at `until` or at the end of the files.
 */
BL_API BL_MUST_USE bl_status bl_events_next(bl_events *events, int timeout_ms,
                                            const bl_event **event, bl_error *err);

/* Makes bl_events_next return BL_STOPPED. Safe in a signal handler and from another thread. */
BL_API void bl_events_stop(bl_events *events);

BL_API const char *bl_event_file(const bl_event *event);
BL_API uint64_t bl_event_start(const bl_event *event);
BL_API uint64_t bl_event_end(const bl_event *event);
BL_API unsigned bl_event_type(const bl_event *event);
BL_API const char *bl_event_type_name(const bl_event *event);
BL_API uint32_t bl_event_server_id(const bl_event *event);
BL_API uint32_t bl_event_timestamp(const bl_event *event);

/* As in the file, with header and checksum. Their number is the end less the start. */
BL_API const uint8_t *bl_event_bytes(const bl_event *event);

#ifdef __cplusplus
}
#endif

#endif
