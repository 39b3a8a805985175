#include <stdlib.h>

#include "api/handle.h"
#include "binlane/pipeline.h"
#include "pipeline/copy_run.h"
#include "pipeline/run.h"
#include "pipeline/sinks.h"

struct bl_pipeline {
    bl_context context;
    bl_metrics metrics;
    bl_run *run; /* NULL for a database */
    bool has_run;
};

bl_status bl_pipeline_new(const bl_config *config, bl_pipeline **out, bl_error *err)
{
    if (bl_sink_check_past_4gib(config, err) != BL_OK)
        return bl_failure(err);
    bl_pipeline *pipeline = calloc(1, sizeof *pipeline);
    if (!pipeline)
        return bl_fail_memory(err);
    bl_metrics_init(&pipeline->metrics);
    bl_status status = bl_context_init(&pipeline->context, config, err);
    if (status == BL_OK)
        status = bl_sink_settle_options((bl_config *)pipeline->context.config, err);
    if (status == BL_OK && !bl_sink_is_database(config))
        status = bl_run_new(&pipeline->context, &pipeline->metrics, &pipeline->run, err);
    if (status == BL_OK)
        *out = pipeline;
    else
        bl_pipeline_free(pipeline);
    return status;
}

void bl_pipeline_free(bl_pipeline *pipeline)
{
    if (!pipeline)
        return;
    bl_run_free(pipeline->run);
    bl_metrics_clear(&pipeline->metrics);
    bl_context_clear(&pipeline->context);
    free(pipeline);
}

bl_status bl_pipeline_run(bl_pipeline *pipeline, bl_error *err)
{
    if (pipeline->has_run)
        return bl_fail(err, BL_USAGE, "a pipeline runs only once");
    if (pipeline->run)
        return bl_run_to_end(pipeline->run, err);
    pipeline->has_run = true;
    return bl_copy_run_to_end(&pipeline->context, &pipeline->metrics, err);
}

void bl_pipeline_stop(bl_pipeline *pipeline)
{
    atomic_store(&pipeline->context.stop, true);
}

bl_status bl_pipeline_metrics(bl_pipeline *pipeline, char **text, bl_error *err)
{
    bl_buffer out = {0};
    bl_metrics_write(&pipeline->metrics, pipeline->context.config, &out);
    *text = out.failed ? NULL : bl_span_dup(bl_buffer_view(&out));
    bl_buffer_clear(&out);
    return *text ? BL_OK : bl_fail_memory(err);
}

bl_status bl_pipeline_health(bl_pipeline *pipeline, bl_error *err)
{
    return bl_metrics_health(&pipeline->metrics, err);
}
