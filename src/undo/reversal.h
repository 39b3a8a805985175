/* The statement that takes one change back. */
#ifndef BL_UNDO_REVERSAL_H
#define BL_UNDO_REVERSAL_H

#include "undo/change_spool.h"
#include "undo/script.h"

typedef enum bl_reversal_kind {
    BL_REVERSAL_INSERT,
    BL_REVERSAL_INSERT_IF_ABSENT,
    BL_REVERSAL_UPSERT,
    BL_REVERSAL_UPDATE,
    BL_REVERSAL_DELETE
} bl_reversal_kind;

/* In both rows, what the statement does not need is absent. */
typedef struct bl_reversal {
    bl_reversal_kind kind;
    const bl_undo_table *table;
    bl_literal *current;  /* the row that the change left; NULL if it deleted it */
    bl_literal *restored; /* NULL if the change inserted it */
    bl_sql_settings settings;
    bl_shortfall shortfall;
    bool has_key; /* which finds the row, and stays the same */
} bl_reversal;

static inline bool bl_reversal_inserts(bl_reversal_kind kind)
{
    return kind <= BL_REVERSAL_UPSERT;
}

/* It takes over the change's rows. False if there is nothing to do. */
bool bl_reversal_plan(bl_reversal *reversal, const bl_undo_table *table,
                      const bl_spooled_change *change, int on_conflict);

/* The bytes of its literals. */
uint64_t bl_reversal_size(const bl_reversal *reversal);

/* Moves its long values into user variables. */
BL_MUST_USE bl_status bl_reversal_use_variables(bl_reversal *reversal, bl_script *script,
                                                bl_error *err);

/* For the kinds that insert: what follows the values. */
void bl_reversal_write_ending(const bl_reversal *reversal, bl_buffer *sql);

/* For the other kinds: the whole statement. */
void bl_reversal_write(const bl_reversal *reversal, bl_buffer *sql);

#endif
