/* The events of one transaction, held back until its outcome is known. */
#ifndef BL_CAPTURE_HOLD_H
#define BL_CAPTURE_HOLD_H

#include "binlog/event.h"
#include "source/spool.h"

/* Set `spool` in a zeroed struct. The spool's bytes are stored for XA, so their layout is fixed. */
typedef struct bl_hold {
    bl_spool *spool;
    uint64_t last_savepoint; /* where its record starts; 0 without */
    uint64_t last_statement; /* likewise */
    bl_buffer scratch;

    /* While it is read back. */
    uint64_t read_offset;
    char file[BL_FILE_NAME_SIZE];
    bl_event event;
} bl_hold;

void bl_hold_clear(bl_hold *hold);
void bl_hold_empty(bl_hold *hold);

BL_MUST_USE bl_status bl_hold_add(bl_hold *hold, const bl_event *event, bool is_statement,
                                  bl_error *err);

/* `event` gives the place; `name` is as logged, with its quotes. */
BL_MUST_USE bl_status bl_hold_add_savepoint(bl_hold *hold, const bl_event *event, bl_span name,
                                            bl_error *err);

/*
 * These undo rows. Statements stay, since a rollback does not undo what they did to a table
 * without transactions.
 */
BL_MUST_USE bl_status bl_hold_roll_back(bl_hold *hold, bl_error *err);
BL_MUST_USE bl_status bl_hold_roll_back_to(bl_hold *hold, const bl_event *event, bl_span name,
                                           bl_error *err);

/* The next event that was not undone, in `hold->event`. BL_END after the last. */
BL_MUST_USE bl_status bl_hold_next(bl_hold *hold, bl_error *err);

#endif
