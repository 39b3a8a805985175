/* Describes and creates topics. */
#include "os/clock.h"
#include "sink/kafka/client.h"

enum {
    REQUEST_TIMEOUT_MS = 10000,
    BROKER_DEFAULT = -1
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

bl_status bl_kafka_create(bl_kafka *kafka, const char *topic, bl_error *err)
{
    const bl_kafka_api *api = &kafka->api;
    bool is_state = strcmp(topic, kafka->state_topic) == 0;
    char reason[256];
    rd_kafka_NewTopic_t *subject = api->NewTopic_new(topic, is_state ? 1 : BROKER_DEFAULT,
                                                     BROKER_DEFAULT, reason, sizeof reason);
    if (!subject)
        return bl_fail(err, BL_BLOCKED, "cannot create the topic %s: %s", topic, reason);
    if (is_state) {
        api->NewTopic_set_config(subject, "cleanup.policy", "compact");
        api->NewTopic_set_config(subject, "segment.bytes", STATE_SEGMENT_BYTES);
    }
    rd_kafka_event_t *answer = NULL;
    bl_status status = send_request(kafka, request_creation, subject, &answer, err);
    api->NewTopic_destroy(subject);
    if (status != BL_OK)
        return status;

    size_t count = 0;
    const rd_kafka_topic_result_t **results = api->CreateTopics_result_topics(answer, &count);
    rd_kafka_resp_err_t code = count > 0 ? api->topic_result_error(results[0]) : 0;
    if (!code) {
        bl_log(kafka->context, BL_LOG_INFO, "created the topic %s", topic);
    } else if (code != RD_KAFKA_RESP_ERR_TOPIC_ALREADY_EXISTS) {
        bl_kafka_fail(kafka, code, api->topic_result_error_string(results[0]), err);
        status = bl_error_wrap(err, "cannot create the topic %s", topic);
    }
    api->event_destroy(answer);
    return status;
}
