/* What this run has seen of each table. A table's note goes when the table does. */
#ifndef BL_CAPTURE_TABLE_NOTES_H
#define BL_CAPTURE_TABLE_NOTES_H

#include "base/buffer.h"
#include "base/map.h"

typedef struct bl_table_note {
    bool is_empty;   /* it was created or truncated, and not written since */
    bool is_written; /* so it exists, even if its definition is not known */
    bool warned_anonymous;
    bool warned_cascades;
    uint64_t described_hash; /* of its last schema record; 0 if it has had none */
    uint64_t described_serial;
} bl_table_note;

/* A zeroed struct is empty. */
typedef struct bl_table_notes {
    bl_map tables; /* by bl_name_key */
    bl_buffer key;
    bool has_empty; /* some note may say `is_empty` */
} bl_table_notes;

void bl_table_notes_clear(bl_table_notes *notes);
bl_table_note *bl_table_notes_find(bl_table_notes *notes, const char *db, const char *table);

/* Finds the note or adds it. NULL if out of memory. */
bl_table_note *bl_table_notes_add(bl_table_notes *notes, const char *db, const char *table);
void bl_table_notes_remove(bl_table_notes *notes, const char *db, const char *table);

/* For writes whose tables are not looked at. */
void bl_table_notes_forget_empty(bl_table_notes *notes);

#endif
