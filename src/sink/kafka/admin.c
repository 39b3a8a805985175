/* Describes and creates topics. */
#include "os/clock.h"
#include "sink/kafka/client.h"
#include "sink/kafka/topic_settings.h"

enum {
    REQUEST_TIMEOUT_MS = 10000
};

/* Only closed segments are compacted, so small ones keep the start-up read short. */
#define STATE_SEGMENT_BYTES "8388608"

typedef void request_fn(const bl_kafka *kafka, void *subject,
                        const rd_kafka_AdminOptions_t *options, rd_kafka_queue_t *answers);

/* Retries a request until a broker answers. The caller destroys the answer. */
static bl_status send_request(bl_kafka *kafka, request_fn *request, void *subject,
                              rd_kafka_event_t **out, bl_error *err)
{
    const bl_kafka_api *api = &kafka->api;
    rd_kafka_queue_t *answers = api->queue_new(kafka->producer);
    rd_kafka_AdminOptions_t *options =
        api->AdminOptions_new(kafka->producer, RD_KAFKA_ADMIN_OP_ANY);
    api->AdminOptions_set_request_timeout(options, REQUEST_TIMEOUT_MS, NULL, 0);
    bl_kafka_wait wait = {0};
    bl_status status = BL_OK;
    request(kafka, subject, options, answers);
    while (status == BL_OK) {
        rd_kafka_event_t *answer = api->queue_poll(answers, BL_STOP_CHECK_MS);
        rd_kafka_resp_err_t code = answer ? api->event_error(answer) : RD_KAFKA_RESP_ERR_NO_ERROR;
        if (answer && !code) {
            *out = answer;
            break;
        }
        if (answer) {
            api->event_destroy(answer);
            bl_sleep_ms(BL_STOP_CHECK_MS);
        }
        if (code == RD_KAFKA_RESP_ERR__UNSUPPORTED_FEATURE)
            status = bl_kafka_fail(kafka, code, NULL, err);
        else if ((status = bl_kafka_keep_waiting(kafka, &wait, err)) == BL_OK && code)
            request(kafka, subject, options, answers);
    }
    api->AdminOptions_destroy(options);
    api->queue_destroy(answers);
    return status;
}

static void request_description(const bl_kafka *kafka, void *subject,
                                const rd_kafka_AdminOptions_t *options, rd_kafka_queue_t *answers)
{
    rd_kafka_ConfigResource_t *topic = subject;
    kafka->api.DescribeConfigs(kafka->producer, &topic, 1, options, answers);
}

static bl_status read_facts(const bl_kafka *kafka, const rd_kafka_ConfigResource_t *topic,
                            bl_topic_facts *facts, bl_error *err)
{
    const bl_kafka_api *api = &kafka->api;
    rd_kafka_resp_err_t code = api->ConfigResource_error(topic);
    *facts = (bl_topic_facts){.exists = !code,
                              .forbidden = code == RD_KAFKA_RESP_ERR_TOPIC_AUTHORIZATION_FAILED};
    if (code && !facts->forbidden && code != RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_OR_PART)
        return bl_kafka_fail(kafka, code, NULL, err);
    size_t count = 0;
    const rd_kafka_ConfigEntry_t **entries = api->ConfigResource_configs(topic, &count);
    for (size_t i = 0; i < count; i++) {
        const char *name = api->ConfigEntry_name(entries[i]);
        const char *value = api->ConfigEntry_value(entries[i]);
        if (value && strcmp(name, "cleanup.policy") == 0)
            facts->only_compacted = strcmp(value, "compact") == 0;
        if (value && strcmp(name, "max.message.bytes") == 0)
            bl_span_to_u64(bl_span_text(value), &facts->message_limit);
    }
    return BL_OK;
}

bl_status bl_kafka_describe(bl_kafka *kafka, const char *topic, bl_topic_facts *facts,
                            bl_error *err)
{
    const bl_kafka_api *api = &kafka->api;
    rd_kafka_ConfigResource_t *subject = api->ConfigResource_new(RD_KAFKA_RESOURCE_TOPIC, topic);
    if (!subject)
        return bl_fail(err, BL_BLOCKED, "a record has no topic");
    rd_kafka_event_t *answer = NULL;
    bl_status status = send_request(kafka, request_description, subject, &answer, err);
    api->ConfigResource_destroy(subject);
    if (status != BL_OK)
        return status;
    size_t count = 0;
    const rd_kafka_ConfigResource_t **topics =
        api->DescribeConfigs_result_resources(answer, &count);
    status = count == 1 ? read_facts(kafka, topics[0], facts, err)
                        : bl_kafka_fail(kafka, RD_KAFKA_RESP_ERR__BAD_MSG, NULL, err);
    api->event_destroy(answer);
    return status == BL_OK ? BL_OK : bl_error_wrap(err, "topic %s", topic);
}

