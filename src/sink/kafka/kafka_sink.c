/* Produces records to their topics, in one Kafka transaction with the next checkpoint. */
#include <stdlib.h>

#include "base/map.h"
#include "sink/kafka/client.h"
#include "sink/sink.h"

enum {
    /* Worst-case bytes for a record batch header, plus one record's lengths and offsets. */
    MESSAGE_OVERHEAD = 61 + 36,
    HEADER_OVERHEAD = 10
};

typedef struct data_topic {
    rd_kafka_topic_t *handle;
    uint64_t message_limit;
    bool may_refuse; /* the broker may find too large what the producer takes */
    bool only_compacted;
    bool warned[BL_STALE_KEYS_TRUNCATE + 1];
} data_topic;

typedef struct kafka_sink {
    bl_sink base;
    bl_kafka *kafka; /* owned by the store */
    bl_map topics;
    bl_buffer names; /* of the transaction's messages to such topics, each with a zero byte */
} kafka_sink;

static bl_status open_topic(bl_kafka *kafka, const char *name, data_topic *topic, bl_error *err)
{
    bl_topic_facts facts = {0};
    bl_status status = bl_kafka_describe(kafka, name, &facts, err);
    if (status == BL_OK && !facts.exists && !facts.forbidden &&
        (status = bl_kafka_create(kafka, name, err)) == BL_OK)
        status = bl_kafka_describe(kafka, name, &facts, err);
    if (status != BL_OK)
        return status;
    /* A topic's limit counts compressed bytes, which only the broker sees. */
    bool is_lower = facts.message_limit > 0 && facts.message_limit < kafka->message_limit;
    topic->message_limit =
        is_lower && !kafka->compresses ? facts.message_limit : kafka->message_limit;
    topic->may_refuse = is_lower || facts.message_limit == 0;
    topic->only_compacted = facts.only_compacted;
    topic->handle = kafka->api.topic_new(kafka->producer, name, NULL);
    return topic->handle ? BL_OK : bl_kafka_fail(kafka, kafka->api.last_error(), NULL, err);
}

static bl_status add_topic(kafka_sink *sink, bl_span name, data_topic **out, bl_error *err)
{
    char text[BL_KAFKA_NAME_SIZE];
    if (!bl_span_copy(name, text, sizeof text))
        return bl_fail(err, BL_BLOCKED,
                       "the topic name %.*s is too long for Kafka. Shorten --topic-prefix",
                       BL_SPAN_ARGS(name));
    void **slot = bl_map_slot(&sink->topics, name);
    if (!slot || (!*slot && !(*slot = calloc(1, sizeof **out))))
        return bl_fail_memory(err);
    *out = *slot;
    return open_topic(sink->kafka, text, *out, err);
}

static uint64_t size_of(const bl_message *message)
{
    uint64_t size = MESSAGE_OVERHEAD + message->key.size + message->value.size;
    bl_reader in = bl_reader_over(message->headers);
    for (bl_message_header header; bl_headers_next(&in, &header);)
        size += HEADER_OVERHEAD + header.name.size + header.value.size;
    return size;
}

/* Headers take more room in a batch than on the wire, so most messages need no exact size. */
static bool fits(const bl_message *message, uint64_t limit)
{
    uint64_t most =
        MESSAGE_OVERHEAD + message->key.size + message->value.size + message->headers.size;
    return most <= limit || size_of(message) <= limit;
}

static void write_name(bl_buffer *out, const bl_message *message)
{
    bl_buffer_text(out, "the record");
    if (message->table.size > 0) {
        bl_buffer_text(out, " of ");
        bl_buffer_span(out, message->db);
        bl_buffer_byte(out, '.');
        bl_buffer_span(out, message->table);
    }
    bl_buffer_text(out, message->cursor.size > 0 ? " at " : "");
    bl_buffer_span(out, message->cursor);
    bl_buffer_byte(out, 0);
}

/* The tag is one more than the name's offset, or 0. */
static size_t note_name(kafka_sink *sink, const bl_message *message)
{
    size_t start = sink->names.size;
    write_name(&sink->names, message);
    return sink->names.failed ? 0 : start + 1;
}

/* A broker refuses a whole batch, so its largest record is named. */
static bl_status name_refused(const kafka_sink *sink, bl_status status, bl_error *err)
{
    size_t tag = sink->kafka->refused_tag;
    if (bl_is_error(status) && tag > 0 && tag <= sink->names.size)
        bl_error_prepend(err, "the batch with %s is too large",
                         (const char *)sink->names.data + tag - 1);
    return status;
}

