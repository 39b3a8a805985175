/* The topic, fields and schemas of a table's records, computed once. */
#include <stdlib.h>

#include "debezium/columns.h"
#include "debezium/properties.h"
#include "debezium/records.h"

enum {
    BLOCK_SIZE = 2048 /* there may be many thousands of tables */
};

void bl_dbz_table_free(void *table)
{
    bl_dbz_table *self = table;
    bl_kc_scope_clear(&self->scope);
    free(self);
}

static bool list_has(bl_patterns *list, const char *name, bl_kc_scope *scope)
{
    bl_error ignored;
    bool found = list && bl_patterns_match(list, name);
    scope->failed |= bl_patterns_status(list, &ignored) != BL_OK;
    return found;
}

static bool becomes_boolean(bl_dbz *self, const bl_column_def *def, const char *name)
{
    bool is_tinyint = def->type_name && strcmp(def->type_name, "TINYINT") == 0 && !def->zerofill;
    for (size_t i = 0; is_tinyint && i < self->columns.boolean_count; i++) {
        const bl_dbz_boolean_rule *rule = &self->columns.booleans[i];
        if ((def->length == 1 || !rule->checks_length) &&
            (!rule->selector || list_has(rule->selector, name, &self->scratch)))
            return true;
    }
    return false;
}

static bool shows_type(bl_dbz *self, const bl_dbz_table *made, const bl_column_def *def,
                       const char *name)
{
    bl_kc_scope *scratch = &self->scratch;
    if (list_has(self->columns.typed_by_name, name, scratch))
        return true;
    return self->columns.typed_by_type && list_has(self->columns.typed_by_type,
                                                   bl_kc_printf(scratch, "%s.%s", made->collection,
                                                                bl_dbz_type_name(def, scratch)),
                                                   scratch);
}

/* The connector's column lists, masks and source types do not apply to keys. */
static bl_dbz_field field_of(bl_dbz *self, bl_dbz_table *made, const bl_table_column *column,
                             bool in_key)
{
    const bl_column_def *def = column->def;
    const char *name = bl_kc_printf(&self->scratch, "%s.%s", made->collection, def->name);
    bl_dbz_field field = {.modes = &self->modes, .def = def, .slot = column->slot};
    bl_dbz_field_options options = {.rule = in_key ? BL_COLUMN_SHOWN : column->rule,
                                    .as_boolean = becomes_boolean(self, def, name),
                                    .shows_type = !in_key && shows_type(self, made, def, name)};
    options.rule.masked = column->rule.masked;
    bl_dbz_field_prepare(&field, &options, &made->scope);
    return field;
}

static void add_key(bl_dbz *self, bl_dbz_table *made, const bl_table_column *column)
{
    for (size_t i = 0; i < made->key_count; i++) {
        if (made->keys[i].def == column->def)
            return;
    }
    bl_dbz_field *keys = bl_kc_grow(&made->scope, made->keys, made->key_count, sizeof *keys);
    if (!keys)
        return;
    keys[made->key_count++] = field_of(self, made, column, true);
    made->keys = keys;
}

/* The patterns were validated when set, so only memory can run out. */
static bool matches(bl_span list, const char *name, bl_kc_scope *scope)
{
    bl_patterns *patterns = NULL;
    bl_error ignored;
    scope->failed |= bl_patterns_compile(list, &patterns, &ignored) != BL_OK;
    bool found = list_has(patterns, name, scope);
    bl_patterns_free(patterns);
    return found;
}

static void add_chosen_keys(bl_dbz *self, bl_dbz_table *made, const bl_table *table,
                            bl_span patterns)
{
    while (patterns.size > 0) {
        bl_span pattern = bl_patterns_next(&patterns);
        for (size_t i = 0; i < table->column_count; i++) {
            if (matches(pattern, table->columns[i].def->name, &made->scope))
                add_key(self, made, &table->columns[i]);
        }
    }
}

static void add_columns(bl_dbz *self, bl_dbz_table *made, const bl_table *table)
{
    made->fields = bl_kc_take(&made->scope, table->column_count * sizeof *made->fields);
    for (size_t i = 0; made->fields && i < table->column_count; i++) {
        const bl_table_column *column = &table->columns[i];
        if (!column->rule.excluded && !column->rule.omitted)
            made->fields[made->field_count++] = field_of(self, made, column, false);
    }
    bl_span overrides = bl_connector_value(self->context->config, "message.key.columns");
    while (overrides.size > 0) {
        bl_span columns = bl_span_split(&overrides, ';');
        if (matches(bl_span_split(&columns, ':'), made->collection, &made->scope))
            add_chosen_keys(self, made, table, columns);
    }
    size_t own_keys = made->key_count > 0 ? 0 : table->key_count;
    for (size_t i = 0; i < own_keys; i++)
        add_key(self, made, &table->columns[table->key[i]]);
}