static void request_creation(const bl_kafka *kafka, void *subject,
                             const rd_kafka_AdminOptions_t *options, rd_kafka_queue_t *answers)
{
    rd_kafka_NewTopic_t *topic = subject;
    kafka->api.CreateTopics(kafka->producer, &topic, 1, options, answers);
}

/* `*code` is the broker's answer, if one came. */
static bl_status create_topic(bl_kafka *kafka, const char *topic, const bl_topic_settings *settings,
                              rd_kafka_resp_err_t *code, bl_error *err)
{
    const bl_kafka_api *api = &kafka->api;
    char reason[256];
    rd_kafka_NewTopic_t *subject =
        api->NewTopic_new(topic, settings->partitions, settings->replicas, reason, sizeof reason);
    if (!subject)
        return bl_fail(err, BL_BLOCKED, "cannot create the topic %s: %s", topic, reason);
    for (size_t i = 0; i + 1 < settings->configs.count; i += 2)
        api->NewTopic_set_config(subject, settings->configs.items[i],
                                 settings->configs.items[i + 1]);
    rd_kafka_event_t *answer = NULL;
    bl_status status = send_request(kafka, request_creation, subject, &answer, err);
    api->NewTopic_destroy(subject);
    if (status != BL_OK)
        return status;

    size_t count = 0;
    const rd_kafka_topic_result_t **results = api->CreateTopics_result_topics(answer, &count);
    *code = count > 0 ? api->topic_result_error(results[0]) : 0;
    if (!*code) {
        bl_log(kafka->context, BL_LOG_INFO, "created the topic %s", topic);
    } else if (*code != RD_KAFKA_RESP_ERR_TOPIC_ALREADY_EXISTS) {
        bl_kafka_fail(kafka, *code, api->topic_result_error_string(results[0]), err);
        status = bl_error_wrap(err, "cannot create the topic %s", topic);
    }
    api->event_destroy(answer);
    return status;
}

/* The state needs compaction. Small segments only make it quicker to read. */
static bl_status create_state_topic(bl_kafka *kafka, bl_error *err)
{
    const char *configs[] = {"cleanup.policy", "compact", "segment.bytes", STATE_SEGMENT_BYTES};
    bl_topic_settings settings = {1, BL_BROKER_DEFAULT, {(char **)configs, BL_COUNT(configs)}};
    rd_kafka_resp_err_t code = RD_KAFKA_RESP_ERR_NO_ERROR;
    bl_status status = create_topic(kafka, kafka->state_topic, &settings, &code, err);
    if (code != RD_KAFKA_RESP_ERR_POLICY_VIOLATION && code != RD_KAFKA_RESP_ERR_INVALID_CONFIG &&
        code != RD_KAFKA_RESP_ERR_INVALID_REQUEST)
        return status;
    bl_log(kafka->context, BL_LOG_INFO, "%s; trying without segment.bytes", err->message);
    settings.configs.count = 2;
    status = create_topic(kafka, kafka->state_topic, &settings, &code, err);
    if (bl_is_error(status))
        bl_error_advise(err, "Create it with one partition and cleanup.policy=compact");
    return status;
}

bl_status bl_kafka_create(bl_kafka *kafka, const char *topic, bl_error *err)
{
    if (strcmp(topic, kafka->state_topic) == 0)
        return create_state_topic(kafka, err);
    bl_topic_settings settings;
    rd_kafka_resp_err_t code = RD_KAFKA_RESP_ERR_NO_ERROR;
    bl_status status = bl_topic_settings_find(kafka->context->config, topic, &settings, err);
    if (status == BL_OK)
        status = create_topic(kafka, topic, &settings, &code, err);
    bl_text_list_clear(&settings.configs);
    if (bl_is_error(status) && code)
        bl_error_advise(err, "Create it yourself, or set the properties topic.creation.*");
    return status;
}
