#include "debezium/avro/registry.h"

#include <endian.h>
#include <sodium.h>
#include <stdlib.h>

#include "base/state_json.h"
#include "format/writer.h"

enum {
    HASH_SIZE = 16,
    MOST_IDS = 20000 /* more are forgotten, as outbox events may each have a schema of their own */
};

/* What is known of a schema, in its scope. */
typedef struct known_schema {
    uint8_t hash[HASH_SIZE];
    const uint8_t *topic; /* the one that `id` is for, if it does not vary */
    uint32_t id;
} known_schema;

bl_status bl_registry_open(bl_registry *registry, const bl_context *context, bl_error *err)
{
    registry->service.context = context;
    return bl_http_new(context, &registry->http, &registry->service.http, err);
}

void bl_registry_clear(bl_registry *registry)
{
    bl_http_free(registry->service.http);
    bl_map_clear(&registry->ids, free);
    bl_buffer_clear(&registry->text);
}

static bl_status write_subject(const bl_registry *registry, bl_span topic,
                               const bl_kc_schema *schema, bl_buffer *out, bl_error *err)
{
    if (registry->strategy != BL_SUBJECT_TOPIC && schema->type != BL_KC_STRUCT)
        return bl_fail(err, BL_BLOCKED,
                       "the subject.name.strategy needs a struct, and got the type %s",
                       bl_kc_type_name(schema->type));
    if (registry->strategy != BL_SUBJECT_RECORD) {
        bl_buffer_span(out, topic);
        bl_buffer_byte(out, '-');
    }
    bl_buffer_text(out, registry->strategy == BL_SUBJECT_TOPIC ? registry->side
                                                               : bl_avro_record_name(schema));
    return BL_OK;
}

static const char *path_for(const bl_registry *registry, bl_span subject, bl_kc_scope *scratch)
{
    bl_buffer *path = bl_kc_text_start(scratch);
    bl_buffer_text(path, "/subjects/");
    bl_http_write_encoded(path, subject);
    bl_buffer_text(path, registry->registers ? "/versions" : "");
    bl_buffer_text(path, registry->normalizes ? "?normalize=true" : "");
    return (const char *)bl_kc_text_end(scratch).data;
}

static const char *advice_for(const bl_registry *registry, long status)
{
    if (status == 401 || status == 403)
        return "Check the user and password, which go in the registry's URL";
    if (status == 404 && !registry->registers)
        return "Register the schema, or set auto.register.schemas=true";
    if (status == 409)
        return "Change the subject's compatibility level, and start again";
    return "Correct that, and start again";
}

static bl_status read_id(const bl_registry *registry, const bl_http_reply *reply, uint32_t *id,
                         bl_error *err)
{
    json_t *answer = bl_json_load(reply->body);
    const json_t *number = json_object_get(answer, "id");
    const char *message = json_string_value(json_object_get(answer, "message"));
    bool is_valid = reply->status == 200 && json_is_integer(number) &&
                    json_integer_value(number) >= 0 && json_integer_value(number) <= INT32_MAX;
    *id = (uint32_t)json_integer_value(number);
    if (!is_valid) {
        bl_http_describe(&registry->service, reply, message ? bl_span_text(message) : reply->body,
                         err);
        bl_error_advise(err, "%s", advice_for(registry, reply->status));
    }
    json_decref(answer);
    return is_valid ? BL_OK : BL_BLOCKED;
}

static bl_status write_text(bl_registry *registry, const bl_kc_schema *schema, bl_kc_scope *scratch,
                            bl_error *err)
{
    bl_buffer_reset(&registry->text);
    return bl_avro_write_schema(&registry->style, schema, scratch, &registry->text, err);
}

