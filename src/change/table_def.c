#include "change/table_def.h"

#include <stdlib.h>

static void free_labels(bl_column_def *column)
{
    for (size_t i = 0; i < column->label_count; i++)
        free(column->labels[i].text);
    free(column->labels);
    column->label_count = 0;
}

static bl_status copy_labels(bl_column_def *column, const bl_logged_column *logged, bl_error *err)
{
    free_labels(column);
    column->labels = calloc(logged->label_count, sizeof *column->labels);
    bl_status status = column->labels ? BL_OK : bl_fail_memory(err);
    bl_converter converter = {0};
    bl_buffer text = {0};
    for (size_t i = 0; status == BL_OK && i < logged->label_count; i++) {
        bl_span label = logged->labels[i];
        if (column->charset && !bl_charset_is_binary(column->charset)) {
            bl_buffer_reset(&text);
            status = bl_converter_to_utf8(&converter, column->charset, label, &text, err);
            label = bl_buffer_view(&text);
        }
        column->labels[column->label_count++] =
            (bl_label){.text = bl_span_dup(label), .size = label.size};
        if (!column->labels[i].text)
            status = bl_fail_memory(err);
    }
    bl_buffer_clear(&text);
    bl_converter_clear(&converter);
    return status;
}

static bool needs_charset(const bl_column_def *column, const bl_logged_column *logged)
{
    return !column->charset && logged->charset && column->type >= BL_SQL_CHAR &&
           column->type <= BL_SQL_SET;
}

/* Leaves out row_end, which the server appends to a system-versioned table's key. */
static bl_status copy_key(bl_table_def *def, const bl_table_map *map, bl_error *err)
{
    bl_key_def key = {.name = strdup("PRIMARY"), .unique = true, .has_prefix = map->key_has_prefix};
    key.columns = calloc(map->key_count, sizeof *key.columns);
    bl_key_def *keys = realloc(def->keys, (def->key_count + 1) * sizeof *keys);
    if (keys)
        def->keys = keys;
    if (!key.name || !key.columns || !keys) {
        bl_key_def_clear(&key);
        return bl_fail_memory(err);
    }
    for (size_t i = 0; i < map->key_count; i++) {
        if (map->key[i] < def->column_count && !def->columns[map->key[i]].row_end)
            key.columns[key.column_count++] = map->key[i];
    }
    const bl_key_def *old = bl_table_def_primary_key(def);
    size_t place = old ? (size_t)(old - keys) : def->key_count++;
    if (old)
        bl_key_def_clear(&keys[place]);
    keys[place] = key;
    return BL_OK;
}

static bool has_key_of(const bl_table_def *def, const bl_table_map *map)
{
    const bl_key_def *key = bl_table_def_row_key(def);
    size_t matched = 0;
    for (size_t i = 0; i < map->key_count; i++) {
        if (map->key[i] < def->column_count && def->columns[map->key[i]].row_end)
            continue;
        if (!key || matched == key->column_count || key->columns[matched++] != map->key[i])
            return false;
    }
    return map->key_count == 0 || matched == (key ? key->column_count : 0);
}

static bl_status copy_metadata(bl_table_def *def, const bl_table_map *map, bl_error *err)
{
    bl_status status = BL_OK;
    for (size_t i = 0; status == BL_OK && i < def->column_count; i++) {
        if (needs_charset(&def->columns[i], &map->columns[i]))
            def->columns[i].charset = map->columns[i].charset;
        if (map->columns[i].labels)
            status = copy_labels(&def->columns[i], &map->columns[i], err);
    }
    return status != BL_OK || has_key_of(def, map) ? status : copy_key(def, map, err);
}

static bl_status return_def(bl_table_def *def, bl_status status, bl_table_def **out)
{
    if (status == BL_OK)
        *out = def;
    else
        bl_table_def_release(def);
    return status;
}

bl_status bl_def_complete(bl_table_def *def, const bl_table_map *map, bl_table_def **out,
                          bl_error *err)
{
    bool is_complete = has_key_of(def, map);
    for (size_t i = 0; is_complete && i < def->column_count; i++)
        is_complete = !map->columns[i].labels && !needs_charset(&def->columns[i], &map->columns[i]);
    if (is_complete)
        return return_def(bl_table_def_retain(def), BL_OK, out);
    bl_table_def *copy = bl_table_def_copy(def);
    if (!copy)
        return bl_fail_memory(err);
    return return_def(copy, copy_metadata(copy, map, err), out);
}

