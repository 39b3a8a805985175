#include "debezium/avro/avro.h"
#include "debezium/connect/json.h"
#include "format/writer.h"
#include "value/java_number.h"
#include "value/utf8.h"

#define DEFAULT_NAME "io.confluent.connect.avro.ConnectDefault"

/* A record that the text has defined. A later one of its name only refers to it. */
typedef struct known_record {
    struct known_record *next;
    const bl_kc_schema *schema;
} known_record;

typedef struct writer {
    const bl_avro_style *style;
    bl_kc_scope *scratch;
    bl_buffer *out;
    known_record *known;
    unsigned unnamed;
    bl_error *err;
    bl_status status;
} writer;

const char *bl_avro_record_name(const bl_kc_schema *schema)
{
    return schema->name ? schema->name : DEFAULT_NAME;
}

/* Java's Avro allows letters of any script, so those are left to the registry. */
static void check_name(writer *self, const char *name, const char *property)
{
    bool valid = name[0] != '\0' && !bl_is_digit(name[0]);
    for (const uint8_t *at = (const uint8_t *)name; *at; at++)
        valid &= *at >= 0x80 || *at == '_' || bl_is_digit(*at) || bl_is_letter(*at);
    if (!valid && self->status == BL_OK)
        self->status = bl_fail(self->err, BL_BLOCKED,
                               "Avro does not allow the name \"%s\". Set %s.name.adjustment.mode="
                               "avro, or change the transform that gives it",
                               name, property);
}

static void write_member(writer *self, const char *name, const char *text)
{
    if (!text)
        return;
    bl_buffer_printf(self->out, ",\"%s\":", name);
    bl_write_name(self->out, text);
}

/* Bytes are a string with one character for each. */
static void write_default(writer *self, const char *name, const bl_kc_schema *schema)
{
    static const bl_kc_json style = {0};
    uint8_t room[BL_UNSCALED_ROOM];
    bl_buffer_printf(self->out, ",\"%s\":", name);
    if (schema->type != BL_KC_BYTES) {
        bl_kc_json_write(&style, self->out, schema, schema->default_value);
        return;
    }
    bl_span bytes = schema->default_value->bytes;
    if (schema->logical == BL_KC_DECIMAL)
        bytes = bl_unscaled_bytes(bytes, room);
    bl_buffer *text = bl_kc_text_start(self->scratch);
    for (size_t i = 0; i < bytes.size; i++) {
        uint8_t character[4];
        bl_buffer_append(text, character,
                         (size_t)(bl_put_utf8(character, bytes.data[i]) - character));
    }
    bl_json_string(self->out, bl_kc_text_end(self->scratch));
}

static void write_metadata(writer *self, const bl_kc_schema *schema)
{
    if (!self->style->has_metadata)
        return;
    write_member(self, "connect.doc", schema->doc);
    if (schema->version != 0)
        bl_buffer_printf(self->out, ",\"connect.version\":%d", schema->version);
    bl_kc_json_write_parameters(self->out, "connect.parameters", schema);
    if (schema->default_value)
        write_default(self, "connect.default", schema);
    write_member(self, "connect.name", schema->name);
    if (schema->type <= BL_KC_INT16)
        write_member(self, "connect.type", bl_kc_type_name(schema->type));
}

static void write_primitive(writer *self, const bl_kc_schema *schema)
{
    static const char *const types[] = {"int",    "int",     "int",    "long", "float",
                                        "double", "boolean", "string", "bytes"};
    static const char *const logical_types[] = {NULL, "decimal", "date", "time-millis",
                                                "timestamp-millis"};
    const char *precision = bl_kc_parameter_value(schema, "connect.decimal.precision");
    bl_buffer *out = self->out;
    size_t start = out->size;
    bl_buffer_printf(out, "{\"type\":\"%s\"", types[schema->type]);
    size_t bare = out->size;
    if (schema->logical == BL_KC_DECIMAL)
        bl_buffer_printf(out, ",\"scale\":%zu,\"precision\":%s", bl_kc_decimal_scale(schema),
                         precision ? precision : "64");
    write_metadata(self, schema);
    write_member(self, "logicalType", logical_types[schema->logical]);
    if (out->size > bare) {
        bl_buffer_byte(out, '}');
        return;
    }
    out->size = start;
    bl_write_name(out, types[schema->type]);
}

