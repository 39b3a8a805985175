/*
 * The state as a compacted topic: a message per record, and a null value for a removal. It is read
 * into a scratch store, which answers scans in key order and follows each commit. A stream keeps
 * reading the topic, for the requests of `binlane state snapshot`.
 */
#include <stdio.h>
#include <stdlib.h>

#include "sink/kafka/client.h"
#include "sink/sqlite_store.h"
#include "snapshot/list.h"

#define VERSION_KEY "#binlane-state-version"

enum {
    TO_THE_END = -1,
    LOAD_BATCH_SIZE = 1024 * 1024,
    /* A journal entry's approximate memory overhead. */
    ENTRY_OVERHEAD = 256
};

typedef struct kafka_store kafka_store;

typedef struct loader {
    kafka_store *store;
    rd_kafka_t *consumer;
    rd_kafka_topic_t *topic;
    bl_journal pending;
    size_t pending_size;
    bool has_version;
    bool has_records;
} loader;

struct kafka_store {
    bl_store base;
    bl_kafka *kafka;
    rd_kafka_topic_t *topic; /* NULL while it may not write */
    bl_store *copy;
    loader load;
};

static bl_status fail_foreign(const bl_kafka *kafka, bl_error *err)
{
    return bl_fail(err, BL_BLOCKED,
                   "the topic %s holds something other than a binlane state. Choose another "
                   "--kafka-name",
                   kafka->state_topic);
}

static bl_status check_version(loader *load, bl_span text, bl_error *err)
{
    uint64_t version = 0;
    if (!bl_span_to_u64(text, &version))
        return fail_foreign(load->store->kafka, err);
    if (version > BL_STATE_VERSION)
        return bl_fail_later_state(load->store->kafka->state_topic, version, err);
    load->has_version = true;
    return BL_OK;
}

static bl_status flush(loader *load, bl_error *err)
{
    bl_store *copy = load->store->copy;
    bl_status status = copy->commit(copy, &load->pending, false, err);
    bl_journal_clear(&load->pending);
    load->pending_size = 0;
    return status;
}

static bl_status take_message(loader *load, const rd_kafka_message_t *message, bl_error *err)
{
    bl_span name = bl_span_of(message->key, message->key_len);
    bl_span value = bl_span_of(message->payload, message->len);
    if (name.size == 0)
        return fail_foreign(load->store->kafka, err);
    if (bl_span_is(name, VERSION_KEY))
        return check_version(load, value, err);
    char *key = bl_span_dup(name);
    if (!key)
        return bl_fail_memory(err);
    if (value.data)
        bl_journal_put(&load->pending, key, value);
    else
        bl_journal_remove(&load->pending, key);
    free(key);
    load->has_records = true;
    load->pending_size += name.size + value.size + ENTRY_OVERHEAD;
    return load->pending_size < LOAD_BATCH_SIZE ? BL_OK : flush(load, err);
}

/* Reads up to the message at offset `last`, or with TO_THE_END, all committed messages. */
static bl_status read_until(loader *load, int64_t last, bl_error *err)
{
    bl_kafka *kafka = load->store->kafka;
    bl_kafka_wait wait = {0};
    bl_status status = BL_OK;
    for (bool done = false; status == BL_OK && !done;) {
        rd_kafka_message_t *message = kafka->api.consume(load->topic, 0, BL_STOP_CHECK_MS);
        if (!message) {
            kafka->api.poll(load->consumer, 0);
            status = bl_kafka_keep_waiting(kafka, &wait, err);
            continue;
        }
        if (!message->err) {
            status = take_message(load, message, err);
            done = last != TO_THE_END && message->offset >= last;
            wait = (bl_kafka_wait){0};
        } else if (message->err == RD_KAFKA_RESP_ERR__PARTITION_EOF) {
            done = last == TO_THE_END;
        } else {
            bl_kafka_fail(kafka, message->err, NULL, err);
            status = bl_error_wrap(err, "cannot read %s", kafka->state_topic);
        }
        kafka->api.message_destroy(message);
    }
    if (status == BL_OK && load->has_records && !load->has_version)
        return fail_foreign(kafka, err);
    return status == BL_OK ? flush(load, err) : status;
}

/* A consumer that starts before it knows the leader waits half a second to try again. */
static void look_up_leader(const loader *load)
{
    const bl_kafka_api *api = &load->store->kafka->api;
    const struct rd_kafka_metadata *metadata = NULL;
    if (api->metadata(load->consumer, 0, load->topic, &metadata, BL_STOP_CHECK_MS) == 0)
        api->metadata_destroy(metadata);
}

