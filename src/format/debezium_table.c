/* All that a table's records have in common, worked out once. */
#include <stdlib.h>

#include "base/connector.h"
#include "format/debezium.h"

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

static bl_dbz_field field_for(const bl_dbz *self, const bl_table_column *column)
{
    return (bl_dbz_field){.modes = &self->modes,
                          .def = column->def,
                          .slot = column->slot,
                          .mask_chars = -1,
                          .kept_chars = -1};
}

static bool add_field(const bl_dbz *self, bl_dbz_table *made, const bl_table_column *column)
{
    const bl_config *config = self->context->config;
    bl_buffer buffer = {0};
    bl_buffer_printf(&buffer, "%s.%s", bl_buffer_terminated(&made->collection), column->def->name);
    const char *name = bl_buffer_terminated(&buffer);
    bool whole = !buffer.failed;
    if (!column->excluded && bl_connector_admits(config, "column", name)) {
        bl_dbz_field *field = &made->fields[made->field_count++];
        *field = field_for(self, column);
        field->kept_chars = bl_connector_chars(config, "column.truncate.to", name);
        field->mask_chars = bl_connector_chars(config, "column.mask.with", name);
        whole &= bl_dbz_field_prepare(field, column->masked);
    }
    bl_buffer_clear(&buffer);
    return whole;
}

/* The connector's column lists and masks do not apply to keys. */
static bool add_key(const bl_dbz *self, bl_dbz_table *made, const bl_table_column *column)
{
    for (size_t i = 0; i < made->key_count; i++) {
        if (made->keys[i].def == column->def)
            return true;
    }
    bl_dbz_field *field = &made->keys[made->key_count++];
    *field = field_for(self, column);
    return bl_dbz_field_prepare(field, column->masked);
}

static bool add_chosen_keys(const bl_dbz *self, bl_dbz_table *made, const bl_table *table,
                            bl_span patterns)
{
    bool whole = true;
    while (patterns.size > 0) {
        bl_span pattern = bl_patterns_next(&patterns);
        for (size_t i = 0; i < table->column_count; i++) {
            if (bl_patterns_match(pattern, table->columns[i].def->name))
                whole &= add_key(self, made, &table->columns[i]);
        }
    }
    return whole;
}

static bool add_columns(const bl_dbz *self, bl_dbz_table *made, const bl_table *table)
{
    made->keys = calloc(table->column_count + 1, sizeof *made->keys);
    made->fields = calloc(table->column_count + 1, sizeof *made->fields);
    bool whole = made->keys && made->fields;
    for (size_t i = 0; whole && i < table->column_count; i++)
        whole = add_field(self, made, &table->columns[i]);

    bl_span overrides = bl_connector_value(self->context->config, "message.key.columns");
    while (whole && overrides.size > 0) {
        bl_span columns = bl_span_split(&overrides, ';');
        if (bl_patterns_match(bl_span_split(&columns, ':'),
                              bl_buffer_terminated(&made->collection)))
            whole = add_chosen_keys(self, made, table, columns);
    }
    size_t own_keys = made->key_count > 0 ? 0 : table->key_count;
    for (size_t i = 0; whole && i < own_keys; i++)
        whole = add_key(self, made, &table->columns[table->key[i]]);
    return whole;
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
    bool whole = !change->table || add_columns(self, made, change->table);
    if (whole && self->key_schemas)
        write_key_schema(made);
    if (whole && self->value_schemas)
        write_value_schema(self, made);
    if (whole && !made->topic.failed && !made->collection.failed && !made->key_schema.failed &&
        !made->value_schema.failed)
        return made;
    bl_dbz_table_free(made);
    return NULL;
}