static const char *type_name(bl_sql_type type, const bl_logged_column *logged)
{
    static const char *const plain[] = {
        [BL_SQL_TINYINT] = "TINYINT",     [BL_SQL_SMALLINT] = "SMALLINT",
        [BL_SQL_MEDIUMINT] = "MEDIUMINT", [BL_SQL_INT] = "INT",
        [BL_SQL_BIGINT] = "BIGINT",       [BL_SQL_BIT] = "BIT",
        [BL_SQL_FLOAT] = "FLOAT",         [BL_SQL_DOUBLE] = "DOUBLE",
        [BL_SQL_DECIMAL] = "DECIMAL",     [BL_SQL_YEAR] = "YEAR",
        [BL_SQL_DATE] = "DATE",           [BL_SQL_TIME] = "TIME",
        [BL_SQL_DATETIME] = "DATETIME",   [BL_SQL_TIMESTAMP] = "TIMESTAMP",
        [BL_SQL_ENUM] = "ENUM",           [BL_SQL_SET] = "SET",
        [BL_SQL_JSON] = "JSON",           [BL_SQL_VECTOR] = "VECTOR"};
    static const char *const texts[] = {"TINYTEXT", "TEXT", "MEDIUMTEXT", "LONGTEXT"};
    static const char *const blobs[] = {"TINYBLOB", "BLOB", "MEDIUMBLOB", "LONGBLOB"};
    static const char *const shapes[] = {
        "GEOMETRY",   "POINT",           "LINESTRING",   "POLYGON",
        "MULTIPOINT", "MULTILINESTRING", "MULTIPOLYGON", "GEOMETRYCOLLECTION"};
    bool binary = bl_charset_is_binary(logged->charset);
    switch (type) {
    case BL_SQL_CHAR:
        return binary ? "BINARY" : "CHAR";
    case BL_SQL_VARCHAR:
        return binary ? "VARBINARY" : "VARCHAR";
    case BL_SQL_TEXT:
        return binary ? blobs[logged->size - 1] : texts[logged->size - 1];
    case BL_SQL_GEOMETRY:
        return shapes[logged->geometry_kind < BL_COUNT(shapes) ? logged->geometry_kind : 0];
    default:
        return plain[type];
    }
}

static int64_t declared_length(const bl_logged_column *logged)
{
    switch (logged->type) {
    case BL_LOGGED_STRING:
    case BL_LOGGED_VARCHAR:
        return logged->length / (logged->charset ? bl_charset_max_bytes(logged->charset) : 1);
    case BL_LOGGED_BIT:
    case BL_LOGGED_DECIMAL:
        return logged->length;
    case BL_LOGGED_VECTOR:
        return logged->dimensions > 0 ? (int64_t)logged->dimensions : -1;
    default:
        return logged->scale > 0 ? logged->scale : -1;
    }
}

static const bl_column_def *find_matching_column(const bl_table_def *stale, const bl_table_map *map,
                                                 const bl_logged_column *logged)
{
    for (size_t i = 0; stale && i < stale->column_count; i++) {
        const bl_column_def *column = &stale->columns[i];
        if (bl_span_is(logged->name, column->name) &&
            bl_def_column_fits(column, logged, map->mariadb, map->has_signedness))
            return column;
    }
    return NULL;
}

static bl_status make_column(const bl_table_map *map, size_t index, bl_column_def *out,
                             bl_error *err)
{
    const bl_logged_column *logged = &map->columns[index];
    bl_buffer name = {0};
    if (map->has_names)
        bl_buffer_span(&name, logged->name);
    else
        bl_buffer_printf(&name, "@%zu", index + 1);
    bl_status status = bl_utf8_repair(&name, 0, err);
    out->name = bl_span_dup(bl_buffer_view(&name));
    bl_buffer_clear(&name);
    out->type = bl_def_plain_type(logged->type);
    out->type_name = strdup(type_name(out->type, logged));
    out->length = declared_length(logged);
    out->scale = logged->type == BL_LOGGED_DECIMAL ? logged->scale : -1;
    out->is_unsigned = logged->is_unsigned;
    out->nullable = logged->nullable;
    out->invisible = logged->invisible;
    out->compressed = logged->compressed;
    if (status == BL_OK && (!out->name || !out->type_name))
        return bl_fail_memory(err);
    if (status == BL_OK && map->mariadb && bl_logged_is_old_temporal(logged->type))
        return bl_fail(err, BL_BLOCKED,
                       "column %s of %s.%s has MariaDB's old temporal format, whose size is not in "
                       "the binlog. Give the table's definition with --schema",
                       out->name, map->db, map->table);
    return status;
}

static bl_status make_columns(bl_table_def *def, const bl_table_map *map, const bl_table_def *stale,
                              bl_error *err)
{
    size_t count = map->column_count;
    while (count > 1 && bl_def_name_is_hidden(map, &map->columns[count - 1]))
        count--;
    def->columns = calloc(count, sizeof *def->columns);
    bl_status status = def->columns ? BL_OK : bl_fail_memory(err);
    for (size_t i = 0; status == BL_OK && i < count; i++) {
        const bl_column_def *known = find_matching_column(stale, map, &map->columns[i]);
        bl_column_def *column = &def->columns[def->column_count++];
        if (!known)
            status = make_column(map, i, column, err);
        else if (!bl_column_def_copy(known, column))
            status = bl_fail_memory(err);
        column->nullable = map->columns[i].nullable;
        def->system_versioned |= column->row_end;
    }
    return status != BL_OK ? status : copy_metadata(def, map, err);
}

bl_status bl_def_from_map(const bl_table_map *map, const bl_table_def *stale, bl_table_def **out,
                          bl_error *err)
{
    bl_table_def *def = bl_table_def_new(bl_span_text(map->db), bl_span_text(map->table));
    if (!def)
        return bl_fail_memory(err);
    return return_def(def, make_columns(def, map, stale, err), out);
}