static bl_status start_reading(loader *load, bl_error *err)
{
    bl_kafka *kafka = load->store->kafka;
    bl_status status = bl_kafka_new_consumer(kafka, &load->consumer, err);
    if (status != BL_OK)
        return status;
    load->topic = kafka->api.topic_new(load->consumer, kafka->state_topic, NULL);
    if (load->topic)
        look_up_leader(load);
    if (!load->topic || kafka->api.consume_start(load->topic, 0, RD_KAFKA_OFFSET_BEGINNING) != 0)
        return bl_kafka_fail(kafka, kafka->api.last_error(), NULL, err);
    return BL_OK;
}

static void stop_reading(loader *load)
{
    const bl_kafka_api *api = &load->store->kafka->api;
    if (load->topic) {
        api->consume_stop(load->topic, 0);
        api->topic_destroy(load->topic);
    }
    if (load->consumer)
        api->destroy(load->consumer);
    bl_journal_clear(&load->pending);
}

static bl_status produce_record(void *user, const char *key, const bl_span *value, bl_error *err)
{
    kafka_store *store = user;
    bl_message message = {.key = bl_span_text(key), .has_partition = true};
    if (value)
        message.value = value->size > 0 ? *value : bl_span_text("");
    bl_status status = bl_kafka_produce(store->kafka, store->topic, &message, 0, err);
    if (status != BL_END)
        return status;
    return bl_fail(err, BL_BLOCKED,
                   "the state's record %s has %zu bytes, too many for a message. Raise "
                   "max.message.bytes of %s, and --kafka-option message.max.bytes",
                   key, message.value.size, store->kafka->state_topic);
}

static bl_status open_topic(kafka_store *store, bl_error *err)
{
    bl_kafka *kafka = store->kafka;
    store->topic = kafka->api.topic_new(kafka->producer, kafka->state_topic, NULL);
    return store->topic ? BL_OK : bl_kafka_fail(kafka, kafka->api.last_error(), NULL, err);
}

/* Fences the old process and writes a version message, whose offset marks the state's end. */
static bl_status take_over(kafka_store *store, int64_t *offset, bl_error *err)
{
    bl_kafka *kafka = store->kafka;
    bl_status status = bl_kafka_take_over(kafka, err);
    if (status != BL_OK)
        return status;
    if (open_topic(store, err) != BL_OK)
        return bl_failure(err);
    char text[16];
    (void)snprintf(text, sizeof text, "%d", BL_STATE_VERSION);
    bl_span version = bl_span_text(text);
    if ((status = produce_record(store, VERSION_KEY, &version, err)) == BL_OK)
        status = bl_kafka_commit(kafka, err);
    *offset = kafka->delivered_offset;
    /* The acknowledgement of a retried send may have no offset. */
    if (status == BL_OK && *offset < 0)
        return bl_fail(err, BL_FAILED,
                       "Kafka did not report the offset of the state's last message. Start again");
    return status;
}

static bl_status inspect_topic(bl_kafka *kafka, bool *is_new, bl_error *err)
{
    bl_topic_facts facts = {0};
    const char *topic = kafka->state_topic;
    bl_status status = bl_kafka_describe(kafka, topic, &facts, err);
    if (status != BL_OK)
        return status;
    if (facts.forbidden)
        return bl_fail(err, BL_BLOCKED,
                       "Kafka denies access to %s. Allow Create, DescribeConfigs, Read and Write "
                       "on that topic",
                       topic);
    if (facts.exists && !facts.only_compacted)
        return bl_fail(err, BL_BLOCKED,
                       "the state topic %s is not compacted, or also has a delete policy, so Kafka "
                       "would eventually delete the checkpoint. Set its cleanup.policy to compact",
                       topic);
    *is_new = !facts.exists;
    return BL_OK;
}

static bl_status find_topic(bl_kafka *kafka, bl_store_access access, bool *is_new, bl_error *err)
{
    bl_status status = inspect_topic(kafka, is_new, err);
    if (status != BL_OK)
        return status;
    if (*is_new && access != BL_STORE_CREATE)
        return bl_fail(err, BL_USAGE,
                       "there is no state topic %s. Check --topic-prefix and --kafka-name",
                       kafka->state_topic);
    return *is_new ? bl_kafka_create(kafka, kafka->state_topic, err) : BL_OK;
}

