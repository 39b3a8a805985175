#include <malloc.h>
#include <string.h>

#include "cli.h"

static void stop_pipeline(void *pipeline)
{
    bl_pipeline_stop(pipeline);
}

/* librdkafka takes and frees a megabyte for each request, which glibc would give back each time. */
static void keep_freed_memory_for_kafka(const bl_config *config)
{
#ifdef __GLIBC__
    const char *to = bl_config_get(config, "to");
    if (!to || strncasecmp(to, "kafka://", strlen("kafka://")) != 0)
        return;
    mallopt(M_MMAP_THRESHOLD, 4 << 20);
    mallopt(M_TRIM_THRESHOLD, 64 << 20);
#else
    (void)config;
#endif
}

static bl_status run_pipeline(const invocation *call, int input, bl_error *err)
{
    keep_freed_memory_for_kafka(call->config);
    bl_pipeline *pipeline = NULL;
    bl_status status = take_input(call, call->operand_count, input, err);
    if (status == BL_OK)
        status = bl_pipeline_new(call->config, &pipeline, err);
    if (status != BL_OK)
        return status;
    const char *to = bl_config_get(call->config, "to");
    if (!to || strcmp(to, "-") == 0)
        log_expect_records();
    signals_set_stop(stop_pipeline, pipeline);
    const char *address = input == INPUT_SERVER ? bl_config_get(call->config, "metrics") : NULL;
    void *http = NULL;
    if (address)
        status = metrics_start(address, pipeline, &http, err);
    if (status == BL_OK && input == INPUT_SERVER)
        status = reload_start(call, pipeline, err);
    if (status == BL_OK)
        status = bl_pipeline_run(pipeline, err);
    reload_finish();
    metrics_stop(http);
    signals_set_stop(NULL, NULL);
    bl_pipeline_free(pipeline);
    return status;
}

bl_status run_stream(const invocation *call, bl_error *err)
{
    reload_listen();
    return run_pipeline(call, INPUT_SERVER, err);
}

bl_status run_read(const invocation *call, bl_error *err)
{
    return run_pipeline(call, INPUT_FILES, err);
}
