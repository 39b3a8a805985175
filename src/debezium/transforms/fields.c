/* Kafka's ExtractField, ValueToKey, ReplaceField and Flatten, which move or drop fields. */
#include "debezium/transforms/transform.h"

/* A null passes. */
static bl_status reshape(const bl_transform_call *call, bl_error *err)
{
    (void)err;
    if (call->plan)
        bl_kc_reshape_apply(call->plan, call->record->scratch, call->data);
    return BL_OK;
}

typedef struct field_options {
    bl_kc_list fields;
    bool replaces_nulls;
} field_options;

/* In the syntax V2, a dot leads into a struct, unless the name stands in backticks. */
static bl_kc_list split_path(bl_kc_scope *scope, const char *text, bool is_nested)
{
    bl_kc_list steps = {.items = (const char **)bl_kc_new(scope, strlen(text), sizeof(char *))};
    while (steps.items && *text) {
        const char *closing = is_nested && text[0] == '`' ? strchr(text + 1, '`') : NULL;
        size_t size = closing ? (size_t)(closing - text) + 1 : strcspn(text, is_nested ? "." : "");
        bl_span name = closing ? bl_span_of(text + 1, size - 2) : bl_span_of(text, size);
        steps.items[steps.count++] = bl_kc_copy_text(scope, name);
        text += size + (text[size] == '.');
    }
    return steps;
}

static void configure_extract(void *opaque, const bl_kc_settings *settings)
{
    field_options *options = opaque;
    const char *field = bl_kc_setting_needed(settings, "field");
    bool is_nested = bl_kc_setting_choice(settings, "field.syntax.version", "V1|V2") != 0;
    options->fields = split_path(settings->scope, field ? field : "", is_nested);
    options->replaces_nulls = bl_kc_setting_replaces_nulls(settings);
}

static bl_status plan_extract(const bl_transform_call *call, bl_error *err)
{
    const field_options *options = call->options;
    bl_kc_path *path = call->plan;
    const bl_kc_schema *schema = call->data->schema;
    for (size_t i = 0; i < options->fields.count; i++) {
        const bl_kc_path *parent = i > 0 ? bl_kc_path_keep(call->record->scope, *path) : NULL;
        if (bl_kc_path_find(schema, options->fields.items[i], path, err) != BL_OK)
            return bl_failure(err);
        path->parent = parent;
        schema = path->schema;
    }
    return BL_OK;
}

static bl_status extract(const bl_transform_call *call, bl_error *err)
{
    const field_options *options = call->options;
    bl_kc_data *data = call->data;
    (void)err;
    if (call->plan)
        *data = bl_kc_get_data(&data->value, call->plan, options->replaces_nulls);
    return BL_OK;
}

const bl_transform bl_extract_field_transform = {.name = BL_KAFKA_TRANSFORM("ExtractField"),
                                                 .has_sides = true,
                                                 .plans_nulls = true,
                                                 .options_size = sizeof(field_options),
                                                 .plan_size = sizeof(bl_kc_path),
                                                 .configure = configure_extract,
                                                 .make_plan = plan_extract,
                                                 .apply = extract};

static void configure_value_to_key(void *opaque, const bl_kc_settings *settings)
{
    field_options *options = opaque;
    if (bl_kc_setting_needed(settings, "fields"))
        options->fields = bl_kc_setting_list(settings, "fields");
    options->replaces_nulls = bl_kc_setting_replaces_nulls(settings);
}

static bl_status plan_value_to_key(const bl_transform_call *call, bl_error *err)
{
    const field_options *options = call->options;
    bl_kc_reshape *key = call->plan;
    *key = bl_kc_reshape_start(call->record->scope, (bl_kc_schema){0}, options->replaces_nulls);
    for (size_t i = 0; i < options->fields.count; i++) {
        bl_kc_path path;
        if (bl_kc_path_find(call->data->schema, options->fields.items[i], &path, err) != BL_OK)
            return bl_failure(err);
        bl_kc_reshape_copy(key, options->fields.items[i], path.schema, path);
    }
    return bl_kc_reshape_end(key, err);
}

static bl_status value_to_key(const bl_transform_call *call, bl_error *err)
{
    bl_kc_record *record = call->record;
    if (!call->plan)
        return bl_fail(err, BL_BLOCKED, "it is null, as in a tombstone, and so gives no key");
    record->key = record->value;
    bl_kc_reshape_apply(call->plan, record->scratch, &record->key);
    return BL_OK;
}

const bl_transform bl_value_to_key_transform = {.name = BL_KAFKA_TRANSFORM("ValueToKey"),
                                                .options_size = sizeof(field_options),
                                                .plan_size = sizeof(bl_kc_reshape),
                                                .configure = configure_value_to_key,
                                                .make_plan = plan_value_to_key,
                                                .apply = value_to_key};

