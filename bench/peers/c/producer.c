/*
 * Sends the messages of a file with librdkafka, and waits until the broker has them all.
 *
 * Usage: producer FILE TOPIC [SETTING=VALUE]...
 *
 * A message is its key, its value, a count of headers, and each header's name and value. A count
 * is a native int32_t. Each of the others is a size of that type, or -1 for null, and the bytes.
 */
#include <fcntl.h>
#include <librdkafka/rdkafka.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    POLL_EVERY = 1000,
    FULL_QUEUE_WAIT_MS = 10
};

typedef struct bytes {
    char *data;
    size_t size;
} bytes;

static _Noreturn void fail(const char *what, const char *why)
{
    (void)fprintf(stderr, "producer: %s: %s\n", what, why);
    exit(1);
}

static bytes map_file(const char *path)
{
    struct stat facts;
    int file = open(path, O_RDONLY);
    if (file < 0 || fstat(file, &facts) != 0)
        fail(path, "cannot open it");
    char *data = mmap(NULL, (size_t)facts.st_size, PROT_READ, MAP_PRIVATE, file, 0);
    if (data == MAP_FAILED)
        fail(path, "cannot map it");
    close(file);
    return (bytes){data, (size_t)facts.st_size};
}

static bytes take(bytes *rest, size_t size)
{
    if (size > rest->size)
        fail("the file", "it ends inside a message");
    bytes taken = {rest->data, size};
    rest->data += size;
    rest->size -= size;
    return taken;
}

static int32_t take_count(bytes *rest)
{
    int32_t count;
    memcpy(&count, take(rest, sizeof count).data, sizeof count);
    return count;
}

static bytes take_field(bytes *rest)
{
    int32_t size = take_count(rest);
    return size < 0 ? (bytes){0} : take(rest, (size_t)size);
}

static rd_kafka_headers_t *take_headers(bytes *rest)
{
    int32_t count = take_count(rest);
    rd_kafka_headers_t *headers = count > 0 ? rd_kafka_headers_new((size_t)count) : NULL;
    for (int32_t i = 0; i < count; i++) {
        bytes name = take_field(rest);
        bytes value = take_field(rest);
        rd_kafka_header_add(headers, name.data, (ssize_t)name.size, value.data,
                            (ssize_t)value.size);
    }
    return headers;
}

static void on_delivery(rd_kafka_t *producer, const rd_kafka_message_t *message, void *user)
{
    (void)producer;
    (void)user;
    if (message->err)
        fail("a message was not delivered", rd_kafka_err2str(message->err));
}

static rd_kafka_t *new_producer(char **settings)
{
    char why[512];
    rd_kafka_conf_t *conf = rd_kafka_conf_new();
    rd_kafka_conf_set_dr_msg_cb(conf, on_delivery);
    for (; *settings; settings++) {
        char *equals = strchr(*settings, '=');
        if (!equals)
            fail(*settings, "a setting is NAME=VALUE");
        *equals = '\0';
        if (rd_kafka_conf_set(conf, *settings, equals + 1, why, sizeof why) != RD_KAFKA_CONF_OK)
            fail(*settings, why);
    }
    rd_kafka_t *producer = rd_kafka_new(RD_KAFKA_PRODUCER, conf, why, sizeof why);
    if (!producer)
        fail("cannot make a producer", why);
    return producer;
}

/* Asking at once spares the producer a wait for librdkafka's periodic look at unknown topics. */
static rd_kafka_topic_t *open_topic(rd_kafka_t *producer, const char *name)
{
    enum {
        TIMEOUT_MS = 30000
    };
    const struct rd_kafka_metadata *metadata = NULL;
    rd_kafka_topic_t *topic = rd_kafka_topic_new(producer, name, NULL);
    rd_kafka_resp_err_t code = topic ? rd_kafka_metadata(producer, 0, topic, &metadata, TIMEOUT_MS)
                                     : rd_kafka_last_error();
    if (code)
        fail(name, rd_kafka_err2str(code));
    rd_kafka_metadata_destroy(metadata);
    return topic;
}

/* librdkafka copies the value, as it must for any program that makes its messages as it goes. */
static void send_next(rd_kafka_t *producer, rd_kafka_topic_t *topic, bytes *rest)
{
    bytes key = take_field(rest);
    bytes value = take_field(rest);
    const rd_kafka_vu_t fields[] = {
        {RD_KAFKA_VTYPE_RKT, .u.rkt = topic},
        {RD_KAFKA_VTYPE_MSGFLAGS, .u.i = RD_KAFKA_MSG_F_COPY},
        {RD_KAFKA_VTYPE_KEY, .u.mem = {key.data, key.size}},
        {RD_KAFKA_VTYPE_VALUE, .u.mem = {value.data, value.size}},
        {RD_KAFKA_VTYPE_HEADERS, .u.headers = take_headers(rest)},
    };
    rd_kafka_error_t *error;
    while ((error = rd_kafka_produceva(producer, fields, sizeof fields / sizeof *fields))) {
        if (rd_kafka_error_code(error) != RD_KAFKA_RESP_ERR__QUEUE_FULL)
            fail("a message was refused", rd_kafka_error_string(error));
        rd_kafka_error_destroy(error);
        rd_kafka_poll(producer, FULL_QUEUE_WAIT_MS);
    }
}

int main(int argc, char **argv)
{
    if (argc < 3)
        fail("usage", "producer FILE TOPIC [SETTING=VALUE]...");
    bytes rest = map_file(argv[1]);
    rd_kafka_t *producer = new_producer(argv + 3);
    rd_kafka_topic_t *topic = open_topic(producer, argv[2]);
    for (size_t sent = 1; rest.size > 0; sent++) {
        send_next(producer, topic, &rest);
        if (sent % POLL_EVERY == 0)
            rd_kafka_poll(producer, 0);
    }
    rd_kafka_resp_err_t code = rd_kafka_flush(producer, -1);
    if (code)
        fail("cannot flush", rd_kafka_err2str(code));
    rd_kafka_topic_destroy(topic);
    rd_kafka_destroy(producer);
    return 0;
}
