#include "debezium/connect/json.h"
#include "format/writer.h"

static void write_member(bl_buffer *out, const char *name, const char *text)
{
    if (!text)
        return;
    bl_buffer_printf(out, ",\"%s\":", name);
    bl_write_name(out, text);
}

void bl_kc_json_write_parameters(bl_buffer *out, const char *member, const bl_kc_schema *schema)
{
    for (size_t i = 0; i < schema->parameter_count; i++) {
        bl_buffer_byte(out, ',');
        if (i == 0)
            bl_buffer_printf(out, "\"%s\":{", member);
        bl_write_name(out, schema->parameters[i].name);
        bl_buffer_byte(out, ':');
        bl_write_name(out, schema->parameters[i].value);
    }
    bl_buffer_text(out, schema->parameter_count > 0 ? "}" : "");
}

static void write_schema(const bl_kc_json *style, bl_buffer *out, const bl_kc_schema *schema,
                         const char *field_name);

static void write_type(const bl_kc_json *style, bl_buffer *out, const bl_kc_schema *schema)
{
    const char *name = bl_kc_type_name(schema->type);
    if (schema->type == BL_KC_FLOAT32 || schema->type == BL_KC_FLOAT64)
        name = schema->type == BL_KC_FLOAT32 ? "float" : "double";
    bl_buffer_printf(out, "{\"type\":\"%s\"", name);
    if (schema->type == BL_KC_ARRAY)
        bl_buffer_text(out, ",\"items\":");
    if (schema->type == BL_KC_MAP)
        bl_buffer_text(out, ",\"keys\":{\"type\":\"string\",\"optional\":false},\"values\":");
    if (schema->items)
        write_schema(style, out, schema->items, NULL);
    if (schema->type != BL_KC_STRUCT)
        return;
    bl_buffer_text(out, ",\"fields\":[");
    for (size_t i = 0; i < schema->field_count; i++) {
        bl_buffer_text(out, i > 0 ? "," : "");
        write_schema(style, out, schema->fields[i].schema, schema->fields[i].name);
    }
    bl_buffer_byte(out, ']');
}

static void write_schema(const bl_kc_json *style, bl_buffer *out, const bl_kc_schema *schema,
                         const char *field_name)
{
    write_type(style, out, schema);
    bl_buffer_text(out, schema->optional ? ",\"optional\":true" : ",\"optional\":false");
    write_member(out, "name", schema->name);
    if (schema->version != 0)
        bl_buffer_printf(out, ",\"version\":%d", schema->version);
    write_member(out, "doc", schema->doc);
    bl_kc_json_write_parameters(out, "parameters", schema);
    if (schema->default_value) {
        bl_buffer_text(out, ",\"default\":");
        bl_kc_json_write(style, out, schema, schema->default_value);
    }
    write_member(out, "field", field_name);
    bl_buffer_byte(out, '}');
}

void bl_kc_json_write_schema(const bl_kc_json *style, bl_buffer *out, const bl_kc_schema *schema)
{
    write_schema(style, out, schema, NULL);
}