static const char *keep_name(bl_dbz *self, bl_dbz_table *made, bl_kc_name_kind kind,
                             const char *name)
{
    bl_kc_adjustment mode = kind == BL_KC_FIELD_NAME ? self->naming.fields : self->naming.schemas;
    const char *adjusted = bl_kc_adjust_name(&self->scratch, kind, mode, name);
    return bl_kc_copy_text(&made->scope, bl_span_text(adjusted));
}

static bl_kc_builder start_struct(bl_dbz *self, bl_dbz_table *made, const char *suffix)
{
    const char *name = bl_kc_printf(&self->scratch, "%.*s.%s", BL_SPAN_ARGS(made->topic), suffix);
    return (bl_kc_builder){&made->scope, {.name = keep_name(self, made, BL_KC_SCHEMA_NAME, name)}};
}

static bl_status build_row(bl_dbz *self, bl_dbz_table *made, bool is_key, const bl_kc_schema **out,
                           bl_error *err)
{
    const bl_dbz_field *fields = is_key ? made->keys : made->fields;
    bl_kc_builder row = start_struct(self, made, is_key ? "Key" : "Value");
    row.schema.optional = !is_key;
    for (size_t i = 0; i < (is_key ? made->key_count : made->field_count); i++)
        bl_kc_builder_add(&row, keep_name(self, made, BL_KC_FIELD_NAME, fields[i].def->name),
                          fields[i].schema);
    if (is_key && bl_kc_is_set(&made->identifier))
        bl_kc_builder_add(&row, self->naming.sharding.key_field, &bl_kc_plain[BL_KC_STRING][false]);
    if (bl_kc_builder_end(&row, out, err) != BL_BLOCKED)
        return bl_kc_scope_check(&made->scope, err);
    bl_error_prepend(err, "%s", made->collection);
    return bl_error_advise(err, "Set field.name.adjustment.mode=avro_unicode");
}

static bl_status build_schemas(bl_dbz *self, bl_dbz_table *made, bl_error *err)
{
    const bl_kc_schema *row = NULL;
    if (build_row(self, made, true, &made->key_schema, err) != BL_OK ||
        build_row(self, made, false, &row, err) != BL_OK)
        return bl_failure(err);
    const bl_kc_field fields[BL_DBZ_ENVELOPE_FIELDS] = {
        BL_KC_FIELD("before", row),
        BL_KC_FIELD("after", row),
        BL_KC_FIELD("source", &bl_dbz_source_schemas[self->mariadb]),
        BL_KC_FIELD("transaction", &bl_dbz_order_schema),
        BL_KC_REQUIRED(STRING, "op"),
        BL_KC_OPTIONAL(INT64, "ts_ms"),
        BL_KC_OPTIONAL(INT64, "ts_us"),
        BL_KC_OPTIONAL(INT64, "ts_ns"),
    };
    bl_kc_builder envelope = start_struct(self, made, "Envelope");
    envelope.schema.version = 2;
    for (size_t i = 0; i < BL_COUNT(fields); i++)
        bl_kc_builder_add(&envelope, fields[i].name, fields[i].schema);
    made->scope.failed |= self->scratch.failed;
    return bl_kc_builder_end(&envelope, &made->envelope_schema, err);
}

bl_status bl_dbz_table_new(bl_dbz *self, const bl_change *change, bl_dbz_table **out, bl_error *err)
{
    bl_dbz_table_names names;
    if (bl_dbz_name_table(&self->naming, change->db, change->table_name, &self->scratch, &names,
                          err) != BL_OK)
        return bl_failure(err);
    bl_dbz_table *made = calloc(1, sizeof *made);
    if (!made)
        return bl_fail_memory(err);
    bl_kc_scope *scope = &made->scope;
    scope->arena.block_size = BLOCK_SIZE;
    made->topic = bl_span_text(bl_kc_copy_text(scope, names.topic));
    if (self->naming.sharding.key_field)
        made->identifier = bl_kc_text(bl_kc_copy_text(scope, names.identifier));
    made->collection = bl_kc_printf(scope, "%s.%s", change->db, change->table_name);
    if (change->table)
        add_columns(self, made, change->table);
    bl_status status = build_schemas(self, made, err);
    if (status == BL_OK)
        *out = made;
    else
        bl_dbz_table_free(made);
    return status;
}