/* Reads the topic before fencing, so that an invalid state does not stop a running process. */
static bl_status load_state(kafka_store *store, bl_store_access access, bl_error *err)
{
    loader *load = &store->load;
    bool is_new = false;
    int64_t end = 0;
    load->store = store;
    bl_status status = find_topic(store->kafka, access, &is_new, err);
    if (status == BL_OK && !is_new && (status = start_reading(load, err)) == BL_OK)
        status = read_until(load, TO_THE_END, err);
    if (status != BL_OK || !bl_store_access_is_exclusive(access))
        return status == BL_OK && access == BL_STORE_ADD ? open_topic(store, err) : status;
    status = take_over(store, &end, err);
    if (status == BL_OK && is_new)
        status = start_reading(load, err);
    return status == BL_OK ? read_until(load, end, err) : status;
}

static bool is_request(bl_span key)
{
    return bl_span_starts_with(key, BL_SNAPSHOT_REQUEST_PREFIX) ||
           bl_span_starts_with(key, BL_SNAPSHOT_REPLACE_PREFIX);
}

/* All other records are our own, and already in the copy. It does not wait. */
static bl_status read_requests(loader *load, bl_error *err)
{
    const bl_kafka_api *api = &load->store->kafka->api;
    bl_status status = BL_OK;
    api->poll(load->consumer, 0);
    for (rd_kafka_message_t *message;
         status == BL_OK && (message = api->consume(load->topic, 0, 0));) {
        if (!message->err && is_request(bl_span_of(message->key, message->key_len)))
            status = take_message(load, message, err);
        api->message_destroy(message);
    }
    return status == BL_OK && load->pending.first ? flush(load, err) : status;
}

static bl_status store_scan(bl_store *base, const char *prefix, bl_record_fn *visit, void *user,
                            bl_error *err)
{
    kafka_store *store = (kafka_store *)base;
    if (is_request(bl_span_text(prefix)) && read_requests(&store->load, err) != BL_OK)
        return bl_failure(err);
    return store->copy->scan(store->copy, prefix, visit, user, err);
}

static bl_status store_commit(bl_store *base, const bl_journal *journal, bool durable,
                              bl_error *err)
{
    (void)durable;
    kafka_store *store = (kafka_store *)base;
    if (!store->topic)
        return bl_fail(err, BL_USAGE, "the state is open for reading only");
    bl_status status = bl_journal_each(journal, produce_record, store, err);
    if (status == BL_OK)
        status = bl_kafka_commit(store->kafka, err);
    store->kafka->failed |= status != BL_OK;
    return status == BL_OK ? store->copy->commit(store->copy, journal, false, err) : status;
}

static void store_free(bl_store *base)
{
    kafka_store *store = (kafka_store *)base;
    if (store->load.store)
        stop_reading(&store->load);
    if (store->topic)
        store->kafka->api.topic_destroy(store->topic);
    bl_kafka_free(store->kafka);
    bl_store_free(store->copy);
    free(store);
}

bl_status bl_kafka_store_over(bl_kafka *kafka, bl_store_access access, bl_store **out,
                              bl_error *err)
{
    kafka_store *store = malloc(sizeof *store);
    if (!store) {
        bl_kafka_free(kafka);
        return bl_fail_memory(err);
    }
    *store = (kafka_store){.base = {.scan = store_scan, .commit = store_commit, .free = store_free},
                           .kafka = kafka};
    bl_status status = bl_sqlite_store_open_scratch(&store->copy, err);
    if (status == BL_OK)
        status = load_state(store, access, err);
    if (status == BL_OK)
        *out = &store->base;
    else
        store_free(&store->base);
    return status;
}

bl_status bl_kafka_store_open(const bl_context *context, const char *address,
                              bl_store_access access, bl_store **out, bl_error *err)
{
    bl_kafka *kafka = NULL;
    bl_status status = bl_kafka_new(context, address, access, &kafka, err);
    return status == BL_OK ? bl_kafka_store_over(kafka, access, out, err) : status;
}

bl_status bl_kafka_store_probe(const bl_context *context, const char *address, bl_error *err)
{
    bl_kafka *kafka = NULL;
    bool is_new = false;
    bl_status status = bl_kafka_new(context, address, BL_STORE_READ, &kafka, err);
    if (status == BL_OK)
        status = inspect_topic(kafka, &is_new, err);
    bl_kafka_free(kafka);
    return status;
}