static bl_status handle_too_large(kafka_sink *sink, const data_topic *topic,
                                  const bl_message *message, bl_error *err)
{
    const bl_context *context = sink->kafka->context;
    bl_buffer name = {0};
    write_name(&name, message);
    bl_error_set(err, BL_BLOCKED,
                 "%s is too large for the topic %.*s: %" PRIu64
                 " bytes, over the limit of %" PRIu64,
                 bl_buffer_terminated(&name), BL_SPAN_ARGS(message->topic), size_of(message),
                 topic->message_limit);
    bl_buffer_clear(&name);
    if (context->config->on_too_large) {
        bl_log(context, BL_LOG_WARNING, "%s. It is skipped", err->message);
        return BL_OK;
    }
    bl_span_copy(message->cursor, sink->base.refused_cursor, sizeof sink->base.refused_cursor);
    return bl_error_advise(err, "Raise both the topic's max.message.bytes and --kafka-option "
                                "message.max.bytes, leave the large column out, or drop all such "
                                "records with --on-too-large skip");
}

static void warn_of_stale_keys(const kafka_sink *sink, data_topic *topic, const bl_message *message)
{
    static const char *const causes[] = {
        [BL_STALE_KEYS_NO_TOMBSTONES] =
            "deleted and changed keys, since it gets no tombstones. --tombstones sends them in the "
            "json format, and tombstones.on.delete in the debezium format",
        [BL_STALE_KEYS_TRUNCATE] = "the keys that a truncate removed. Consumers must apply the t "
                                   "record to all partitions",
    };
    if (!topic->only_compacted || !causes[message->stale_keys] ||
        topic->warned[message->stale_keys])
        return;
    topic->warned[message->stale_keys] = true;
    bl_log(sink->kafka->context, BL_LOG_WARNING, "the compacted topic %.*s keeps for ever %s",
           BL_SPAN_ARGS(message->topic), causes[message->stale_keys]);
}

static bl_status send_message(kafka_sink *sink, const bl_message *message, bl_error *err)
{
    data_topic *topic = bl_map_get(&sink->topics, message->topic);
    bl_status status =
        topic && topic->handle ? BL_OK : add_topic(sink, message->topic, &topic, err);
    if (status != BL_OK)
        return status;
    warn_of_stale_keys(sink, topic, message);
    size_t tag = topic->may_refuse ? note_name(sink, message) : 0;
    if (fits(message, topic->message_limit) &&
        (status = bl_kafka_produce(sink->kafka, topic->handle, message, tag, err)) != BL_END)
        return status;
    return handle_too_large(sink, topic, message, err);
}

static bl_status kafka_check(bl_sink *base, bl_error *err)
{
    kafka_sink *sink = (kafka_sink *)base;
    return name_refused(sink, bl_kafka_check(sink->kafka, err), err);
}

static bl_status kafka_write(bl_sink *base, const bl_batch *batch, bl_error *err)
{
    kafka_sink *sink = (kafka_sink *)base;
    bl_reader in = bl_reader_over(bl_buffer_view(&batch->bytes));
    bl_message message;
    bl_status status = bl_kafka_check(sink->kafka, err);
    while (status == BL_OK && bl_batch_next(&in, &message))
        status = send_message(sink, &message, err);
    sink->kafka->failed |= status != BL_OK;
    return name_refused(sink, status, err);
}

static bl_status kafka_commit(bl_sink *base, bl_journal *journal, bl_error *err)
{
    kafka_sink *sink = (kafka_sink *)base;
    bl_status status =
        name_refused(sink, base->store->commit(base->store, journal, true, err), err);
    bl_buffer_reset(&sink->names);
    return status;
}

static bool kafka_roll_back(bl_sink *base)
{
    return bl_kafka_abort(((kafka_sink *)base)->kafka);
}

static void kafka_free(bl_sink *base)
{
    kafka_sink *sink = (kafka_sink *)base;
    for (bl_map_entry *at = NULL; (at = bl_map_next(&sink->topics, at)) != NULL;) {
        const data_topic *topic = at->value;
        if (topic && topic->handle)
            sink->kafka->api.topic_destroy(topic->handle);
    }
    bl_map_clear(&sink->topics, free);
    bl_buffer_clear(&sink->names);
    bl_store_free(base->store);
    free(sink);
}

static bl_status kafka_open(const bl_context *context, const char *address, bl_sink **out,
                            bl_error *err)
{
    kafka_sink *sink = calloc(1, sizeof *sink);
    if (!sink)
        return bl_fail_memory(err);
    sink->base = (bl_sink){.tuning = BL_TUNING_FOR_READER,
                           .write = kafka_write,
                           .commit = kafka_commit,
                           .check = kafka_check,
                           .roll_back = kafka_roll_back,
                           .free = kafka_free};
    bl_status status = bl_kafka_new(context, address, BL_STORE_CREATE, &sink->kafka, err);
    if (status == BL_OK)
        status = bl_kafka_store_over(sink->kafka, BL_STORE_CREATE, &sink->base.store, err);
    if (status == BL_OK)
        *out = &sink->base;
    else
        kafka_free(&sink->base);
    return status;
}

const bl_sink_kind bl_kafka_sink = {.name = "Kafka",
                                    .scheme = "kafka://",
                                    .takes = BL_BATCH_MESSAGES,
                                    .state_advice = "; --kafka-name tells streams apart",
                                    .has_credentials = true,
                                    .open = kafka_open,
                                    .probe = bl_kafka_store_probe,
                                    .open_store = bl_kafka_store_open};
