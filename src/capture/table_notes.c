#include "capture/table_notes.h"

#include <stdlib.h>

#include "schema/history.h"

void bl_table_notes_clear(bl_table_notes *notes)
{
    bl_map_clear(&notes->tables, free);
    bl_buffer_clear(&notes->key);
}

bl_table_note *bl_table_notes_find(bl_table_notes *notes, const char *db, const char *table)
{
    return bl_map_get(&notes->tables, bl_name_key(&notes->key, db, table));
}

bl_table_note *bl_table_notes_add(bl_table_notes *notes, const char *db, const char *table)
{
    bl_table_note *note = bl_table_notes_find(notes, db, table);
    if (note || notes->key.failed || !(note = calloc(1, sizeof *note)))
        return note;
    void **slot = bl_map_slot(&notes->tables, bl_buffer_view(&notes->key));
    if (!slot) {
        free(note);
        return NULL;
    }
    *slot = note;
    return note;
}

void bl_table_notes_remove(bl_table_notes *notes, const char *db, const char *table)
{
    free(bl_map_remove(&notes->tables, bl_name_key(&notes->key, db, table)));
}

void bl_table_notes_forget_empty(bl_table_notes *notes)
{
    for (bl_map_entry *entry = NULL;
         notes->has_empty && (entry = bl_map_next(&notes->tables, entry));)
        ((bl_table_note *)entry->value)->is_empty = false;
    notes->has_empty = false;
}
