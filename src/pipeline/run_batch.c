/* What both ways of writing records do with the sink's batch: send it, or stop before a change. */
#include "format/writer.h"
#include "pipeline/run_internal.h"

void bl_run_on_stall(void *user, uint64_t more_ms, uint64_t total_ms)
{
    bl_run *run = user;
    bl_capture_on_stall(run->capture, more_ms, total_ms);
    /* Rows that came back from the workers can fill the backlog before a batch ends. */
    bl_metrics_publish(run->metrics, run->capture, &(bl_position){0});
    bl_run_log_watch_sink(&run->log);
}

bl_status bl_run_send_batch(bl_run *run, bl_error *err)
{
    run->has_sent = true;
    run->uncommitted += bl_sink_thread_job(run->writer)->batch.bytes.size;
    return bl_sink_thread_send(run->writer, bl_run_on_stall, run, err);
}

bl_status bl_run_stop_at(bl_run *run, const bl_change *change, bl_status status, bl_error *err)
{
    if (status != BL_BLOCKED)
        return status;
    bl_buffer cursor = {0};
    bl_write_cursor(&cursor, change);
    bl_stop_set_at_cursor(&run->stop, bl_buffer_terminated(&cursor), err);
    bl_buffer_clear(&cursor);
    return bl_stop_advise(&run->stop, run->sink->store != NULL, err);
}
