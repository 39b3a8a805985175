#include "undo/notes.h"

#include <stdarg.h>
#include <stdio.h>

#include "format/sql_session.h"
#include "value/sql_text.h"

enum {
    MAX_NOTES = 25 /* of one topic */
};

static const char *const topic_names[] = {
    [BL_NOTE_RESTORED] = "tables that are restored",
    [BL_NOTE_TABLE] = "warnings about tables",
    [BL_NOTE_LOST_ROWS] = "statements whose rows are not in the log",
    [BL_NOTE_CASCADE] = "cascades",
    [BL_NOTE_TRIGGER] = "triggers",
    [BL_NOTE_DDL] = "DDL statements",
};

void bl_notes_clear(bl_notes *notes)
{
    for (size_t i = 0; i < BL_NOTE_TOPIC_COUNT; i++)
        bl_buffer_clear(&notes->texts[i]);
    bl_map_clear(&notes->seen, NULL);
}

void bl_notes_add(bl_notes *notes, bl_note_topic topic, const char *format, ...)
{
    char text[BL_SQL_COMMENT_LIMIT + 2];
    va_list args;
    va_start(args, format);
    (void)vsnprintf(text, sizeof text, format, args);
    va_end(args);
    if (bl_map_get(&notes->seen, bl_span_text(text)) || ++notes->counts[topic] > MAX_NOTES)
        return;
    void **slot = bl_map_slot(&notes->seen, bl_span_text(text));
    if (slot)
        *slot = notes;
    bl_buffer_append(&notes->texts[topic], text, strlen(text) + 1);
    notes->failed |= !slot || notes->texts[topic].failed;
}

static void write_note(const bl_context *context, bl_note_topic topic, const char *text,
                       bl_buffer *sql)
{
    char line[BL_SQL_COMMENT_LIMIT + 2];
    bool warns = topic != BL_NOTE_RESTORED;
    bl_log(context, warns ? BL_LOG_WARNING : BL_LOG_INFO, "%s", text);
    (void)snprintf(line, sizeof line, "%s%s", warns ? "warning: " : "", text);
    bl_sql_comment(sql, bl_span_text(line), BL_SQL_COMMENT_LIMIT);
}

bl_status bl_notes_write(const bl_notes *notes, const bl_context *context, bl_buffer *sql,
                         bl_error *err)
{
    if (notes->failed)
        return bl_fail_memory(err);
    for (bl_note_topic topic = 0; topic < BL_NOTE_TOPIC_COUNT; topic++) {
        for (bl_span rest = bl_buffer_view(&notes->texts[topic]); rest.size > 0;)
            write_note(context, topic, (const char *)bl_span_split(&rest, '\0').data, sql);
        if (notes->counts[topic] <= MAX_NOTES)
            continue;
        char text[128];
        (void)snprintf(text, sizeof text, "there are %" PRIu64 " more %s",
                       notes->counts[topic] - MAX_NOTES, topic_names[topic]);
        write_note(context, topic, text, sql);
    }
    return bl_buffer_check(sql, err);
}
