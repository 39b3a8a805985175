/* A transactional producer, and the waiting and errors that the Kafka sink and store share. */
#ifndef BL_SINK_KAFKA_CLIENT_H
#define BL_SINK_KAFKA_CLIENT_H

#include "base/context.h"
#include "format/batch.h"
#include "sink/kafka_api.h"
#include "state/store.h"

enum {
    BL_KAFKA_NAME_SIZE = 250
};

typedef struct bl_kafka {
    const bl_context *context;
    bl_kafka_api api;
    rd_kafka_t *producer;
    char state_topic[BL_KAFKA_NAME_SIZE]; /* also the transactional.id */
    uint64_t transaction_timeout_ms;
    uint64_t message_limit;
    bool compresses;
    bool started; /* from here on, brokers get the transaction timeout to come back */
    bool in_transaction;
    bool failed; /* the transaction lacks records, so it must never be committed */

    /* What librdkafka's callbacks have reported. They run inside our calls. */
    rd_kafka_resp_err_t delivery_error;
    char delivery_topic[BL_KAFKA_NAME_SIZE];
    int64_t delivered_offset;
    rd_kafka_resp_err_t trouble;
    char trouble_text[512];
    uint64_t next_warning_ms;
} bl_kafka;

/* kafka_client.c */

/* Checks the options and makes the producer, without waiting for a broker or fencing anyone. */
BL_MUST_USE bl_status bl_kafka_new(const bl_context *context, bl_kafka **out, bl_error *err);
void bl_kafka_free(bl_kafka *kafka);

/* A read_committed consumer with the same options. */
BL_MUST_USE bl_status bl_kafka_new_consumer(bl_kafka *kafka, rd_kafka_t **out, bl_error *err);

/* kafka_producer.c */

/* A zeroed struct is a wait that has not begun. */
typedef struct bl_kafka_wait {
    uint64_t deadline_ms;
} bl_kafka_wait;

/* Called in each round of a wait. BL_OK while there is reason to go on. */
BL_MUST_USE bl_status bl_kafka_keep_waiting(bl_kafka *kafka, bl_kafka_wait *wait, bl_error *err);

/* Serves the callbacks, and returns a failure that they reported. */
BL_MUST_USE bl_status bl_kafka_check(bl_kafka *kafka, bl_error *err);

/* Words and classes an error. `text` may be NULL. */
bl_status bl_kafka_fail(const bl_kafka *kafka, rd_kafka_resp_err_t code, const char *text,
                        bl_error *err);

/* Fences any earlier process of the same name, and settles its last transaction. */
BL_MUST_USE bl_status bl_kafka_take_over(bl_kafka *kafka, bl_error *err);

/* Adds a message to the transaction, and waits while the queue is full. BL_END: too large. */
BL_MUST_USE bl_status bl_kafka_produce(bl_kafka *kafka, rd_kafka_topic_t *topic,
                                       const bl_message *message, bl_error *err);
BL_MUST_USE bl_status bl_kafka_commit(bl_kafka *kafka, bl_error *err);

/* kafka_admin.c */

typedef struct bl_topic_facts {
    bool exists;
    bool forbidden; /* we may not ask, so nothing else is known */
    bool only_compacted;
    uint64_t message_limit; /* 0 if unknown */
} bl_topic_facts;

BL_MUST_USE bl_status bl_kafka_describe(bl_kafka *kafka, const char *topic, bl_topic_facts *facts,
                                        bl_error *err);

/* The state topic has one compacted partition. All else is as the brokers' defaults say. */
BL_MUST_USE bl_status bl_kafka_create(bl_kafka *kafka, const char *topic, bl_error *err);

/* kafka_store.c */

/* Takes over `kafka`, also when it fails. A commit includes all that was produced before it. */
BL_MUST_USE bl_status bl_kafka_store_over(bl_kafka *kafka, bl_store_access access, bl_store **out,
                                          bl_error *err);

#endif
