/*
 * For a command that looks back at the log once, and gives a bl_observer in its bl_needs. Without
 * --from it starts at the oldest file, or at the one with the first transaction of --gtid. DDL goes
 * to the observer in place of records and warnings.
 */
#ifndef BL_CAPTURE_OBSERVER_H
#define BL_CAPTURE_OBSERVER_H

#include "capture/capture.h"

/* Each function gets a change without rows, which is valid until it returns. */
typedef struct bl_observer {
    void *user;

    /*
     * DDL, a truncate, or DML without row events, on any table. `is_chosen` says that it is on a
     * captured table, in a chosen transaction.
     */
    bl_status (*statement)(void *user, const bl_change *change, const bl_outcome *outcome,
                           bool is_chosen, bl_error *err);

    /*
     * If these are set, rows are counted and not decoded, except where --where or their type needs
     * it. They may then come from a transaction that never commits. Their change has only its
     * names, operation, transaction, cursor file, end, times, thread and query.
     */
    bl_status (*rows)(void *user, const bl_change *change, uint64_t count, uint64_t bytes,
                      bl_error *err);
    void (*commit)(void *user, const bl_change *change);
} bl_observer;

/* Turns off the options that only a stream has. Without --until, the end is the log's. */
BL_MUST_USE bl_status bl_observer_settle_options(bl_config *config, bl_error *err);

typedef bl_status bl_row_seen_fn(void *user, const bl_change *change, bl_error *err);

/* Reads to the end, and gives `seen` the rows that are decoded. */
BL_MUST_USE bl_status bl_capture_observe(bl_capture *capture, bl_row_seen_fn *seen, bl_error *err);

/* For a search of the log after the last change. */
bl_search_start bl_capture_search_start(const bl_capture *capture);

#endif
