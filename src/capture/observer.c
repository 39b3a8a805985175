#include <stdlib.h>

#include "capture/internal.h"
#include "source/dump.h"

/* Leaves `from` as it is if the server's oldest file already comes after some of the GTIDs. */
static bl_status find_file_with_gtids(bl_capture *capture, bl_bound *from, bl_error *err)
{
    bl_log_files files = {0};
    bl_status status = bl_server_log_files(capture->server, &files, err);
    for (size_t i = files.count; status == BL_OK && i-- > 0 && from->kind == BL_BOUND_EARLIEST;) {
        bl_file_head head = {0};
        status = bl_dump_read_head(capture->server, files.ends[i].file, &head, err);
        if (head.lists_gtids && !bl_filter_has_gtid_among(&capture->filter, &head.earlier)) {
            from->kind = BL_BOUND_POSITION;
            bl_position_set(&from->position, files.ends[i].file, BL_FIRST_OFFSET);
        }
        bl_file_head_clear(&head);
    }
    free(files.ends);
    return status;
}

bl_status bl_capture_start_in_past(bl_capture *capture, bl_error *err)
{
    capture->from.kind = BL_BOUND_EARLIEST;
    /* A --schema file describes the start, so that must not move. */
    if (capture->filter.flavor == BL_GTID_NONE || capture->context->config->schema)
        return BL_OK;
    return find_file_with_gtids(capture, &capture->from, err);
}

static bool has_unknown_sizes(const bl_table_map *map)
{
    for (size_t i = 0; map->mariadb && i < map->column_count; i++) {
        if (bl_logged_is_old_temporal(map->columns[i].type))
            return true;
    }
    return false;
}

/* Only what observer.h promises, since a whole change would take a tenth of the time. */
static void set_observed(bl_capture *capture, const bl_step *step, bl_op op)
{
    const bl_transaction *transaction = &capture->checkpoint.transaction;
    bl_change *change = &capture->change;
    change->op = op;
    change->serial++;
    change->transaction = transaction;
    change->cursor_file = capture->checkpoint.at.position.file;
    change->end = step->event->end;
    change->timestamp = step->event->timestamp;
    change->time_ms = bl_transaction_time_ms(transaction, change->timestamp);
    change->thread_id = bl_capture_thread(capture, step);
    change->query = bl_buffer_view(&capture->checkpoint.query);
}

void bl_capture_observe_commit(bl_capture *capture, const bl_step *step)
{
    set_observed(capture, step, BL_OP_COMMIT);
    capture->needs.observer->commit(capture->needs.observer->user, &capture->change);
}

bl_status bl_capture_observe_rows(bl_capture *capture, const bl_layout *layout, bl_error *err)
{
    const bl_observer *observer = capture->needs.observer;
    const bl_row_run *run = &capture->run;
    uint64_t count = 0;
    if (has_unknown_sizes(layout->map))
        return BL_END;
    if (bl_rows_count(layout->map, &run->event, &count, err) != BL_OK)
        return bl_failure(err);
    set_observed(capture, &run->step, run->event.op);
    capture->change.db = layout->db;
    capture->change.table_name = layout->name;
    return observer->rows(observer->user, &capture->change, count, run->event.images.size, err);
}

bl_search_start bl_capture_search_start(const bl_capture *capture)
{
    return (bl_search_start){.at = capture->checkpoint.at};
}
