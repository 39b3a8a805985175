#include "debezium/output.h"

void bl_dbz_output_configure(bl_dbz_output *output, bool wants_avro, const bl_config *config,
                             const bl_kc_settings *settings)
{
    bl_dbz_converter_configure(&output->key, "key", wants_avro, config, settings);
    bl_dbz_converter_configure(&output->header, "header", false, config, settings);
    /* Only what happens to values is worth a warning. */
    settings->findings->replaces_nulls = false;
    bl_dbz_converter_configure(&output->value, "value", wants_avro, config, settings);
    bl_chain_add_transforms(&output->chain, settings);
}

static bl_status open_converter(bl_dbz_converter *converter, const bl_context *context,
                                bl_error *err)
{
    if (converter->encoding != BL_DBZ_AS_AVRO)
        return BL_OK;
    return bl_registry_open(&converter->registry, context, err);
}

bl_status bl_dbz_output_open(bl_dbz_output *output, const bl_context *context, bl_batch_kind kind,
                             bl_error *err)
{
    const bl_config *config = context->config;
    output->context = context;
    output->envelope.messages = kind != BL_BATCH_LINES;
    output->envelope.keyed_lines = config->with_keys;
    output->shows_keys = kind == BL_BATCH_MESSAGES || config->with_keys;
    bool has_avro = output->value.encoding == BL_DBZ_AS_AVRO;
    if (has_avro && !output->shows_keys)
        return bl_fail(
            err, BL_USAGE,
            "Avro is for --to kafka://BROKERS. Elsewhere --with-keys gives it in base64");
    if (config->schema_registry && !has_avro && output->key.encoding != BL_DBZ_AS_AVRO)
        return bl_fail(err, BL_USAGE, "--schema-registry needs --format avro");
    if (output->shows_keys && open_converter(&output->key, context, err) != BL_OK)
        return bl_failure(err);
    return open_converter(&output->value, context, err);
}

void bl_dbz_output_clear(bl_dbz_output *output)
{
    bl_registry_clear(&output->key.registry);
    bl_registry_clear(&output->value.registry);
    bl_envelope_clear(&output->envelope);
    bl_buffer_clear(&output->headers);
}

/* `*part` points into `out`, unless it is Kafka's null. */
static bl_status convert(bl_dbz_converter *converter, const bl_kc_record *record,
                         const bl_kc_data *data, bl_buffer *out, bl_span *part, bl_error *err)
{
    *part = bl_span_of(NULL, 0);
    if (bl_dbz_converts_to_null(converter, data))
        return BL_OK;
    bl_buffer_reset(out);
    bl_status status = bl_dbz_convert(converter, record, data, out, err);
    *part = out->size > 0 ? bl_buffer_view(out) : bl_span_text("");
    return status == BL_OK ? bl_buffer_check(out, err) : status;
}

static bl_status convert_headers(bl_dbz_output *output, const bl_kc_record *record, bl_span *out,
                                 bl_error *err)
{
    bl_buffer_reset(&output->headers);
    for (size_t i = 0; i < record->header_count; i++) {
        const bl_kc_data *data = &record->headers[i].data;
        bl_message_header header = {.name = bl_span_text(record->headers[i].name)};
        if (output->header.encoding != BL_DBZ_AS_JSON && bl_kc_is_set(&data->value) &&
            data->schema->type == BL_KC_STRING)
            header.value = data->value.bytes.data ? data->value.bytes : bl_span_text("");
        else if (convert(&output->header, record, data, &record->scratch->text, &header.value,
                         err) != BL_OK)
            return bl_failure(err);
        bl_headers_add(&output->headers, header);
    }
    *out = bl_buffer_view(&output->headers);
    return bl_buffer_check(&output->headers, err);
}

static bl_status convert_message(bl_dbz_output *output, const bl_kc_record *record,
                                 bl_message *message, bl_error *err)
{
    bl_envelope *envelope = &output->envelope;
    bl_status status = BL_OK;
    if (output->shows_keys) {
        status = convert(&output->key, record, &record->key, &envelope->key, &message->key, err);
        if (status == BL_OK)
            status = convert_headers(output, record, &message->headers, err);
    }
    if (status != BL_OK)
        return status;
    return convert(&output->value, record, &record->value, &envelope->value, &message->value, err);
}

static bl_status write_line(bl_dbz_output *output, const bl_kc_record *record, bl_batch *batch,
                            bl_error *err)
{
    bl_dbz_converter *converter = &output->value;
    bl_span text;
    bl_status status = BL_OK;
    if (converter->encoding == BL_DBZ_AS_JSON) {
        status = bl_dbz_convert(converter, record, &record->value, &batch->bytes, err);
    } else {
        status = convert(converter, record, &record->value, &output->envelope.value, &text, err);
        bl_write_part(&batch->bytes, text, BL_PART_TEXT);
    }
    bl_buffer_byte(&batch->bytes, '\n');
    return status;
}

static void warn_of_lost_delete(bl_dbz_output *output, const bl_kc_record *record)
{
    if (output->warned_of_delete)
        return;
    output->warned_of_delete = true;
    bl_log(output->context, BL_LOG_WARNING,
           "the transforms turn a record for %.*s, such as a delete, into a key without a value, "
           "which these lines do not show. Add --with-keys, or set "
           "delete.tombstone.handling.mode=rewrite",
           BL_SPAN_ARGS(record->topic));
}

static bl_status add_message(bl_dbz_output *output, const bl_kc_record *record,
                             const bl_change *change, bl_stale_keys stale_keys, bl_batch *batch,
                             bl_error *err)
{
    bl_message message = {.topic = record->topic,
                          .timestamp_ms = record->has_timestamp ? record->timestamp_ms : 0,
                          .has_partition = record->has_partition,
                          .partition = record->partition,
                          .key_form = bl_dbz_converter_form(&output->key),
                          .value_form = bl_dbz_converter_form(&output->value),
                          .stale_keys = stale_keys};
    bl_status status = convert_message(output, record, &message, err);
    if (status == BL_OK)
        bl_envelope_send(&output->envelope, &message, change, batch);
    return status;
}

bl_status bl_dbz_output_send(bl_dbz_output *output, bl_kc_record *record, const bl_change *change,
                             bl_stale_keys stale_keys, bl_batch *batch, bl_error *err)
{
    bool had_value = bl_kc_is_set(&record->value.value);
    if (record->scope->failed || record->scratch->failed)
        return bl_fail_memory(err);
    if (output->chain.count > 0 && bl_chain_apply(&output->chain, record, err) != BL_OK)
        return bl_failure(err);
    if (record->dropped)
        return BL_OK;
    if (!output->shows_keys && !bl_kc_is_set(&record->value.value)) {
        if (had_value)
            warn_of_lost_delete(output, record);
        return BL_OK;
    }
    if (!bl_envelope_has_keys(&output->envelope))
        return write_line(output, record, batch, err);
    return add_message(output, record, change, stale_keys, batch, err);
}
