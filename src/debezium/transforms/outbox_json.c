#include "debezium/transforms/outbox_json.h"

#include <jansson.h>

typedef struct expander {
    const bl_expansion_rules *rules;
    bl_kc_scope *scope;
    bool failed;
} expander;

static bl_kc_type type_of(const json_t *node)
{
    json_int_t number = json_integer_value(node);
    switch (json_typeof(node)) {
    case JSON_OBJECT:
        return BL_KC_STRUCT;
    case JSON_ARRAY:
        return BL_KC_ARRAY;
    case JSON_STRING:
        return BL_KC_STRING;
    case JSON_INTEGER:
        return number >= INT32_MIN && number <= INT32_MAX ? BL_KC_INT32 : BL_KC_INT64;
    case JSON_REAL:
        return BL_KC_FLOAT64;
    case JSON_NULL:
        return BL_KC_BYTES;
    default:
        return BL_KC_BOOLEAN;
    }
}

static const bl_kc_schema *finish(expander *self, bl_kc_builder *builder)
{
    const bl_kc_schema *schema = NULL;
    bl_error ignored;
    self->failed |= bl_kc_builder_end(builder, &schema, &ignored) != BL_OK;
    return schema;
}

/* The fields of both. A field that was null so far takes the other's type. */
static const bl_kc_schema *merge(expander *self, const bl_kc_schema *known,
                                 const bl_kc_schema *other)
{
    if (!known || !other || bl_kc_same_fields(known, other))
        return known ? known : other;
    bl_kc_builder merged = {self->scope, bl_kc_basics(known)};
    for (size_t i = 0; i < known->field_count; i++) {
        const bl_kc_field *field = &known->fields[i];
        int twin = bl_kc_find_field(other, field->name);
        bool yields = field->schema->type == BL_KC_BYTES && twin != BL_KC_NO_FIELD;
        bl_kc_builder_add(&merged, field->name,
                          yields ? other->fields[twin].schema : field->schema);
    }
    for (size_t i = 0; i < other->field_count; i++) {
        if (bl_kc_find_field(known, other->fields[i].name) == BL_KC_NO_FIELD)
            bl_kc_builder_add(&merged, other->fields[i].name, other->fields[i].schema);
    }
    return finish(self, &merged);
}

static const bl_kc_schema *schema_of(expander *self, const char *name, json_t *node);

static const bl_kc_schema *item_schema(expander *self, const char *name, json_t *array)
{
    const bl_kc_schema *found = NULL;
    for (size_t i = 0; i < json_array_size(array); i++) {
        json_t *item = json_array_get(array, i);
        if (json_is_null(item))
            continue;
        if (found && found->type != type_of(item))
            return NULL;
        if (json_is_object(item))
            found = merge(self, found, schema_of(self, name, item));
        else if (!found && !(found = schema_of(self, NULL, item)))
            return NULL;
    }
    return found ? found : schema_of(self, NULL, json_null());
}

static const bl_kc_schema *array_schema(expander *self, const char *name, json_t *array)
{
    bl_kc_schema made = {
        .type = BL_KC_ARRAY, .optional = true, .items = &bl_kc_plain[BL_KC_STRING][true]};
    if (json_array_size(array) > 0)
        made.items = item_schema(self, name, array);
    else if (!self->rules->keeps_empty_arrays)
        return NULL;
    self->failed |= !made.items;
    return made.items ? bl_kc_schema_copy(self->scope, &made) : NULL;
}

static const char *field_name(const expander *self, const char *key)
{
    return bl_kc_adjust_name(self->scope, BL_KC_FIELD_NAME, self->rules->adjustment, key);
}

static const bl_kc_schema *object_schema(expander *self, const char *name, json_t *object)
{
    bl_kc_builder made = {self->scope, {.optional = true, .name = name}};
    for (void *at = json_object_iter(object); at; at = json_object_iter_next(object, at)) {
        const char *field = field_name(self, json_object_iter_key(at));
        const char *path = name ? bl_kc_printf(self->scope, "%s.%s", name, field) : field;
        if (bl_kc_find_field(&made.schema, field) == BL_KC_NO_FIELD)
            bl_kc_builder_add(&made, field, schema_of(self, path, json_object_iter_value(at)));
    }
    return finish(self, &made);
}

/* NULL for a node that is left out. */
static const bl_kc_schema *schema_of(expander *self, const char *name, json_t *node)
{
    if (json_is_object(node))
        return object_schema(self, name, node);
    if (json_is_array(node))
        return array_schema(self, name, node);
    if (json_is_null(node) && !self->rules->keeps_nulls)
        return NULL;
    return &bl_kc_plain[type_of(node)][true];
}

static bl_kc_value value_of(expander *self, const bl_kc_schema *schema, json_t *node);

static bl_kc_value object_value(expander *self, const bl_kc_schema *schema, json_t *object)
{
    bl_kc_value *items = bl_kc_new(self->scope, schema->field_count, sizeof *items);
    for (void *at = json_object_iter(object); items && at; at = json_object_iter_next(object, at)) {
        int index = bl_kc_find_field(schema, field_name(self, json_object_iter_key(at)));
        if (index != BL_KC_NO_FIELD)
            items[index] = value_of(self, schema->fields[index].schema, json_object_iter_value(at));
    }
    return bl_kc_struct(items);
}

static bl_kc_value array_value(expander *self, const bl_kc_schema *schema, json_t *array)
{
    size_t count = json_array_size(array);
    bl_kc_value *items = bl_kc_take(self->scope, count * sizeof *items);
    for (size_t i = 0; items && i < count; i++)
        items[i] = value_of(self, schema->items, json_array_get(array, i));
    return bl_kc_array(items, count);
}

static bl_kc_value value_of(expander *self, const bl_kc_schema *schema, json_t *node)
{
    self->failed |= json_is_null(node) ? !schema->optional : type_of(node) != schema->type;
    if (self->failed || json_is_null(node))
        return bl_kc_null;
    if (json_is_object(node))
        return object_value(self, schema, node);
    if (json_is_array(node))
        return array_value(self, schema, node);
    if (json_is_string(node))
        return bl_kc_bytes(bl_span_of(json_string_value(node), json_string_length(node)));
    if (json_is_real(node))
        return bl_kc_real(json_real_value(node));
    return bl_kc_integer(json_is_integer(node) ? json_integer_value(node) : json_is_true(node));
}

static void free_document(void *document)
{
    json_decref(document);
}

bool bl_outbox_expand(const bl_expansion_rules *rules, const char *name, bl_kc_data *payload,
                      bl_kc_scope *scratch)
{
    bl_span text = payload->value.bytes;
    if (!bl_span_starts_with(text, "{"))
        return false;
    json_error_t fault;
    json_t *document = json_loadb((const char *)text.data, text.size,
                                  JSON_ALLOW_NUL | JSON_DISABLE_EOF_CHECK, &fault);
    scratch->failed |= !document && json_error_code(&fault) == json_error_out_of_memory;
    if (!document || !bl_kc_own(scratch, document, free_document))
        return false;
    expander self = {.rules = rules, .scope = scratch};
    bl_kc_data made = {.schema = object_schema(&self, name, document)};
    if (!self.failed)
        made.value = object_value(&self, made.schema, document);
    if (!self.failed)
        *payload = made;
    return !self.failed;
}
