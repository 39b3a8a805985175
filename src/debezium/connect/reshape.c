#include "debezium/connect/reshape.h"

struct bl_kc_pick {
    bl_kc_path from;
    bool replaces_nulls;
    const bl_kc_value *fixed; /* NULL for a field that is copied */
};

bl_kc_path bl_kc_path_to(const bl_kc_path *parent, const bl_kc_schema *schema, const char *name)
{
    int index = bl_kc_find_field(schema, name);
    if (index == BL_KC_NO_FIELD)
        return (bl_kc_path){0};
    return (bl_kc_path){parent, (size_t)index, schema->fields[index].schema};
}

bl_status bl_kc_path_find(const bl_kc_schema *schema, const char *name, bl_kc_path *out,
                          bl_error *err)
{
    *out = bl_kc_path_to(NULL, schema, name);
    return out->schema ? BL_OK : bl_fail(err, BL_BLOCKED, "there is no field \"%s\"", name);
}

bl_status bl_kc_path_find_typed(const bl_kc_schema *schema, const char *name, bl_kc_type type,
                                bl_kc_path *out, bl_error *err)
{
    bl_status status = bl_kc_path_find(schema, name, out, err);
    if (status != BL_OK || out->schema->type == type)
        return status;
    return bl_fail(err, BL_BLOCKED, "the field \"%s\" has the type %s, not %s", name,
                   bl_kc_type_name(out->schema->type), bl_kc_type_name(type));
}

const bl_kc_path *bl_kc_path_keep(bl_kc_scope *scope, bl_kc_path path)
{
    bl_kc_path *copy = bl_kc_take(scope, sizeof *copy);
    if (copy)
        *copy = path;
    return copy;
}

bl_kc_reshape bl_kc_reshape_start(bl_kc_scope *scope, bl_kc_schema head, bool replaces_nulls)
{
    return (bl_kc_reshape){.builder = {scope, head}, .replaces_nulls = replaces_nulls};
}

static void add(bl_kc_reshape *reshape, const char *name, const bl_kc_schema *schema,
                bl_kc_pick pick)
{
    size_t count = bl_kc_reshape_count(reshape);
    bl_kc_pick *picks = bl_kc_grow(reshape->builder.scope, reshape->picks, count, sizeof pick);
    if (!picks)
        return;
    picks[count] = pick;
    reshape->picks = picks;
    bl_kc_builder_add(&reshape->builder, name, schema);
}

void bl_kc_reshape_copy(bl_kc_reshape *reshape, const char *name, const bl_kc_schema *schema,
                        bl_kc_path from)
{
    bool replaces_nulls = reshape->replaces_nulls && from.schema->default_value;
    add(reshape, name, schema, (bl_kc_pick){.from = from, .replaces_nulls = replaces_nulls});
}

void bl_kc_reshape_fix(bl_kc_reshape *reshape, const char *name, const bl_kc_schema *schema,
                       const bl_kc_value *value)
{
    add(reshape, name, schema, (bl_kc_pick){.fixed = value});
}

void bl_kc_reshape_copy_all(bl_kc_reshape *reshape, const bl_kc_path *parent,
                            const bl_kc_schema *schema)
{
    for (size_t i = 0; i < schema->field_count; i++) {
        const bl_kc_field *field = &schema->fields[i];
        bl_kc_reshape_copy(reshape, field->name, field->schema,
                           (bl_kc_path){parent, i, field->schema});
    }
}

bl_status bl_kc_reshape_end(bl_kc_reshape *reshape, bl_error *err)
{
    return bl_kc_builder_end(&reshape->builder, &reshape->schema, err);
}

bl_kc_value *bl_kc_reshape_apply(const bl_kc_reshape *reshape, bl_kc_scope *scratch,
                                 bl_kc_data *data)
{
    size_t count = bl_kc_reshape_count(reshape);
    bl_kc_value *items = bl_kc_take(scratch, count * sizeof *items);
    for (size_t i = 0; items && i < count; i++) {
        const bl_kc_pick *pick = &reshape->picks[i];
        items[i] = pick->fixed
                       ? *pick->fixed
                       : bl_kc_get_data(&data->value, &pick->from, pick->replaces_nulls).value;
    }
    *data = (bl_kc_data){reshape->schema, bl_kc_struct(items)};
    return items;
}

bl_kc_value *bl_kc_edit(bl_kc_scope *scratch, const bl_kc_schema *schema, bl_kc_value *value)
{
    bl_kc_value *items = bl_kc_take(scratch, schema->field_count * sizeof *items);
    if (items)
        *value = bl_kc_struct(memcpy(items, value->items, schema->field_count * sizeof *items));
    return items;
}

bl_status bl_kc_need_struct(const bl_kc_schema *schema, bl_error *err)
{
    if (schema->type == BL_KC_STRUCT)
        return BL_OK;
    return bl_fail(err, BL_BLOCKED, "it needs a struct, and got the type %s",
                   bl_kc_type_name(schema->type));
}
