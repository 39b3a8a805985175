/* The steps of bl_undo_write, and what they share. */
#ifndef BL_UNDO_INTERNAL_H
#define BL_UNDO_INTERNAL_H

#include "capture/observer.h"
#include "format/sql_session.h"
#include "undo/change_spool.h"
#include "undo/notes.h"
#include "undo/tables.h"

/* Where a transaction starts, and when it was committed. */
typedef struct bl_undo_mark {
    bl_position position;
    uint64_t time_ms;
} bl_undo_mark;

typedef struct bl_undoer {
    bl_context context;
    bl_observer observer;
    bl_capture *capture;
    bl_server *server; /* the capture's; NULL for files */

    bl_undo_tables tables;
    bl_change_spool spool;
    bl_notes notes;

    bl_literals literals;
    uint64_t serial;
    bl_sql_origin origin;
    uint64_t changes;
    uint64_t transactions;
    bl_undo_mark first;
    bl_undo_mark last;
} bl_undoer;

/* collect.c: opens the capture, and fills the spool. */
BL_MUST_USE bl_status bl_undo_collect(bl_undoer *undoer, bl_error *err);

/* fit.c: sets each table's `def` and `sql`, and adds the notes on tables. */
BL_MUST_USE bl_status bl_undo_fit_tables(bl_undoer *undoer, bl_error *err);

/* side_effects.c. `schema` is today's, and has the tables whose foreign keys are to be checked. */
BL_MUST_USE bl_status bl_undo_note_side_effects(bl_undoer *undoer, bl_schema *schema,
                                                bl_error *err);

#endif
