/* Kafka's RegexRouter, TimestampRouter and Filter, which decide where a record goes. */
#include "debezium/connect/date_format.h"
#include "debezium/connect/regex.h"
#include "debezium/transforms/transform.h"

typedef struct regex_options {
    bl_kc_regex *regex;
} regex_options;

static void configure_regex(void *opaque, const bl_kc_settings *settings)
{
    regex_options *options = opaque;
    options->regex = bl_kc_regex_new(settings, "regex", bl_kc_setting_needed(settings, "regex"));
    const char *replacement = bl_kc_setting(settings, "replacement", NULL);
    if (!replacement)
        bl_kc_refuse(settings, "replacement", "it is missing");
    bl_kc_regex_set_replacement(options->regex, settings, "replacement", replacement);
}

static bl_status route_by_regex(const bl_transform_call *call, bl_error *err)
{
    const regex_options *options = call->options;
    return bl_kc_regex_route(options->regex, call->record, err);
}

const bl_transform bl_regex_router_transform = {.name = BL_KAFKA_TRANSFORM("RegexRouter"),
                                                .options_size = sizeof(regex_options),
                                                .configure = configure_regex,
                                                .apply = route_by_regex};

typedef struct timestamp_options {
    const char *topic_format;
    const char *date_pattern;
} timestamp_options;

static void configure_timestamp(void *opaque, const bl_kc_settings *settings)
{
    timestamp_options *options = opaque;
    options->topic_format = bl_kc_setting(settings, "topic.format", "${topic}-${timestamp}");
    options->date_pattern = bl_kc_setting(settings, "timestamp.format", "yyyyMMdd");
    char unsupported = bl_kc_date_unsupported(options->date_pattern, false);
    if (unsupported)
        bl_kc_refuse(settings, "timestamp.format", "its %c is not supported", unsupported);
}

static bool take_text(const char **at, const char *text)
{
    bool matches = strncmp(*at, text, strlen(text)) == 0;
    *at += matches ? strlen(text) : 0;
    return matches;
}

/* Kafka's class fails on a record without a timestamp. This one takes the time of the change. */
static bl_status route_by_timestamp(const bl_transform_call *call, bl_error *err)
{
    const timestamp_options *options = call->options;
    bl_kc_record *record = call->record;
    bl_buffer *out = bl_kc_text_start(record->scratch);
    (void)err;
    for (const char *at = options->topic_format; *at;) {
        if (take_text(&at, "${topic}"))
            bl_buffer_span(out, record->topic);
        else if (take_text(&at, "${timestamp}"))
            bl_kc_date_write(out, options->date_pattern, record->timestamp_ms);
        else
            bl_buffer_byte(out, (uint8_t)*at++);
    }
    record->topic = bl_kc_text_end(record->scratch);
    record->topic_varies = true;
    return BL_OK;
}

const bl_transform bl_timestamp_router_transform = {.name = BL_KAFKA_TRANSFORM("TimestampRouter"),
                                                    .options_size = sizeof(timestamp_options),
                                                    .configure = configure_timestamp,
                                                    .apply = route_by_timestamp};

static bl_status drop(const bl_transform_call *call, bl_error *err)
{
    (void)err;
    call->record->dropped = true;
    return BL_OK;
}

const bl_transform bl_filter_transform = {.name = BL_KAFKA_TRANSFORM("Filter"), .apply = drop};