static void write_type(writer *self, const bl_kc_schema *schema, bl_span space);

static void write_field(writer *self, const bl_kc_field *field, bl_span space)
{
    check_name(self, field->name, "field");
    bl_buffer_text(self->out, "{\"name\":");
    bl_write_name(self->out, field->name);
    bl_buffer_text(self->out, ",\"type\":");
    write_type(self, field->schema, space);
    if (field->schema->default_value)
        write_default(self, "default", field->schema);
    else if (field->schema->optional)
        bl_buffer_text(self->out, ",\"default\":null");
    bl_buffer_byte(self->out, '}');
}

/* True if the name is defined already. Otherwise it is from now on. */
static bool is_defined(writer *self, const bl_kc_schema *schema)
{
    for (const known_record *at = self->known; schema->name && at; at = at->next) {
        if (!bl_kc_is_named(at->schema, schema->name))
            continue;
        if (!bl_kc_same_fields(at->schema, schema) && self->status == BL_OK)
            self->status = bl_fail(self->err, BL_BLOCKED,
                                   "two different structs are named %s, which Avro does not allow",
                                   schema->name);
        return true;
    }
    known_record *entry = bl_kc_take(self->scratch, sizeof *entry);
    if (entry) {
        *entry = (known_record){self->known, schema};
        self->known = entry;
    }
    return false;
}

/* `space` is the namespace of the record around it. */
static void write_record(writer *self, const bl_kc_schema *schema, bl_span space)
{
    const char *full = bl_avro_record_name(schema);
    if (!schema->name && ++self->unnamed > 1)
        full = bl_kc_printf(self->scratch, "%s%u", full, self->unnamed);
    const char *dot = strrchr(full, '.');
    const char *name = dot ? dot + 1 : full;
    bl_span own = bl_span_of(full, dot ? (size_t)(dot - full) : 0);
    if (is_defined(self, schema)) {
        bl_write_name(self->out, bl_span_equal(own, space) ? name : full);
        return;
    }
    check_name(self, name, "schema");
    bl_buffer_text(self->out, "{\"type\":\"record\"");
    write_member(self, "name", name);
    if (!bl_span_equal(own, space))
        write_member(self, "namespace", bl_kc_copy_text(self->scratch, own));
    bl_buffer_text(self->out, ",\"fields\":[");
    for (size_t i = 0; i < schema->field_count; i++) {
        bl_buffer_text(self->out, i > 0 ? "," : "");
        write_field(self, &schema->fields[i], own);
    }
    bl_buffer_byte(self->out, ']');
    write_metadata(self, schema);
    bl_buffer_byte(self->out, '}');
}

static void write_collection(writer *self, const bl_kc_schema *schema, bl_span space)
{
    bl_buffer_text(self->out, schema->type == BL_KC_ARRAY ? "{\"type\":\"array\",\"items\":"
                                                          : "{\"type\":\"map\",\"values\":");
    write_type(self, schema->items, space);
    write_metadata(self, schema);
    bl_buffer_byte(self->out, '}');
}

static void write_type(writer *self, const bl_kc_schema *schema, bl_span space)
{
    if (schema->optional)
        bl_buffer_text(self->out, bl_avro_null_is_first(schema) ? "[\"null\"," : "[");
    if (schema->type == BL_KC_STRUCT)
        write_record(self, schema, space);
    else if (schema->type > BL_KC_BYTES)
        write_collection(self, schema, space);
    else
        write_primitive(self, schema);
    if (schema->optional)
        bl_buffer_text(self->out, bl_avro_null_is_first(schema) ? "]" : ",\"null\"]");
}

bl_status bl_avro_write_schema(const bl_avro_style *style, const bl_kc_schema *schema,
                               bl_kc_scope *scratch, bl_buffer *out, bl_error *err)
{
    writer self = {.style = style, .scratch = scratch, .out = out, .err = err};
    write_type(&self, schema, bl_span_text(""));
    return out->failed || scratch->failed ? bl_fail_memory(err) : self.status;
}
