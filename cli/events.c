#include <inttypes.h>

#include "cli.h"

static void stop_events(void *events)
{
    bl_events_stop(events);
}

static void print_event(const bl_event *event)
{
    fputs("{\"file\":", stdout);
    put_json_string(stdout, bl_event_file(event));
    printf(",\"start\":%" PRIu64 ",\"end\":%" PRIu64 ",\"type\":\"%s\",\"type_code\":%u"
           ",\"server_id\":%" PRIu32 ",\"ts_ms\":%" PRIu64 "}\n",
           bl_event_start(event), bl_event_end(event), bl_event_type_name(event),
           bl_event_type(event), bl_event_server_id(event),
           bl_event_timestamp(event) * UINT64_C(1000));
}

static bl_status print_events(bl_events *events, bl_error *err)
{
    bl_status status = BL_OK;
    while (status == BL_OK) {
        const bl_event *event = NULL;
        status = bl_events_next(events, 0, &event, err);
        if (status == BL_AGAIN && (status = flush_output(err)) == BL_OK)
            status = bl_events_next(events, -1, &event, err);
        if (status == BL_OK)
            print_event(event);
        if (status == BL_OK && ferror(stdout))
            status = flush_output(err);
    }
    return status;
}

bl_status run_events(const invocation *call, bl_error *err)
{
    bl_events *events = NULL;
    bl_status status = take_input(call, call->operand_count, INPUT_SERVER | INPUT_FILES, err);
    if (status == BL_OK)
        status = bl_events_open(call->config, &events, err);
    if (status != BL_OK)
        return status;
    signals_set_stop(stop_events, events);
    status = print_events(events, err);
    signals_set_stop(NULL, NULL);
    bl_events_free(events);
    return status;
}
