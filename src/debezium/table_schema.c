/* The topic, fields and schemas of a table's records, computed once. */
#include <stdlib.h>

#include "debezium/properties.h"
#include "debezium/records.h"

/* clang-format off */
static const char envelope_end[] =
    "," BL_STRUCT_START
        BL_FIELD("string", "false", "id") ","
        BL_FIELD("int64", "false", "total_order") ","
        BL_FIELD("int64", "false", "data_collection_order")
    BL_STRUCT_END("true", "event.block") ",\"field\":\"transaction\"},"
    BL_FIELD("string", "false", "op") ","
    BL_FIELD("int64", "true", "ts_ms") ","
    BL_FIELD("int64", "true", "ts_us") ","
    BL_FIELD("int64", "true", "ts_ns");
/* clang-format on */

void bl_dbz_table_free(void *table)
{
    bl_dbz_table *self = table;
    for (size_t i = 0; i < self->key_count; i++)
        bl_dbz_field_clear(&self->keys[i]);
    for (size_t i = 0; i < self->field_count; i++)
        bl_dbz_field_clear(&self->fields[i]);
    free(self->keys);
    free(self->fields);
    bl_buffer_clear(&self->topic);
    bl_buffer_clear(&self->collection);
    bl_buffer_clear(&self->key_schema);
    bl_buffer_clear(&self->value_schema);
    free(self);
}

static bool prepare_field(const bl_dbz *self, bl_dbz_field *field, const bl_table_column *column,
                          bl_column_rule rule)
{
    *field = (bl_dbz_field){
        .modes = &self->modes, .def = column->def, .slot = column->slot, .rule = rule};
    return bl_dbz_field_prepare(field);
}

static bool add_field(const bl_dbz *self, bl_dbz_table *made, const bl_table_column *column)
{
    if (column->rule.excluded || column->rule.omitted)
        return true;
    return prepare_field(self, &made->fields[made->field_count++], column, column->rule);
}

/* The connector's column lists and masks do not apply to keys. */
static bool add_key(const bl_dbz *self, bl_dbz_table *made, const bl_table_column *column)
{
    for (size_t i = 0; i < made->key_count; i++) {
        if (made->keys[i].def == column->def)
            return true;
    }
    bl_column_rule rule = BL_COLUMN_SHOWN;
    rule.masked = column->rule.masked;
    return prepare_field(self, &made->keys[made->key_count++], column, rule);
}

/* The patterns were validated when set, so `*ok` is cleared only if memory runs out. */
static bool matches(bl_span list, const char *name, bool *ok)
{
    bl_patterns *patterns = NULL;
    bl_error ignored;
    bool found = bl_patterns_compile(list, &patterns, &ignored) == BL_OK &&
                 bl_patterns_match(patterns, name);
    *ok &= patterns && bl_patterns_status(patterns, &ignored) == BL_OK;
    bl_patterns_free(patterns);
    return found;
}

static bool add_chosen_keys(const bl_dbz *self, bl_dbz_table *made, const bl_table *table,
                            bl_span patterns)
{
    bool ok = true;
    while (patterns.size > 0) {
        bl_span pattern = bl_patterns_next(&patterns);
        for (size_t i = 0; i < table->column_count; i++) {
            if (matches(pattern, table->columns[i].def->name, &ok))
                ok &= add_key(self, made, &table->columns[i]);
        }
    }
    return ok;
}

static bool add_columns(const bl_dbz *self, bl_dbz_table *made, const bl_table *table)
{
    made->keys = calloc(table->column_count + 1, sizeof *made->keys);
    made->fields = calloc(table->column_count + 1, sizeof *made->fields);
    bool ok = made->keys && made->fields;
    for (size_t i = 0; ok && i < table->column_count; i++)
        ok = add_field(self, made, &table->columns[i]);

    bl_span overrides = bl_connector_value(self->context->config, "message.key.columns");
    while (ok && overrides.size > 0) {
        bl_span columns = bl_span_split(&overrides, ';');
        if (matches(bl_span_split(&columns, ':'), bl_buffer_terminated(&made->collection), &ok))
            ok &= add_chosen_keys(self, made, table, columns);
    }
    size_t own_keys = made->key_count > 0 ? 0 : table->key_count;
    for (size_t i = 0; ok && i < own_keys; i++)
        ok = add_key(self, made, &table->columns[table->key[i]]);
    return ok;
}

static void write_fields(bl_buffer *out, const bl_dbz_field *fields, size_t count)
{
    bl_buffer_text(out, BL_STRUCT_START);
    for (size_t i = 0; i < count; i++) {
        bl_buffer_text(out, i > 0 ? "," : "");
        bl_buffer_span(out, bl_buffer_view(&fields[i].schema));
    }
}

static void write_key_schema(bl_dbz_table *made)
{
    bl_buffer *out = &made->key_schema;
    bl_buffer_text(out, "{\"schema\":");
    write_fields(out, made->keys, made->key_count);
    bl_buffer_printf(out, "],\"optional\":false,\"name\":\"%s.Key\"},\"payload\":",
                     bl_buffer_terminated(&made->topic));
}

static void write_value_schema(const bl_dbz *self, bl_dbz_table *made)
{
    static const char *const images[] = {"before", "after"};
    bl_buffer *out = &made->value_schema;
    const char *topic = bl_buffer_terminated(&made->topic);
    bl_buffer_text(out, "{\"schema\":" BL_STRUCT_START);
    for (size_t i = 0; i < BL_COUNT(images); i++) {
        write_fields(out, made->fields, made->field_count);
        bl_buffer_printf(out, "],\"optional\":true,\"name\":\"%s.Value\",\"field\":\"%s\"},", topic,
                         images[i]);
    }
    bl_dbz_write_source_schema(out, self);
    bl_buffer_printf(out,
                     "%s],\"optional\":false,\"name\":\"%s.Envelope\",\"version\":2},\"payload\":",
                     envelope_end, topic);
}

bl_dbz_table *bl_dbz_table_new(const bl_dbz *self, const bl_change *change)
{
    bl_dbz_table *made = calloc(1, sizeof *made);
    if (!made)
        return NULL;
    bl_set_topic(&made->topic, self->context->config->topic_prefix, change->db, change->table_name);
    bl_buffer_printf(&made->collection, "%s.%s", change->db, change->table_name);
    bool ok = !change->table || add_columns(self, made, change->table);
    if (ok && self->key_schemas)
        write_key_schema(made);
    if (ok && self->value_schemas)
        write_value_schema(self, made);
    if (ok && !made->topic.failed && !made->collection.failed && !made->key_schema.failed &&
        !made->value_schema.failed)
        return made;
    bl_dbz_table_free(made);
    return NULL;
}
