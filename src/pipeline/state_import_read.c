/* The forms in which offsets are stored and shown. */
#include "base/cursor.h"
#include "base/position.h"
#include "client/text_file.h"
#include "pipeline/state_import.h"

/* From the grammar of Java's serialisation. */
enum {
    JAVA_NULL = 0x70,
    JAVA_REFERENCE = 0x71,
    JAVA_CLASS = 0x72,
    JAVA_ARRAY = 0x75,
    JAVA_BLOCK = 0x77
};
#define JAVA_MAGIC "\xac\xed"

/* The topic prefix in a key: ["name",{"server":…}], bare or as a payload. */
static const char *server_of(const json_t *key)
{
    const json_t *payload = json_object_get(key, "payload");
    const json_t *partition = payload ? payload : key;
    if (json_is_array(partition))
        partition = json_array_get(partition, 1);
    return json_string_value(json_object_get(partition, "server"));
}

/* `found` has the latest offset of each topic prefix. A null takes one away. */
static void add(json_t *found, const json_t *key, json_t *offset)
{
    const char *server = server_of(key);
    if (json_is_object(offset))
        json_object_set(found, server ? server : "", offset);
    else
        json_object_del(found, server ? server : "");
}

static void skip_java_class(bl_cursor *in, const char *name)
{
    uint8_t tag = bl_cursor_u8(in);
    if (tag == JAVA_REFERENCE) {
        bl_cursor_skip(in, 4);
        return;
    }
    if (tag != JAVA_CLASS || !bl_span_is(bl_cursor_bytes(in, bl_cursor_be(in, 2)), name))
        bl_cursor_spoil(in);
    bl_cursor_skip(in, 8 + 1); /* version and flags */
    for (uint64_t fields = bl_cursor_be(in, 2); fields > 0; fields--) {
        bl_cursor_skip(in, 1);
        bl_cursor_skip(in, bl_cursor_be(in, 2));
    }
    bl_cursor_skip(in, 2); /* no annotation, no superclass */
}

static json_t *take_java_bytes(bl_cursor *in)
{
    uint8_t tag = bl_cursor_u8(in);
    if (tag == JAVA_NULL)
        return NULL;
    if (tag != JAVA_ARRAY)
        bl_cursor_spoil(in);
    skip_java_class(in, "[B");
    return bl_json_load(bl_cursor_bytes(in, bl_cursor_be(in, 4)));
}

/* A HashMap from the bytes of keys to the bytes of offsets. */
static bl_status read_offsets_file(bl_span bytes, json_t *found, bl_error *err)
{
    bl_cursor in = bl_cursor_over(bytes);
    bl_cursor_skip(&in, 4 + 1); /* magic, version and the tag of an object */
    skip_java_class(&in, "java.util.HashMap");
    bl_cursor_skip(&in, 4 + 4); /* load factor and threshold */
    if (bl_cursor_u8(&in) != JAVA_BLOCK)
        bl_cursor_spoil(&in);
    bl_cursor_skip(&in, 1 + 4); /* the block's size, and buckets */
    for (uint64_t left = bl_cursor_be(&in, 4); left > 0 && !bl_cursor_overran(&in); left--) {
        json_t *key = take_java_bytes(&in);
        json_t *offset = take_java_bytes(&in);
        add(found, key, offset);
        json_decref(key);
        json_decref(offset);
    }
    return bl_cursor_overran(&in)
               ? bl_fail(err, BL_USAGE, "the offsets file is cut short or damaged")
               : BL_OK;
}

static bl_status add_cursor(json_t *found, bl_span cursor, bl_error *err)
{
    bl_position at;
    if (!bl_position_parse(bl_span_trim(cursor), &at) || strchr(at.file, ':'))
        return bl_fail(err, BL_USAGE,
                       "this is neither a Debezium offset nor the FILE:POS cursor of an Estuary "
                       "checkpoint. A document's cursor, which has a third part, will not do");
    json_t *offset =
        json_pack("{so sI}", "file", bl_json_text(at.file), "pos", (json_int_t)at.offset);
    add(found, NULL, offset);
    json_decref(offset);
    return BL_OK;
}

