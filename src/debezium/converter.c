#include "debezium/converter.h"

#include "debezium/connect/text.h"

static const char *const classes[] = {
    [BL_DBZ_AS_JSON] = "org.apache.kafka.connect.json.JsonConverter",
    [BL_DBZ_AS_STRING] = "org.apache.kafka.connect.storage.StringConverter",
    [BL_DBZ_AS_AVRO] = "io.confluent.connect.avro.AvroConverter",
    [BL_DBZ_AS_HEADER] = "org.apache.kafka.connect.storage.SimpleHeaderConverter",
};

/* False if it is refused. */
static bool read_class(bl_dbz_converter *converter, const char *name, bool is_header,
                       const bl_kc_settings *settings)
{
    const char *given = bl_kc_setting_if_any(settings, name);
    converter->encoding = is_header ? BL_DBZ_AS_HEADER : BL_DBZ_AS_JSON;
    for (size_t i = 0; given && i < BL_COUNT(classes); i++) {
        if (i != (is_header ? BL_DBZ_AS_AVRO : BL_DBZ_AS_HEADER) &&
            bl_kc_is_class(given, classes[i])) {
            converter->encoding = (bl_dbz_encoding)i;
            return true;
        }
    }
    if (given)
        bl_kc_refuse(settings, name, "%s is not supported", given);
    return !given;
}

static void read_json_options(bl_dbz_converter *converter, const bl_kc_settings *own)
{
    converter->with_schema = bl_kc_setting_is_on(own, "schemas.enable", true);
    converter->json.replaces_nulls = bl_kc_setting_replaces_nulls(own);
    converter->json.numeric_decimals =
        bl_kc_setting_choice(own, "decimal.format", "BASE64|NUMERIC");
    bl_kc_setting_only(own, "schema.content", "");
    bl_kc_settings_accept(own, "schemas.cache.size");
}

void bl_dbz_converter_configure(bl_dbz_converter *converter, const char *side, bool wants_avro,
                                const bl_config *config, const bl_kc_settings *settings)
{
    const char *name = bl_kc_printf(settings->scope, "%s.converter", side);
    bl_kc_settings own = bl_kc_settings_under(settings, name);
    if (!read_class(converter, name, strcmp(side, "header") == 0, settings))
        bl_kc_settings_accept_all(&own);
    converter->is_for_keys = strcmp(side, "key") == 0;
    if (wants_avro && converter->encoding == BL_DBZ_AS_JSON)
        converter->encoding = BL_DBZ_AS_AVRO;
    if (converter->encoding == BL_DBZ_AS_JSON)
        read_json_options(converter, &own);
    else if (converter->encoding == BL_DBZ_AS_AVRO)
        bl_registry_configure(&converter->registry, side, config, &own);
    bl_kc_setting_only(&own, "converter.encoding", "UTF-8|UTF8");
    bl_kc_settings_accept(&own, "schemas.enable");
}

bl_part_form bl_dbz_converter_form(const bl_dbz_converter *converter)
{
    if (converter->encoding == BL_DBZ_AS_JSON)
        return BL_PART_JSON;
    return converter->encoding == BL_DBZ_AS_AVRO ? BL_PART_BINARY : BL_PART_TEXT;
}

/* The text before the payload is made once for each schema. */
static void write_schema(const bl_dbz_converter *converter, bl_kc_scope *scope,
                         const bl_kc_schema *schema, bl_buffer *out)
{
    bl_span *text = bl_kc_cache_get(scope, converter, schema);
    if (text) {
        bl_buffer_span(out, *text);
        return;
    }
    size_t start = out->size;
    bl_buffer_text(out, "{\"schema\":");
    bl_kc_json_write_schema(&converter->json, out, schema);
    bl_buffer_text(out, ",\"payload\":");
    if (out->failed || !(text = bl_kc_take(scope, sizeof *text)))
        return;
    *text = bl_arena_copy(&scope->arena, bl_span_of(out->data + start, out->size - start));
    if (text->data)
        bl_kc_cache_put(scope, converter, schema, text);
}

bl_status bl_dbz_convert(bl_dbz_converter *converter, const bl_kc_record *record,
                         const bl_kc_data *data, bl_buffer *out, bl_error *err)
{
    switch (converter->encoding) {
    case BL_DBZ_AS_JSON:
        if (converter->with_schema)
            write_schema(converter, record->scope, data->schema, out);
        bl_kc_json_write(&converter->json, out, data->schema, &data->value);
        if (converter->with_schema)
            bl_buffer_byte(out, '}');
        if (converter->is_for_keys)
            bl_kc_json_respell(out, record->scratch);
        return BL_OK;
    case BL_DBZ_AS_STRING:
        bl_kc_write_java_text(out, data->schema, &data->value);
        return BL_OK;
    case BL_DBZ_AS_HEADER:
        bl_kc_write_text(out, data->schema, &data->value);
        return BL_OK;
    default:
        return bl_registry_write(&converter->registry, record, data, out, err);
    }
}
