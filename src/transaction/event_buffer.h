/* Buffers the events of one transaction until it commits or rolls back. */
#ifndef BL_TRANSACTION_EVENT_BUFFER_H
#define BL_TRANSACTION_EVENT_BUFFER_H

#include "binlog/event.h"
#include "os/spool.h"

/*
 * Zero it and set `spool`. For XA the spool is saved in the state, so its layout must not change.
 */
typedef struct bl_event_buffer {
    bl_spool *spool;
    uint64_t last_savepoint; /* offset of its record; 0 if none */
    uint64_t last_statement; /* offset of its record; 0 if none */
    bl_buffer scratch;

    /* For reading the events back. */
    uint64_t read_offset;
    char file[BL_FILE_NAME_SIZE];
    bl_event event;
} bl_event_buffer;

void bl_event_buffer_clear(bl_event_buffer *buffer);
void bl_event_buffer_reset(bl_event_buffer *buffer);

BL_MUST_USE bl_status bl_event_buffer_add(bl_event_buffer *buffer, const bl_event *event,
                                          bool is_statement, bl_error *err);

/* `event` gives the file name; `name` is as logged, with its quotes. */
BL_MUST_USE bl_status bl_event_buffer_add_savepoint(bl_event_buffer *buffer, const bl_event *event,
                                                    bl_span name, bl_error *err);

/*
 * These discard row events. Statements are kept, because a rollback does not undo their changes to
 * non-transactional tables.
 */
BL_MUST_USE bl_status bl_event_buffer_roll_back(bl_event_buffer *buffer, bl_error *err);
BL_MUST_USE bl_status bl_event_buffer_roll_back_to(bl_event_buffer *buffer, const bl_event *event,
                                                   bl_span name, bl_error *err);

/* Puts the next event that was not rolled back in `buffer->event`. BL_END after the last. */
BL_MUST_USE bl_status bl_event_buffer_next(bl_event_buffer *buffer, bl_error *err);

#endif
