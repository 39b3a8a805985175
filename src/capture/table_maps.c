/* The events that come before a statement's rows: its text, and the maps of its tables. */
#include "binlog/row_events.h"
#include "capture/internal.h"

/* Longer ROWS_QUERY statements are dropped: they are informational, and go into checkpoints. */
enum {
    LONGEST_QUERY = 256 * 1024
};

bl_status bl_capture_handle_rows_query(bl_capture *capture, const bl_event *event)
{
    bl_reader in = bl_reader_over(event->body);
    if (event->type == BL_EVENT_ROWS_QUERY)
        bl_reader_skip(&in, 1); /* a length byte, which overflows for long statements */
    bl_span query = bl_reader_rest(&in);
    bl_buffer_reset(&capture->checkpoint.query);
    if (capture->needs.query && query.size <= LONGEST_QUERY &&
        !bl_selection_hides_query(&capture->selection, query))
        bl_buffer_span(&capture->checkpoint.query, query);
    return BL_AGAIN;
}

/* Runs once for each table after each DDL statement. */
static bl_status note_first_use(bl_capture *capture, bl_layout *layout, bl_error *err)
{
    bl_table_notes *notes = &capture->notes;
    bl_table_note *note = layout->captured ? bl_table_notes_add(notes, layout->db, layout->name)
                                           : bl_table_notes_find(notes, layout->db, layout->name);
    if (!note && (layout->captured || notes->key.failed))
        return bl_fail_memory(err);
    if (note) {
        note->is_empty = false;
        note->is_written = true;
    }
    layout->mapped_generation = capture->definitions.generation;
    if (!capture->has_column_rules || !capture->needs.query)
        return BL_OK;
    const bl_table_def *def = bl_definitions_known(&capture->definitions, layout->db, layout->name);
    return bl_selection_hides_any(&capture->selection, layout->db, layout->name, def,
                                  &layout->hides_columns, err);
}

bl_status bl_capture_handle_table_map(bl_capture *capture, const bl_step *step, bl_error *err)
{
    uint64_t table_id = 0;
    bl_span bytes;
    if (bl_table_map_event_parse(step->event, &table_id, &bytes, err) != BL_OK ||
        (step->replayed && bl_capture_move_table_map(capture, &bytes, err) != BL_OK) ||
        bl_layouts_use(&capture->layouts, table_id, bytes, err) != BL_OK)
        return bl_event_wrap_error(step->event, err);
    bl_layout *layout = bl_layouts_find(&capture->layouts, table_id);
    if (layout->mapped_generation != capture->definitions.generation &&
        note_first_use(capture, layout, err) != BL_OK)
        return bl_failure(err);
    /* All of a statement's tables are mapped before its first row, also those of triggers. */
    if (layout->hides_columns)
        bl_buffer_reset(&capture->checkpoint.query);
    return BL_AGAIN;
}