static bl_status request_id(bl_registry *registry, bl_span subject, const bl_kc_schema *schema,
                            bl_kc_scope *scratch, uint32_t *id, bl_error *err)
{
    static const char *const headers[] = {"Content-Type: application/vnd.schemaregistry.v1+json"};
    if (write_text(registry, schema, scratch, err) != BL_OK)
        return bl_failure(err);
    bl_buffer *body = bl_kc_text_start(scratch);
    bl_buffer_text(body, "{\"schema\":");
    bl_json_string(body, bl_buffer_view(&registry->text));
    bl_buffer_byte(body, '}');
    bl_http_request request = {.headers = headers, .header_count = BL_COUNT(headers)};
    request.body = bl_kc_text_end(scratch);
    request.url = path_for(registry, subject, scratch);
    bl_http_reply reply;
    bl_status status = bl_kc_scope_check(scratch, err);
    if (status == BL_OK)
        status = bl_http_post_patiently(&registry->service, request, &reply, err);
    if (status == BL_OK)
        status = read_id(registry, &reply, id, err);
    if (bl_is_error(status))
        bl_error_prepend(err, "the subject %.*s", BL_SPAN_ARGS(subject));
    return status;
}

static bl_status remember_id(bl_registry *registry, bl_span key, uint32_t id, bl_error *err)
{
    if (registry->ids.count >= MOST_IDS)
        bl_map_clear(&registry->ids, free);
    void **slot = bl_map_slot(&registry->ids, key);
    if (!slot || !(*slot = malloc(sizeof id)))
        return bl_fail_memory(err);
    memcpy(*slot, &id, sizeof id);
    return BL_OK;
}

static bl_status find_id(bl_registry *registry, const bl_kc_record *record,
                         const bl_kc_schema *schema, known_schema *known, bl_error *err)
{
    bl_buffer *text = bl_kc_text_start(record->scratch);
    bl_buffer_append(text, known->hash, sizeof known->hash);
    if (write_subject(registry, record->topic, schema, text, err) != BL_OK)
        return bl_failure(err);
    bl_span key = bl_kc_text_end(record->scratch);
    if (bl_kc_scope_check(record->scratch, err) != BL_OK)
        return bl_failure(err);
    const uint32_t *id = bl_map_get(&registry->ids, key);
    if (id) {
        known->id = *id;
        return BL_OK;
    }
    bl_span subject = bl_span_of(key.data + HASH_SIZE, key.size - HASH_SIZE);
    bl_status status = request_id(registry, subject, schema, record->scratch, &known->id, err);
    return status == BL_OK ? remember_id(registry, key, known->id, err) : status;
}

static bl_status add_schema(bl_registry *registry, const bl_kc_record *record,
                            const bl_kc_schema *schema, known_schema **out, bl_error *err)
{
    if (write_text(registry, schema, record->scratch, err) != BL_OK)
        return bl_failure(err);
    if (!(*out = bl_kc_new(record->scope, 1, sizeof **out)))
        return bl_fail_memory(err);
    crypto_generichash((*out)->hash, HASH_SIZE, registry->text.data, registry->text.size, NULL, 0);
    bl_kc_cache_put(record->scope, registry, schema, *out);
    return BL_OK;
}

bl_status bl_registry_write(bl_registry *registry, const bl_kc_record *record,
                            const bl_kc_data *data, bl_buffer *out, bl_error *err)
{
    known_schema *known = bl_kc_cache_get(record->scope, registry, data->schema);
    if (!known && add_schema(registry, record, data->schema, &known, err) != BL_OK)
        return bl_failure(err);
    if (record->topic_varies || known->topic != record->topic.data) {
        known->topic = NULL;
        bl_status status = find_id(registry, record, data->schema, known, err);
        if (status != BL_OK)
            return status;
        known->topic = record->topic_varies ? NULL : record->topic.data;
    }
    uint32_t id = htobe32(known->id);
    bl_buffer_byte(out, 0);
    bl_buffer_append(out, &id, sizeof id);
    return bl_avro_write(&registry->style, data->schema, &data->value, out, err);
}
