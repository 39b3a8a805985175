#include "debezium/connect/schema.h"

#include "value/escape.h"

#define BOTH(...)                         \
    {                                     \
        {__VA_ARGS__},                    \
        {                                 \
            __VA_ARGS__, .optional = true \
        }                                 \
    }
#define PLAIN(kind) [kind] = BOTH(.type = (kind))
#define TEMPORAL(kind, storage, text) \
    [kind] =                          \
        BOTH(.type = (storage), .logical = (kind), .name = BL_KC_LOGICAL_NAME(text), .version = 1)

const bl_kc_value bl_kc_null = {0};

const bl_kc_schema bl_kc_plain[BL_KC_BYTES + 1][2] = {
    PLAIN(BL_KC_INT8),    PLAIN(BL_KC_INT16),   PLAIN(BL_KC_INT32),
    PLAIN(BL_KC_INT64),   PLAIN(BL_KC_FLOAT32), PLAIN(BL_KC_FLOAT64),
    PLAIN(BL_KC_BOOLEAN), PLAIN(BL_KC_STRING),  PLAIN(BL_KC_BYTES),
};

const bl_kc_schema bl_kc_temporal[BL_KC_TIMESTAMP + 1][2] = {
    TEMPORAL(BL_KC_DATE, BL_KC_INT32, "Date"),
    TEMPORAL(BL_KC_TIME, BL_KC_INT32, "Time"),
    TEMPORAL(BL_KC_TIMESTAMP, BL_KC_INT64, "Timestamp"),
};

const char *bl_kc_type_name(bl_kc_type type)
{
    static const char *const names[] = {"int8",    "int16",  "int32", "int64", "float32", "float64",
                                        "boolean", "string", "bytes", "array", "map",     "struct"};
    return names[type];
}

int bl_kc_find_field(const bl_kc_schema *schema, const char *name)
{
    for (size_t i = 0; schema && i < schema->field_count; i++) {
        if (strcmp(schema->fields[i].name, name) == 0)
            return (int)i;
    }
    return BL_KC_NO_FIELD;
}

const char *bl_kc_parameter_value(const bl_kc_schema *schema, const char *name)
{
    for (size_t i = 0; i < schema->parameter_count; i++) {
        if (strcmp(schema->parameters[i].name, name) == 0)
            return schema->parameters[i].value;
    }
    return NULL;
}

size_t bl_kc_decimal_scale(const bl_kc_schema *schema)
{
    const char *text = bl_kc_parameter_value(schema, "scale");
    uint64_t scale = 0;
    return text && bl_span_to_u64(bl_span_text(text), &scale) ? (size_t)scale : 0;
}

static bool same_type(const bl_kc_schema *a, const bl_kc_schema *b)
{
    return a->type == b->type && a->optional == b->optional &&
           (a->items ? same_type(a->items, b->items) : bl_kc_same_fields(a, b));
}

bool bl_kc_same_fields(const bl_kc_schema *a, const bl_kc_schema *b)
{
    bool same = a->field_count == b->field_count;
    for (size_t i = 0; same && a != b && i < a->field_count; i++)
        same = strcmp(a->fields[i].name, b->fields[i].name) == 0 &&
               same_type(a->fields[i].schema, b->fields[i].schema);
    return same;
}

bool bl_kc_value_equal(const bl_kc_schema *schema, const bl_kc_value *a, const bl_kc_value *b)
{
    if (!bl_kc_is_set(a) || !bl_kc_is_set(b))
        return bl_kc_is_set(a) == bl_kc_is_set(b);
    /* A real's bits are compared, as in Java. */
    if (schema->type <= BL_KC_BOOLEAN)
        return a->integer == b->integer;
    if (schema->type <= BL_KC_BYTES)
        return bl_span_equal(a->bytes, b->bytes);
    bool is_struct = schema->type == BL_KC_STRUCT;
    bool equal = a->count == b->count;
    for (size_t i = 0; equal && i < (is_struct ? schema->field_count : a->count); i++)
        equal = bl_kc_value_equal(is_struct ? schema->fields[i].schema : schema->items,
                                  &a->items[i], &b->items[i]);
    return equal;
}

bl_kc_schema *bl_kc_schema_copy(bl_kc_scope *scope, const bl_kc_schema *schema)
{
    bl_kc_schema *copy = bl_kc_take(scope, sizeof *copy);
    if (copy)
        *copy = *schema;
    return copy;
}

bl_kc_value *bl_kc_value_copy(bl_kc_scope *scope, bl_kc_value value)
{
    bl_kc_value *copy = bl_kc_take(scope, sizeof *copy);
    if (copy)
        *copy = value;
    return copy;
}

bl_kc_value bl_kc_struct_copy(bl_kc_scope *scope, const bl_kc_value *items, size_t count)
{
    bl_kc_value *copy = bl_kc_take(scope, count * sizeof *items);
    return bl_kc_struct(copy ? memcpy(copy, items, count * sizeof *items) : NULL);
}

bl_kc_schema bl_kc_basics(const bl_kc_schema *schema)
{
    bl_kc_schema basics = *schema;
    basics.optional = false;
    basics.default_value = NULL;
    basics.fields = NULL;
    basics.field_count = 0;
    return basics;
}

void bl_kc_add_parameter(bl_kc_scope *scope, bl_kc_schema *schema, const char *name,
                         const char *value)
{
    bl_kc_parameter *list =
        bl_kc_grow(scope, (void *)schema->parameters, schema->parameter_count, sizeof *list);
    if (!list)
        return;
    list[schema->parameter_count++] = (bl_kc_parameter){name, value};
    schema->parameters = list;
}

static void set_member(bl_kc_field *field)
{
    bl_span name = bl_span_text(field->name);
    if (name.size + strlen(",\"\":") > sizeof field->member)
        return;
    for (size_t i = 0; i < name.size; i++) {
        if (name.data[i] < ' ' || name.data[i] == '"' || name.data[i] == '\\')
            return;
    }
    uint8_t *start = (uint8_t *)field->member;
    uint8_t *end = bl_put_bytes(BL_PUT_LITERAL(start, ",\""), name.data, name.size);
    field->member_size = (size_t)(BL_PUT_LITERAL(end, "\":") - start);
}

void bl_kc_builder_add(bl_kc_builder *builder, const char *name, const bl_kc_schema *schema)
{
    bl_kc_schema *made = &builder->schema;
    bl_kc_field *fields =
        bl_kc_grow(builder->scope, (void *)made->fields, made->field_count, sizeof *fields);
    if (!fields || !schema)
        return;
    made->fields = fields;
    fields[made->field_count] = (bl_kc_field){.name = name, .schema = schema};
    set_member(&fields[made->field_count++]);
}

bl_status bl_kc_builder_end(bl_kc_builder *builder, const bl_kc_schema **out, bl_error *err)
{
    bl_kc_schema *made = &builder->schema;
    made->type = BL_KC_STRUCT;
    *out = bl_kc_schema_copy(builder->scope, made);
    if (!*out || builder->scope->failed)
        return bl_fail_memory(err);
    for (size_t i = 0; i < made->field_count; i++) {
        if (bl_kc_find_field(made, made->fields[i].name) != (int)i)
            return bl_fail(err, BL_BLOCKED, "two fields would be named \"%s\"",
                           made->fields[i].name);
    }
    return BL_OK;
}
