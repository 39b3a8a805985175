/*
 * The script as one transaction. Each statement is followed by a check, which counts a step. The
 * end commits only if all steps were counted, so a client that goes on after errors commits
 * nothing.
 */
#ifndef BL_UNDO_SCRIPT_H
#define BL_UNDO_SCRIPT_H

#include "binlane/undo.h"
#include "format/sql_session.h"
#include "undo/tables.h"

/* Zero it and set the first three members. */
typedef struct bl_script {
    bl_script_fn *write;
    void *user;
    size_t limit; /* on the size of a statement */

    bl_buffer text;    /* not written yet */
    bl_buffer message; /* for the next check */
    bl_sql_settings settings;
    uint64_t steps;
    bool counts_skipped;
} bl_script;

/* What to do if a statement changes fewer rows than it names. */
typedef enum bl_shortfall {
    BL_SHORTFALL_FAILS,
    BL_SHORTFALL_IS_COUNTED,
    BL_SHORTFALL_IS_FINE
} bl_shortfall;

typedef struct bl_script_statement {
    bl_span sql; /* without a semicolon */
    const bl_undo_table *table;
    bl_sql_settings settings;
    uint64_t rows;
    bl_shortfall shortfall;
} bl_script_statement;

void bl_script_clear(bl_script *script);

void bl_script_begin(bl_script *script);
BL_MUST_USE bl_status bl_script_add(bl_script *script, const bl_script_statement *statement,
                                    bl_error *err);

/* Sets a user variable, in pieces that stay under the limit. Number 0 is the script's own. */
BL_MUST_USE bl_status bl_script_set_variable(bl_script *script, uint32_t number, bl_span bytes,
                                             bl_error *err);

BL_MUST_USE bl_status bl_script_end(bl_script *script, bl_error *err);

#endif