typedef struct replace_options {
    bl_kc_list included;
    bl_kc_list excluded;
    bl_kc_list renames; /* each OLD:NEW */
    bool replaces_nulls;
} replace_options;

static bl_kc_list either_list(const bl_kc_settings *settings, const char *name,
                              const char *old_name)
{
    const char *text = bl_kc_setting(settings, name, bl_kc_setting(settings, old_name, ""));
    return bl_kc_list_split(settings->scope, text, ',');
}

static void configure_replace(void *opaque, const bl_kc_settings *settings)
{
    replace_options *options = opaque;
    options->included = either_list(settings, "include", "whitelist");
    options->excluded = either_list(settings, "exclude", "blacklist");
    options->renames = bl_kc_setting_list(settings, "renames");
    options->replaces_nulls = bl_kc_setting_replaces_nulls(settings);
    for (size_t i = 0; i < options->renames.count; i++) {
        const char *rename = options->renames.items[i];
        if (bl_kc_list_split(settings->scope, rename, ':').count != 2)
            bl_kc_refuse(settings, "renames", "\"%s\" is not OLD:NEW", rename);
    }
}

static bl_status plan_replace(const bl_transform_call *call, bl_error *err)
{
    const replace_options *options = call->options;
    const bl_kc_schema *schema = call->data->schema;
    bl_kc_scope *scope = call->record->scope;
    bl_kc_reshape *result = call->plan;
    if (bl_kc_need_struct(schema, err) != BL_OK)
        return bl_failure(err);
    *result = bl_kc_reshape_start(scope, bl_kc_basics(schema), options->replaces_nulls);
    for (size_t i = 0; i < schema->field_count; i++) {
        const bl_kc_field *field = &schema->fields[i];
        if (bl_kc_list_has(options->excluded, field->name) ||
            (options->included.count > 0 && !bl_kc_list_has(options->included, field->name)))
            continue;
        bl_span renamed = bl_kc_list_lookup(options->renames, field->name);
        bl_kc_reshape_copy(result, renamed.data ? bl_kc_copy_text(scope, renamed) : field->name,
                           field->schema, (bl_kc_path){NULL, i, field->schema});
    }
    return bl_kc_reshape_end(result, err);
}

const bl_transform bl_replace_field_transform = {.name = BL_KAFKA_TRANSFORM("ReplaceField"),
                                                 .has_sides = true,
                                                 .options_size = sizeof(replace_options),
                                                 .plan_size = sizeof(bl_kc_reshape),
                                                 .configure = configure_replace,
                                                 .make_plan = plan_replace,
                                                 .apply = reshape};

typedef struct flatten_options {
    const char *delimiter;
    bool replaces_nulls;
} flatten_options;

static void configure_flatten(void *opaque, const bl_kc_settings *settings)
{
    flatten_options *options = opaque;
    options->delimiter = bl_kc_setting(settings, "delimiter", ".");
    options->replaces_nulls = bl_kc_settings_allow_defaults(settings, true);
}

/* `schema` is that of `parent`, and optional if any struct around it is. */
static void add_flat_fields(const bl_transform_call *call, const bl_kc_path *parent,
                            const bl_kc_schema *schema, const char *prefix)
{
    const flatten_options *options = call->options;
    bl_kc_scope *scope = call->record->scope;
    for (size_t i = 0; i < schema->field_count; i++) {
        bl_kc_path path = {parent, i, schema->fields[i].schema};
        const char *name = bl_kc_printf(scope, "%s%s", prefix, schema->fields[i].name);
        bl_kc_schema flat = *path.schema;
        flat.optional |= schema->optional;
        if (flat.type == BL_KC_STRUCT)
            add_flat_fields(call, bl_kc_path_keep(scope, path), &flat,
                            bl_kc_printf(scope, "%s%s", name, options->delimiter));
        else
            bl_kc_reshape_copy(call->plan, name, bl_kc_schema_copy(scope, &flat), path);
    }
}

static bl_status plan_flatten(const bl_transform_call *call, bl_error *err)
{
    const flatten_options *options = call->options;
    const bl_kc_schema *schema = call->data->schema;
    bl_kc_reshape *flat = call->plan;
    if (bl_kc_need_struct(schema, err) != BL_OK)
        return bl_failure(err);
    *flat = bl_kc_reshape_start(call->record->scope, bl_kc_basics(schema), options->replaces_nulls);
    add_flat_fields(call, NULL, schema, "");
    return bl_kc_reshape_end(flat, err);
}

const bl_transform bl_flatten_transform = {.name = BL_KAFKA_TRANSFORM("Flatten"),
                                           .has_sides = true,
                                           .options_size = sizeof(flatten_options),
                                           .plan_size = sizeof(bl_kc_reshape),
                                           .configure = configure_flatten,
                                           .make_plan = plan_flatten,
                                           .apply = reshape};
