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
 * The event is valid until the next call. Returns BL_AGAIN after `timeout_ms` (-1 waits forever),
 * and BL_END at `until` or the end of the files.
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

/* The raw event, with header and checksum. Its size is bl_event_end minus bl_event_start. */
BL_API const uint8_t *bl_event_bytes(const bl_event *event);

#ifdef __cplusplus
}
#endif

#endif
