/*
 * Why the last run stopped, and the stops that `binlane state skip` has marked. They are stored
 * separately from the checkpoint, since a run can stop where no checkpoint can be saved.
 */
#ifndef BL_RESUME_STOP_H
#define BL_RESUME_STOP_H

#include "base/context.h"
#include "base/position.h"
#include "base/store.h"

typedef enum bl_stop_kind {
    BL_STOP_NONE,
    BL_STOP_UNSKIPPABLE, /* such as a purged log or a lost server */
    BL_STOP_AT_EVENT,    /* the capture cannot turn an event into changes */
    BL_STOP_AT_CHANGE    /* the format or the sink rejects one change */
} bl_stop_kind;

typedef struct bl_stop_place {
    bl_stop_kind kind;
    bl_position position; /* of the event, or the change's cursor */
    uint64_t index;       /* of that cursor */
} bl_stop_place;

typedef struct bl_stop {
    bl_stop_place place;
    char reason[BL_ERROR_SIZE];
} bl_stop;

/* `place` is NULL for a stop that cannot be skipped. The error's message is the reason. */
void bl_stop_set(bl_stop *stop, const bl_stop_place *place, const bl_error *cause);

/* The same for a rejected change. A snapshot row has no stable cursor, so it cannot be skipped. */
void bl_stop_set_at_cursor(bl_stop *stop, const char *cursor, const bl_error *cause);

/* If the stop can be skipped, appends how to the message. Returns the error's status. */
bl_status bl_stop_advise(const bl_stop *stop, bool keeps_state, bl_error *err);

/* Commits only the stop. A failure is just logged, so that it does not hide the stop's error. */
void bl_stop_record(const bl_context *context, bl_store *store, const bl_stop *stop);

/*
 * For an error before streaming started. Usage errors and outages are not recorded, since they say
 * nothing about the stream.
 */
void bl_stop_record_failed_start(const bl_context *context, bl_store *store, const bl_error *cause);

/* A zeroed struct has no stop and no skips. */
typedef struct bl_stops {
    bl_stop last;
    bool last_unsaved;
    bl_stop_place *skips;
    size_t skip_count;
    bl_journal unsaved; /* changes to the skips */
} bl_stops;

void bl_stops_clear(bl_stops *stops);
BL_MUST_USE bl_status bl_stops_load(bl_stops *stops, bl_store *store, bl_error *err);

/* Call it with every checkpoint. */
void bl_stops_save(bl_stops *stops, bl_journal *journal);

/* Whether a skip covers `place`. A skip at an event also covers the rest of its transaction. */
bool bl_stops_skips(const bl_stops *stops, const bl_stop_place *place, uint64_t transaction_start);

/* Makes the next run skip the last stop, which must be skippable. */
BL_MUST_USE bl_status bl_stops_skip_last(bl_stops *stops, bl_error *err);

/* Removes the stop and the skips before `position`, or all of them if it is NULL. */
void bl_stops_forget_before(bl_stops *stops, const bl_position *position);

#endif
