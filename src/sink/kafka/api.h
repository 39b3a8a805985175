/* librdkafka, loaded on demand so that programs which do not use Kafka need not have it. */
#ifndef BL_SINK_KAFKA_API_H
#define BL_SINK_KAFKA_API_H

#include <librdkafka/rdkafka.h>

#include "base/error.h"

/* clang-format off */
#define BL_KAFKA_FUNCTIONS(X) \
    X(conf_new) X(conf_destroy) X(conf_set) X(conf_get) X(conf_set_opaque) X(conf_set_log_cb) \
    X(conf_set_error_cb) X(conf_set_dr_msg_cb) X(new) X(destroy) X(poll) X(outq_len) \
    X(purge) X(err2str) X(fatal_error) X(last_error) \
    X(error_code) X(error_string) X(error_is_retriable) X(error_destroy) \
    X(topic_new) X(topic_name) X(topic_destroy) X(produceva) \
    X(conf_set_oauthbearer_token_refresh_cb) X(oauthbearer_set_token) \
    X(oauthbearer_set_token_failure) X(headers_new) X(header_add) X(headers_destroy) \
    X(init_transactions) X(begin_transaction) X(commit_transaction) X(abort_transaction) \
    X(metadata) X(metadata_destroy) X(consume_start) X(consume_stop) X(consume) X(message_destroy) \
    X(queue_new) X(queue_poll) X(queue_destroy) X(event_error) X(event_destroy) \
    X(AdminOptions_new) X(AdminOptions_set_request_timeout) X(AdminOptions_destroy) \
    X(NewTopic_new) X(NewTopic_set_config) X(NewTopic_destroy) X(CreateTopics) \
    X(CreateTopics_result_topics) X(topic_result_error) X(topic_result_error_string) \
    X(ConfigResource_new) X(ConfigResource_destroy) X(ConfigResource_error) \
    X(ConfigResource_configs) X(ConfigEntry_name) X(ConfigEntry_value) X(DescribeConfigs) \
    X(DescribeConfigs_result_resources)
/* clang-format on */

/* Each member is the function rd_kafka_MEMBER. */
typedef struct bl_kafka_api {
#define BL_KAFKA_MEMBER(name) __typeof__(rd_kafka_##name) *(name);
    BL_KAFKA_FUNCTIONS(BL_KAFKA_MEMBER)
#undef BL_KAFKA_MEMBER
} bl_kafka_api;

BL_MUST_USE bl_status bl_kafka_api_load(bl_kafka_api *api, bl_error *err);

/* rd_kafka_opaque for the log callback, which has no access to a bl_kafka_api. */
void *bl_kafka_opaque(const rd_kafka_t *handle);

#endif
