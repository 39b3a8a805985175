/* Decides which changes of the captured tables are delivered. */
#include "capture/internal.h"

static bool takes_snapshot_rows(const bl_filter *filter)
{
    return bl_filter_takes_op(filter, BL_OP_READ) &&
           bl_filter_takes_transaction(filter, &(bl_gtid){0}, 0);
}

bl_status bl_capture_start_filter(bl_capture *capture, bl_error *err)
{
    const bl_filter *filter = &capture->filter;
    const bl_server_facts *facts = capture->server ? &capture->server->facts : NULL;
    if (facts && bl_filter_check_server(filter, facts->mariadb, facts->version, err) != BL_OK)
        return bl_failure(err);
    if (facts && !facts->gtids && filter->flavor != BL_GTID_NONE)
        return bl_fail(err, BL_USAGE,
                       "gtid: the server's gtid_mode is not ON. Choose with --from and --until");
    if (filter->where)
        bl_log(capture->context, BL_LOG_INFO, "--where tests %s", bl_where_images(filter->where));
    if (capture->context->config->snapshot != BL_SNAPSHOT_NONE && !takes_snapshot_rows(filter))
        bl_log(
            capture->context, BL_LOG_WARNING,
            "the snapshot's rows are left out: they have no GTID or thread, and --op calls them r");
    return BL_OK;
}

bool bl_capture_chooses_transaction(const bl_capture *capture, const bl_step *step)
{
    return bl_filter_takes_transaction(&capture->filter, &capture->gtid,
                                       bl_capture_thread(capture, step));
}

/* A GTID's source is its UUID, or on MariaDB its domain and server. */
static bl_status check_gtid_source(const bl_capture *capture, bool *is_captured, bl_error *err)
{
    const bl_selection *selection = &capture->selection;
    const char *gtid = capture->checkpoint.transaction.gtid;
    if ((!selection->lists[BL_PATTERN_INCLUDE_GTID_SOURCES] &&
         !selection->lists[BL_PATTERN_EXCLUDE_GTID_SOURCES]) ||
        capture->context->config->keeps_all_gtid_sources || gtid[0] == '\0')
        return BL_OK;
    char source[BL_GTID_TEXT_SIZE];
    const char *end = strchr(gtid, ':') ? strchr(gtid, ':') : strrchr(gtid, '-');
    bl_span_copy(bl_span_of(gtid, (size_t)(end - gtid)), source, sizeof source);
    *is_captured = bl_selection_lists_allow(selection, BL_PATTERN_INCLUDE_GTID_SOURCES, source);
    return bl_selection_status(selection, err);
}

/* MariaDB logs a delete from a system-versioned table as an update. */
static bool may_hold_chosen_op(const bl_capture *capture, const bl_layout *layout)
{
    const bl_row_run *run = &capture->run;
    bool may_have_history = run->step.event->format.mariadb && !bl_capture_only_counts(capture) &&
                            (layout->schema_generation != capture->definitions.generation ||
                             layout->table->has_history);
    return bl_filter_takes_op(&capture->filter, run->event.op) ||
           (run->event.op == BL_OP_UPDATE && may_have_history);
}

bl_status bl_capture_chooses_event(const bl_capture *capture, const bl_layout *layout,
                                   bool *chooses, bl_error *err)
{
    const bl_step *step = &capture->run.step;
    const bl_log_format *format = &step->event->format;
    *chooses = true;
    if (capture->filter.is_active) {
        if (bl_filter_check_server(&capture->filter, format->mariadb, format->server_version,
                                   err) != BL_OK)
            return bl_failure(err);
        *chooses =
            bl_capture_chooses_transaction(capture, step) && may_hold_chosen_op(capture, layout);
    }
    return *chooses ? check_gtid_source(capture, chooses, err) : BL_OK;
}

bl_status bl_capture_chooses_from_snapshot(bl_capture *capture, bool *chooses, bl_error *err)
{
    const bl_change *change = &capture->change;
    bl_filter *filter = &capture->filter;
    bool is_about_rows = change->op == BL_OP_READ || change->op == BL_OP_TRUNCATE;
    /* A table that starts over keeps its truncate, or the rows that follow would come twice. */
    *chooses = !is_about_rows || takes_snapshot_rows(filter);
    if (*chooses && change->op == BL_OP_READ)
        return bl_filter_takes_row(filter, change, chooses, err);
    return BL_OK;
}