static bl_status add_value(json_t *found, const json_t *key, json_t *value, bl_error *err)
{
    const json_t *cursor = json_is_string(value) ? value : json_object_get(value, "cursor");
    const json_t *listed = json_object_get(value, "offsets");
    if (json_is_string(cursor))
        return add_cursor(found, bl_span_text(json_string_value(cursor)), err);
    for (size_t i = 0; i < json_array_size(listed); i++) {
        const json_t *item = json_array_get(listed, i);
        add(found, json_object_get(item, "partition"), json_object_get(item, "offset"));
    }
    if (json_object_get(value, "offset"))
        add(found, json_object_get(value, "partition"), json_object_get(value, "offset"));
    else if (!listed)
        add(found, key, value);
    return BL_OK;
}

/* One value, or keys and values by turns, as a console consumer prints the offsets topic. */
static bl_status read_json(bl_span text, json_t *found, bl_error *err)
{
    bl_status status = BL_OK;
    json_t *key = NULL;
    for (; status == BL_OK && text.size > 0; text = bl_span_trim(text)) {
        json_error_t fault;
        json_t *value = json_loadb((const char *)text.data, text.size,
                                   JSON_DISABLE_EOF_CHECK | JSON_DECODE_ANY, &fault);
        if (!value) {
            status = bl_fail(err, BL_USAGE, "the offset is not valid JSON: %s", fault.text);
            break;
        }
        text = bl_span_of(text.data + fault.position, text.size - (size_t)fault.position);
        bool is_key = server_of(value) != NULL;
        if (!is_key)
            status = add_value(found, key, value, err);
        json_decref(key);
        key = is_key ? json_incref(value) : NULL;
        json_decref(value);
    }
    json_decref(key);
    return status;
}

static bl_status read_text(bl_span bytes, json_t *found, bl_error *err)
{
    bl_buffer buffer = {0};
    bl_buffer_span(&buffer, bytes);
    bl_status status = bl_text_decode("the offset", &buffer, err);
    bl_span text = bl_span_trim(bl_buffer_view(&buffer));
    if (status == BL_OK && text.size > 0)
        status = strchr("{[\"", text.data[0]) ? read_json(text, found, err)
                                              : add_cursor(found, text, err);
    bl_buffer_clear(&buffer);
    return status;
}

static bl_status choose(json_t *found, const char *topic_prefix, json_t **out, bl_error *err)
{
    if (json_object_size(found) == 0)
        return bl_fail(err, BL_USAGE, "there is no offset in it");
    *out =
        json_incref(json_object_size(found) == 1 ? json_object_iter_value(json_object_iter(found))
                                                 : json_object_get(found, topic_prefix));
    if (*out)
        return BL_OK;
    bl_buffer names = {0};
    for (void *at = json_object_iter(found); at; at = json_object_iter_next(found, at))
        bl_buffer_printf(&names, " \"%s\"", json_object_iter_key(at));
    bl_error_set(err, BL_USAGE,
                 "it has the offsets of several connectors. Choose one with --topic-prefix:%s",
                 bl_buffer_terminated(&names));
    bl_buffer_clear(&names);
    return BL_USAGE;
}

bl_status bl_import_read(bl_span bytes, const char *topic_prefix, json_t **out, bl_error *err)
{
    json_t *found = json_object();
    if (!found)
        return bl_fail_memory(err);
    bl_status status = bl_span_starts_with(bytes, JAVA_MAGIC) ? read_offsets_file(bytes, found, err)
                                                              : read_text(bytes, found, err);
    if (status == BL_OK)
        status = choose(found, topic_prefix, out, err);
    json_decref(found);
    return status;
}
