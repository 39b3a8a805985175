#include "copy/mapping.h"

#include <stdlib.h>

#include "base/map.h"
#include "change/description.h"
#include "database/names.h"
#include "schema/names.h"

static bool has_empty_label(const bl_column_def *def)
{
    for (size_t i = 0; i < def->label_count; i++) {
        if (def->labels[i].size == 0)
            return true;
    }
    return false;
}

/* Outside strict mode a server allows them, and makes them of labels that its set lacks. */
static bool has_equal_labels(const bl_column_def *def)
{
    bl_map seen = {0};
    bool found = false;
    for (size_t i = 0; !found && i < def->label_count; i++) {
        void **slot = bl_map_slot(&seen, bl_span_of(def->labels[i].text, def->labels[i].size));
        found = !slot || *slot;
        if (slot)
            *slot = &def->labels[i];
    }
    bl_map_clear(&seen, NULL);
    return found;
}

static void make_string(bl_column_def *def, bl_sql_type type, int64_t length, const char *charset)
{
    *def = (bl_column_def){.name = def->name,
                           .type = type,
                           .type_name = "TEXT",
                           .length = length,
                           .scale = -1,
                           .charset = bl_charset_named(charset),
                           .nullable = def->nullable,
                           .invisible = def->invisible};
}

/* A label that is not known for sure, is not text or is cut short needs a type that takes any. */
static void adapt_definition(const bl_table_column *column, bl_field *field)
{
    bl_column_def *def = &field->def;
    bool is_binary = def->charset && bl_charset_is_binary(def->charset);
    bool has_equals = has_equal_labels(def);
    bool needs_string =
        is_binary || has_equals || bl_column_unsure_label(def) || column->rule.max_length >= 0;
    field->is_ambiguous = has_equals || has_empty_label(def);
    if (bl_table_column_is_masked(column))
        make_string(def, BL_SQL_TEXT, -1, "utf8mb4");
    else if (def->label_count > 0 && needs_string)
        make_string(def, BL_SQL_VARCHAR, (int64_t)bl_field_width(field),
                    is_binary ? "binary" : "utf8mb4");
}

static bool add_field(bl_mapping *mapping, const bl_table_column *column)
{
    bl_field *field = &mapping->fields[mapping->count];
    mapping->columns[mapping->count++] = column;
    *field = (bl_field){.def = *column->def, .slot = column->slot};
    adapt_definition(column, field);
    field->name = bl_target_name_column(mapping->target, column->def->name);
    if (field->name)
        bl_target_format(mapping->target, &mapping->column_list, "%s%I",
                         mapping->count > 1 ? ", " : "", field->name);
    return field->name != NULL;
}

bl_field *bl_mapping_find(const bl_mapping *mapping, const char *source)
{
    for (size_t i = 0; i < mapping->count; i++) {
        if (bl_name_equal(mapping->fields[i].def.name, source))
            return &mapping->fields[i];
    }
    return NULL;
}

static bl_status list_key(bl_mapping *mapping, bl_error *err)
{
    const bl_table *table = mapping->table;
    for (size_t part = 0; part < table->key_count; part++) {
        const bl_table_column *column = &table->columns[table->key[part]];
        bl_field *field = bl_mapping_find(mapping, column->def->name);
        if (!field || bl_column_rule_has_patterns(&column->rule))
            return bl_fail(err, BL_USAGE,
                           "a rule hides %s.%s.%s, which is part of the table's key, so its rows "
                           "could not be told apart. Narrow the pattern, or exclude the table",
                           table->db, table->name, column->def->name);
        field->in_key = true;
        mapping->key[mapping->key_count++] = field;
    }
    if (mapping->key_count > 0)
        mapping->target->dialect->write_upsert(mapping->target, mapping->fields, mapping->count,
                                               &mapping->upsert);
    return BL_OK;
}

static void mark_unique_keys(bl_mapping *mapping)
{
    const bl_table_def *def = mapping->table->def;
    for (size_t i = 0; i < def->key_count; i++) {
        const bl_key_def *key = &def->keys[i];
        bool counts = key->unique && key != bl_table_def_row_key(def);
        for (size_t part = 0; counts && part < key->column_count; part++) {
            bl_field *field = bl_mapping_find(mapping, def->columns[key->columns[part]].name);
            if (field)
                field->in_unique_key = true;
        }
    }
}

static bl_status check_columns(const bl_mapping *mapping, bl_error *err)
{
    const bl_table *table = mapping->table;
    if (table->anonymous)
        return bl_fail(err, BL_BLOCKED,
                       "the columns of %s.%s are not known, so it cannot be copied. Give its "
                       "definition with --schema FILE, from mysqldump --no-data",
                       table->db, table->name);
    if (mapping->count == 0)
        return bl_fail(err, BL_USAGE,
                       "all columns of %s.%s are left out. Leave the table out with --exclude",
                       table->db, table->name);
    return BL_OK;
}

bl_status bl_mapping_init(bl_mapping *mapping, bl_target *target, const bl_table *table,
                          bl_error *err)
{
    *mapping = (bl_mapping){
        .target = target,
        .table = bl_table_retain(table),
        .fields = calloc(table->column_count + 1, sizeof(bl_field)),
        .columns = (const bl_table_column **)calloc(table->column_count + 1, sizeof(void *)),
        .key = (const bl_field **)calloc(table->key_count + 1, sizeof(void *)),
    };
    bool ok = mapping->fields && mapping->columns && mapping->key;
    for (size_t i = 0; ok && i < table->column_count; i++) {
        if (bl_table_column_is_shown(&table->columns[i]))
            ok = add_field(mapping, &table->columns[i]);
    }
    if (!ok)
        return bl_fail_memory(err);
    if (check_columns(mapping, err) != BL_OK || list_key(mapping, err) != BL_OK)
        return bl_failure(err);
    mark_unique_keys(mapping);
    bl_buffer_byte(&mapping->column_list, '\0');
    bl_buffer_byte(&mapping->upsert, '\0');
    return mapping->column_list.failed || mapping->upsert.failed ? bl_fail_memory(err) : BL_OK;
}

void bl_mapping_clear(bl_mapping *mapping)
{
    for (size_t i = 0; i < mapping->count; i++)
        free((char *)mapping->fields[i].name);
    free(mapping->fields);
    free((void *)mapping->columns);
    free((void *)mapping->key);
    bl_buffer_clear(&mapping->column_list);
    bl_buffer_clear(&mapping->upsert);
    bl_table_release(mapping->table);
    *mapping = (bl_mapping){0};
}
