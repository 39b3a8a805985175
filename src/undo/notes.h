/* What the script restores and what it cannot, for its head and for the log. */
#ifndef BL_UNDO_NOTES_H
#define BL_UNDO_NOTES_H

#include "base/buffer.h"
#include "base/context.h"
#include "base/map.h"

/* In the order of the head. All but the first are warnings. */
typedef enum bl_note_topic {
    BL_NOTE_RESTORED,
    BL_NOTE_TABLE,
    BL_NOTE_LOST_ROWS,
    BL_NOTE_CASCADE,
    BL_NOTE_TRIGGER,
    BL_NOTE_DDL,
    BL_NOTE_TOPIC_COUNT
} bl_note_topic;

/* A zeroed struct is empty. It remembers running out of memory. */
typedef struct bl_notes {
    bl_buffer texts[BL_NOTE_TOPIC_COUNT]; /* each ends with a NUL */
    uint64_t counts[BL_NOTE_TOPIC_COUNT];
    bl_map seen;
    bool failed;
} bl_notes;

void bl_notes_clear(bl_notes *notes);

/* A note that is there already is not added again. Past a limit, notes are only counted. */
BL_PRINTF(3, 4) void bl_notes_add(bl_notes *notes, bl_note_topic topic, const char *format, ...);

/* Logs the notes, and appends them to `sql` as comments. */
BL_MUST_USE bl_status bl_notes_write(const bl_notes *notes, const bl_context *context,
                                     bl_buffer *sql, bl_error *err);

#endif
