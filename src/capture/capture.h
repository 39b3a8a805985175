/* From events to committed changes, each once, and a checkpoint between any two of them. */
#ifndef BL_CAPTURE_CAPTURE_H
#define BL_CAPTURE_CAPTURE_H

#include "base/journal.h"
#include "capture/change.h"

typedef struct bl_capture bl_capture;

/* Visits the stored records under a prefix, in order. */
typedef struct bl_stored {
    bl_status (*scan)(void *store, const char *prefix, bl_record_fn *visit, void *user,
                      bl_error *err);
    void *store;
} bl_stored;

/* Refuses options that are wrong whatever the server says. */
BL_MUST_USE bl_status bl_capture_check_options(const bl_config *config, bl_error *err);

/* `stored` is NULL when no state is kept. It is read only here. */
BL_MUST_USE bl_status bl_capture_open(const bl_context *context, const bl_stored *stored,
                                      bl_capture **out, bl_error *err);
void bl_capture_free(bl_capture *capture);

/*
 * The change is valid until the next call. BL_AGAIN can come before the timeout, also while there
 * is work. After an error, the checkpoint stands just before its cause.
 */
BL_MUST_USE bl_status bl_capture_next(bl_capture *capture, int timeout_ms, const bl_change **change,
                                      bl_error *err);

/* True after a begin record, whose first change is worked out already and must be taken too. */
bool bl_capture_owes_change(const bl_capture *capture);

/* Whether there is anything new to save, at a place where a checkpoint can stand. */
bool bl_capture_can_save(const bl_capture *capture);

/* Whether the stream stands where --past-4gib hold, or a start not yet reached, forbids one. */
bool bl_capture_withholds(const bl_capture *capture);

/* Adds the state as it is after the last change that was handed out. */
void bl_capture_save(bl_capture *capture, bl_journal *journal);

typedef struct bl_capture_report {
    bl_position position;
    uint32_t timestamp; /* of the last transaction */
    bool connected;
    bool caught_up; /* the last thing that the server sent was a heartbeat */
    uint64_t reconnects;
    uint64_t files_past_4gib;
    uint64_t snapshot_rows;
    uint64_t snapshot_rows_expected;
    uint64_t snapshot_tables_left;
} bl_capture_report;

void bl_capture_describe(const bl_capture *capture, bl_capture_report *report);

#endif
