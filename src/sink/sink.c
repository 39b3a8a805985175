#include "sink/sink.h"

#include <sys/stat.h>

#include "sink/kinds.h"

#ifndef BL_HAVE_KAFKA
#define NO_KAFKA "this binlane was built without Kafka. Install librdkafka-dev and build it again"

bl_status bl_kafka_sink_open(const bl_context *context, bl_sink **out, bl_error *err)
{
    (void)context;
    (void)out;
    return bl_fail(err, BL_USAGE, NO_KAFKA);
}

bl_status bl_kafka_store_open(const bl_context *context, bl_store_access access, bl_store **out,
                              bl_error *err)
{
    (void)context;
    (void)access;
    (void)out;
    return bl_fail(err, BL_USAGE, NO_KAFKA);
}
#endif

static bool is_kafka(const char *to)
{
    return to && bl_span_starts_with(bl_span_text(to), BL_KAFKA_SCHEME);
}

static bl_status fail_two_states(bl_error *err)
{
    return bl_fail(err, BL_USAGE,
                   "with kafka:// the state is kept in Kafka, in the same transactions as the "
                   "records. Leave --state out; --kafka-name tells streams apart");
}

static bool is_standard_output(const char *to)
{
    return !to || strcmp(to, "-") == 0 || strcmp(to, "/dev/stdout") == 0;
}

static bool is_pipe_or_device(const char *path)
{
    struct stat file;
    return stat(path, &file) == 0 && !S_ISREG(file.st_mode) && !S_ISDIR(file.st_mode);
}

static bool is_same_file(const char *one, const char *other)
{
    struct stat first;
    struct stat second;
    return stat(one, &first) == 0 && stat(other, &second) == 0 && first.st_dev == second.st_dev &&
           first.st_ino == second.st_ino;
}

bl_status bl_sink_open_store(const bl_context *context, bl_store_access access, bl_store **out,
                             bl_error *err)
{
    const bl_config *config = context->config;
    if (is_kafka(config->to))
        return config->state ? fail_two_states(err)
                             : bl_kafka_store_open(context, access, out, err);
    if (!config->state)
        return bl_fail(err, BL_USAGE,
                       "no state is named. Give --state PATH or --to kafka://BROKERS");
    return bl_sqlite_store_open(config->state, access, out, err);
}

bl_status bl_sink_open(const bl_context *context, bl_sink **out, bl_error *err)
{
    const bl_config *config = context->config;
    const char *path = is_standard_output(config->to) ? NULL : config->to;
    bool is_file = path && !is_kafka(path) && !is_pipe_or_device(path);
    if (!is_file && (config->rotate_size || config->rotate_time))
        return bl_fail(err, BL_USAGE, "only a file can be rotated. Name one with --to");
    if (is_kafka(path))
        return config->state ? fail_two_states(err) : bl_kafka_sink_open(context, out, err);
    /* The rest of a URL is not shown, as it may hold a password. */
    if (path && strstr(path, "://"))
        return bl_fail(err, BL_USAGE, "--to takes -, a path or kafka://BROKERS, and no other URL");

    bl_store *store = NULL;
    bl_status status =
        config->state ? bl_sink_open_store(context, BL_STORE_CREATE, &store, err) : BL_OK;
    if (status != BL_OK)
        return status;
    if (is_file && store && is_same_file(path, config->state)) {
        bl_store_free(store);
        return bl_fail(err, BL_USAGE, "--to and --state name the same file, %s", path);
    }
    return is_file ? bl_file_sink_open(context, path, store, out, err)
                   : bl_pipe_sink_open(context, path, store, out, err);
}
