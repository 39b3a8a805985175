#include "database/table.h"

#include <stdlib.h>

#include "schema/names.h"
#include "schema/parser.h"

/* Existing states contain these: never change one. */
static const char *const index_kinds[] = {
    [BL_INDEX_PLAIN] = "plain", [BL_INDEX_UNIQUE] = "unique",    [BL_INDEX_FULLTEXT] = "fulltext",
    [BL_INDEX_HASH] = "hash",   [BL_INDEX_LOWER_CASE] = "lower",
};

void bl_target_index_clear(bl_target_index *index)
{
    free(index->source);
    free(index->name);
    bl_text_list_clear(&index->columns);
    bl_text_list_clear(&index->suffixes);
    *index = (bl_target_index){0};
}

static bool keep(char **field, const char *text)
{
    return !text || bl_replace_name(field, text);
}

void bl_target_column_clear(bl_target_column *column)
{
    free(column->source);
    free(column->name);
    free(column->type);
    free(column->preset);
    free(column->collation);
    free(column->hiding);
}

void bl_target_table_clear(bl_target_table *table)
{
    for (size_t i = 0; i < table->column_count; i++)
        bl_target_column_clear(&table->columns[i]);
    for (size_t i = 0; i < table->index_count; i++)
        bl_target_index_clear(&table->indexes[i]);
    free(table->columns);
    free(table->indexes);
    bl_target_index_clear(&table->key);
    bl_table_name_clear(&table->source);
    bl_table_name_clear(&table->name);
    *table = (bl_target_table){0};
}

bl_target_column *bl_target_table_add_column(bl_target_table *table)
{
    bl_parser memory = {0};
    table->columns = bl_parser_grow(&memory, table->columns, &table->column_count,
                                    sizeof *table->columns, SIZE_MAX, "columns");
    return memory.failed ? NULL : &table->columns[table->column_count - 1];
}

bl_target_index *bl_target_table_add_index(bl_target_table *table)
{
    bl_parser memory = {0};
    table->indexes = bl_parser_grow(&memory, table->indexes, &table->index_count,
                                    sizeof *table->indexes, SIZE_MAX, "indexes");
    return memory.failed ? NULL : &table->indexes[table->index_count - 1];
}

const bl_target_column *bl_target_table_find_source(const bl_target_table *table, const char *name)
{
    for (size_t i = 0; i < table->column_count; i++) {
        if (bl_name_equal(table->columns[i].source, name))
            return &table->columns[i];
    }
    return NULL;
}

static json_t *encode_column(const bl_target_column *column)
{
    return json_pack("{ss ss ss ss* ss* ss* sb sb sb sb}", "source", column->source, "name",
                     column->name, "type", column->type, "default", column->preset, "collation",
                     column->collation, "hiding", column->hiding, "not_null", column->not_null,
                     "source_not_null", column->source_not_null, "invisible", column->invisible,
                     "has_collation", column->has_collation);
}

static json_t *encode_index(const bl_target_index *index)
{
    return json_pack("{ss* ss* ss so so}", "source", index->source, "name", index->name, "kind",
                     index_kinds[index->kind], "columns", bl_json_texts(&index->columns),
                     "suffixes", bl_json_texts(&index->suffixes));
}

json_t *bl_target_table_encode(const bl_target_table *table)
{
    json_t *columns = json_array();
    json_t *indexes = json_array();
    int failed = 0;
    for (size_t i = 0; i < table->column_count; i++)
        failed |= json_array_append_new(columns, encode_column(&table->columns[i]));
    for (size_t i = 0; i < table->index_count; i++)
        failed |= json_array_append_new(indexes, encode_index(&table->indexes[i]));
    json_t *record = json_pack(
        "{ss ss ss ss so so so sb sb sb sb}", "db", table->source.db, "table", table->source.table,
        "schema", table->name.db, "name", table->name.table, "columns", columns, "key",
        encode_index(&table->key), "indexes", indexes, "lacks_key", table->lacks_key, "loading",
        table->is_loading, "adopted", table->is_adopted, "dropped", table->is_dropped);
    if (!failed)
        return record;
    json_decref(record);
    return NULL;
}

static bool read_optional(const json_t *object, const char *name, char **field)
{
    return keep(field, json_string_value(json_object_get(object, name)));
}

static bool read_text(const json_t *object, const char *name, char **field)
{
    return read_optional(object, name, field) && *field;
}

static bool read_flag(const json_t *object, const char *name)
{
    return json_equal(json_object_get(object, name), json_true());
}

static bool decode_column(const json_t *object, bl_target_column *column)
{
    if (!column)
        return false;
    column->not_null = read_flag(object, "not_null");
    column->source_not_null = read_flag(object, "source_not_null");
    column->invisible = read_flag(object, "invisible");
    column->has_collation = read_flag(object, "has_collation");
    return read_text(object, "source", &column->source) &&
           read_text(object, "name", &column->name) && read_text(object, "type", &column->type) &&
           read_optional(object, "default", &column->preset) &&
           read_optional(object, "collation", &column->collation) &&
           read_optional(object, "hiding", &column->hiding);
}

static bool decode_index(const json_t *object, bl_target_index *index)
{
    const char *kind = json_string_value(json_object_get(object, "kind"));
    size_t found = 0;
    while (kind && found < BL_COUNT(index_kinds) && strcmp(index_kinds[found], kind) != 0)
        found++;
    if (!index || !kind || found == BL_COUNT(index_kinds))
        return false;
    index->kind = (bl_index_kind)found;
    return read_optional(object, "source", &index->source) &&
           read_optional(object, "name", &index->name) &&
           bl_json_read_texts(json_object_get(object, "columns"), &index->columns) &&
           bl_json_read_texts(json_object_get(object, "suffixes"), &index->suffixes) &&
           index->columns.count == index->suffixes.count &&
           (index->columns.count == 0 || (index->source && index->name));
}

bool bl_target_table_decode(json_t *record, bl_target_table *table)
{
    const json_t *columns = json_object_get(record, "columns");
    const json_t *indexes = json_object_get(record, "indexes");
    table->lacks_key = read_flag(record, "lacks_key");
    table->is_loading = read_flag(record, "loading");
    table->is_adopted = read_flag(record, "adopted");
    table->is_dropped = read_flag(record, "dropped");
    bool ok = read_text(record, "db", &table->source.db) &&
              read_text(record, "table", &table->source.table) &&
              read_text(record, "schema", &table->name.db) &&
              read_text(record, "name", &table->name.table) &&
              decode_index(json_object_get(record, "key"), &table->key);
    for (size_t i = 0; ok && i < json_array_size(columns); i++)
        ok = decode_column(json_array_get(columns, i), bl_target_table_add_column(table));
    for (size_t i = 0; ok && i < json_array_size(indexes); i++)
        ok = decode_index(json_array_get(indexes, i), bl_target_table_add_index(table));
    return ok;
}
