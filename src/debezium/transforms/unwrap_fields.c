#include "debezium/transforms/unwrap_fields.h"

static const char *usual_parent(const char *field)
{
    bl_span name = bl_span_text(field);
    if (bl_span_index_among("id|total_order|data_collection_order", name) >= 0)
        return "transaction";
    return bl_span_index_among("op|ts_ms|ts_us|ts_ns", name) >= 0 ? NULL : "source";
}

static bl_added_field parse_added(bl_kc_scope *scope, const char *text, const char *prefix)
{
    bl_span alias = bl_span_text(text);
    bl_span last = bl_span_trim(bl_span_split(&alias, ':'));
    const char *first = bl_kc_copy_text(scope, bl_span_split(&last, '.'));
    bl_added_field added = {usual_parent(first), first, bl_kc_printf(scope, "%s%s", prefix, first)};
    if (last.size > 0) {
        const char *field = bl_kc_copy_text(scope, last);
        added = (bl_added_field){first, field, bl_kc_printf(scope, "%s_%s", added.name, field)};
    }
    if (alias.size > 0)
        added.name = bl_kc_printf(scope, "%s%.*s", prefix, BL_SPAN_ARGS(bl_span_trim(alias)));
    return added;
}

bl_added_fields bl_added_fields_read(const bl_kc_settings *settings, const char *property)
{
    bl_kc_scope *scope = settings->scope;
    const char *prefix = bl_kc_setting(settings, bl_kc_printf(scope, "%s.prefix", property), "__");
    bl_kc_list list = bl_kc_setting_list(settings, property);
    bl_added_fields added = {.items = bl_kc_new(scope, list.count, sizeof *added.items)};
    for (; added.items && added.count < list.count; added.count++)
        added.items[added.count] = parse_added(scope, list.items[added.count], prefix);
    return added;
}

bl_kc_path bl_added_field_find(const bl_added_field *added, const bl_kc_path *envelope,
                               const bl_kc_schema *schema, bl_kc_scope *scope)
{
    bl_kc_path parent = bl_kc_path_to(envelope, schema, added->parent ? added->parent : "");
    bl_kc_path path = bl_kc_path_to(bl_kc_path_keep(scope, parent), parent.schema, added->field);
    if (!path.schema)
        path = bl_kc_path_to(envelope, schema, added->field);
    if (!path.schema)
        return path;
    bl_kc_schema optional = *path.schema;
    optional.optional = true;
    optional.default_value = NULL;
    path.schema = bl_kc_schema_copy(scope, &optional);
    return path;
}

bl_dropped_fields bl_dropped_fields_read(const bl_kc_settings *settings)
{
    const char *header = bl_kc_setting_if_any(settings, "drop.fields.header.name");
    return (bl_dropped_fields){
        .header = header,
        .from_key = bl_kc_setting_is_on(settings, "drop.fields.from.key", false),
        .only_optional = bl_kc_setting_is_on(settings, "drop.fields.keep.schema.compatible", true),
        .replaces_nulls = bl_kc_settings_allow_defaults(settings, header != NULL),
    };
}

static bool is_listed(const bl_kc_value *names, const char *name)
{
    for (size_t i = 0; i < names->count; i++) {
        if (bl_kc_is_set(&names->items[i]) && bl_span_is(names->items[i].bytes, name))
            return true;
    }
    return false;
}

/* The schema depends on the row, so it lives in the scratch scope. */
static bl_status drop_from(const bl_dropped_fields *dropped, const bl_kc_value *names,
                           bl_kc_record *record, bl_kc_data *data, bl_error *err)
{
    const bl_kc_schema *schema = data->schema;
    if (!bl_kc_is_set(&data->value) || schema->type != BL_KC_STRUCT)
        return BL_OK;
    bl_kc_reshape kept =
        bl_kc_reshape_start(record->scratch, bl_kc_basics(schema), dropped->replaces_nulls);
    for (size_t i = 0; i < schema->field_count; i++) {
        const bl_kc_field *field = &schema->fields[i];
        if (!is_listed(names, field->name) || (dropped->only_optional && !field->schema->optional))
            bl_kc_reshape_copy(&kept, field->name, field->schema,
                               (bl_kc_path){NULL, i, field->schema});
    }
    if (dropped->only_optional && bl_kc_reshape_count(&kept) == schema->field_count)
        return BL_OK;
    if (bl_kc_reshape_end(&kept, err) != BL_OK)
        return bl_failure(err);
    bl_kc_reshape_apply(&kept, record->scratch, data);
    record->scope = record->scratch;
    return BL_OK;
}

bl_status bl_dropped_fields_apply(const bl_dropped_fields *dropped, bl_kc_record *record,
                                  bl_error *err)
{
    const bl_kc_data *list = dropped->header ? bl_kc_find_header(record, dropped->header) : NULL;
    if (!list || !bl_kc_is_set(&list->value))
        return BL_OK;
    if (list->schema->type != BL_KC_ARRAY || list->schema->items->type != BL_KC_STRING)
        return bl_fail(err, BL_BLOCKED, "the header %s is not a list of names", dropped->header);
    if (list->value.count == 0)
        return BL_OK;
    if (dropped->from_key && drop_from(dropped, &list->value, record, &record->key, err) != BL_OK)
        return bl_failure(err);
    return drop_from(dropped, &list->value, record, &record->value, err);
}
