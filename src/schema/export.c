#include "schema/stored.h"

#include "base/state_json.h"
#include "schema/names.h"

const bl_stored_flag bl_stored_column_flags[] = {
    {"unsigned", offsetof(bl_column_def, is_unsigned)},
    {"zerofill", offsetof(bl_column_def, zerofill)},
    {"nullable", offsetof(bl_column_def, nullable)},
    {"auto_increment", offsetof(bl_column_def, auto_increment)},
    {"default_has_nul", offsetof(bl_column_def, default_has_nul)},
    {"on_update", offsetof(bl_column_def, on_update)},
    {"generated", offsetof(bl_column_def, generated)},
    {"virtual", offsetof(bl_column_def, is_virtual)},
    {"invisible", offsetof(bl_column_def, invisible)},
    {"compressed", offsetof(bl_column_def, compressed)},
    {"row_start", offsetof(bl_column_def, row_start)},
    {"row_end", offsetof(bl_column_def, row_end)},
    {"period_start", offsetof(bl_column_def, period_start)},
    {"period_end", offsetof(bl_column_def, period_end)},
    {"implicit", offsetof(bl_column_def, implicit)},
    {"denied", offsetof(bl_column_def, denied)},
    {NULL, 0},
};

const bl_stored_flag bl_stored_key_flags[] = {
    {"unique", offsetof(bl_key_def, unique)},
    {"fulltext", offsetof(bl_key_def, fulltext)},
    {"has_prefix", offsetof(bl_key_def, has_prefix)},
    {"has_expression", offsetof(bl_key_def, has_expression)},
    {"for_foreign_key", offsetof(bl_key_def, for_foreign_key)},
    {NULL, 0},
};

const char *const bl_stored_states[] = {
    [BL_UNKNOWN] = "unknown",
    [BL_ABSENT] = "absent",
    [BL_DEFINED] = "defined",
    [BL_STALE] = "doubted",
    NULL,
};

const char *const bl_stored_types[] = {
    [BL_SQL_TINYINT] = "tinyint",
    [BL_SQL_SMALLINT] = "smallint",
    [BL_SQL_MEDIUMINT] = "mediumint",
    [BL_SQL_INT] = "int",
    [BL_SQL_BIGINT] = "bigint",
    [BL_SQL_BIT] = "bit",
    [BL_SQL_FLOAT] = "float",
    [BL_SQL_DOUBLE] = "double",
    [BL_SQL_DECIMAL] = "decimal",
    [BL_SQL_YEAR] = "year",
    [BL_SQL_DATE] = "date",
    [BL_SQL_TIME] = "time",
    [BL_SQL_DATETIME] = "datetime",
    [BL_SQL_TIMESTAMP] = "timestamp",
    [BL_SQL_CHAR] = "char",
    [BL_SQL_VARCHAR] = "varchar",
    [BL_SQL_TEXT] = "text",
    [BL_SQL_ENUM] = "enum",
    [BL_SQL_SET] = "set",
    [BL_SQL_JSON] = "json",
    [BL_SQL_GEOMETRY] = "geometry",
    [BL_SQL_VECTOR] = "vector",
    [BL_SQL_UUID] = "uuid",
    [BL_SQL_INET4] = "inet4",
    [BL_SQL_INET6] = "inet6",
    NULL,
};

const char *const bl_stored_defaults[] = {
    [BL_DEFAULT_NONE] = "none",
    [BL_DEFAULT_NULL] = "null",
    [BL_DEFAULT_TEXT] = "text",
    [BL_DEFAULT_NUMBER] = "number",
    [BL_DEFAULT_HEX] = "hex",
    [BL_DEFAULT_BITS] = "bits",
    [BL_DEFAULT_NOW] = "now",
    [BL_DEFAULT_EXPRESSION] = "expression",
    NULL,
};

const char *const bl_stored_cascades[] = {
    [BL_CASCADES_UNKNOWN] = "unknown",
    [BL_CASCADES_NO] = "no",
    [BL_CASCADES_YES] = "yes",
    NULL,
};

const char *const bl_stored_actions[] = {
    [BL_PARENT_RESTRICTS] = "restrict",
    [BL_PARENT_CASCADES] = "cascade",
    [BL_PARENT_SETS_NULL] = "set null",
    NULL,
};

/* These clear `*ok` on failure, so that the caller checks only once for a whole entry. */
static void put(json_t *object, const char *name, json_t *value, bool *ok)
{
    if (json_object_set_new(object, name, value) != 0)
        *ok = false;
}

static void append(json_t *array, json_t *value, bool *ok)
{
    if (json_array_append_new(array, value) != 0)
        *ok = false;
}

static void put_text(json_t *object, const char *name, const char *text, bool *ok)
{
    if (text)
        put(object, name, json_string(text), ok);
}

static void put_charset(json_t *object, const bl_charset *charset, bool *ok)
{
    put_text(object, "charset", charset ? bl_charset_name(charset) : NULL, ok);
}

static void put_flag(json_t *object, const char *name, bool flag, bool *ok)
{
    if (flag)
        put(object, name, json_true(), ok);
}

static void put_flags(json_t *object, const bl_stored_flag *flags, const void *from, bool *ok)
{
    for (; flags->name; flags++)
        put_flag(object, flags->name, *(const bool *)((const char *)from + flags->offset), ok);
}

static bool is_plain(bl_span text)
{
    while (text.size > 0) {
        if (bl_text_next(&text) <= 0)
            return false;
    }
    return true;
}

/* A string where JSON can hold it, and otherwise an object. */
static json_t *export_label(const bl_label *label, bool *ok)
{
    bl_span text = bl_span_of(label->text, label->size);
    if (!label->unsure && is_plain(text))
        return json_stringn(label->text, label->size);
    json_t *object = json_object();
    bl_buffer hex = {0};
    bl_buffer_hex(&hex, text);
    put_text(object, "hex", bl_buffer_terminated(&hex), ok);
    put_flag(object, "unsure", label->unsure, ok);
    *ok = *ok && !hex.failed;
    bl_buffer_clear(&hex);
    return object;
}

static json_t *export_column(const bl_column_def *column, bool *ok)
{
    json_t *object = json_object();
    put_text(object, "name", column->name, ok);
    put_text(object, "type", bl_stored_types[column->type], ok);
    put_text(object, "type_name", column->type_name, ok);
    if (column->length >= 0)
        put(object, "length", json_integer(column->length), ok);
    if (column->scale >= 0)
        put(object, "scale", json_integer(column->scale), ok);
    put_charset(object, column->charset, ok);
    if (column->label_count > 0) {
        json_t *labels = json_array();
        for (size_t i = 0; i < column->label_count; i++)
            append(labels, export_label(&column->labels[i], ok), ok);
        put(object, "labels", labels, ok);
    }
    if (column->default_kind != BL_DEFAULT_NONE)
        put_text(object, "default_kind", bl_stored_defaults[column->default_kind], ok);
    put_text(object, "default", column->default_text, ok);
    put_text(object, "comment", column->comment, ok);
    put_text(object, "expression", column->expression, ok);
    put_text(object, "original_name", column->original_name, ok);
    put_flags(object, bl_stored_column_flags, column, ok);
    return object;
}

static json_t *export_key(const bl_table_def *def, const bl_key_def *key, bool *ok)
{
    json_t *object = json_object();
    json_t *columns = json_array();
    put_text(object, "name", key->name, ok);
    for (size_t i = 0; i < key->column_count; i++)
        append(columns, json_string(def->columns[key->columns[i]].name), ok);
    put(object, "columns", columns, ok);
    put_flags(object, bl_stored_key_flags, key, ok);
    if (key->max_hidden > 0)
        put(object, "max_hidden", json_integer((json_int_t)key->max_hidden), ok);
    return object;
}

static json_t *export_foreign_keys(const bl_table_def *def, bool *ok)
{
    json_t *keys = json_array();
    for (size_t i = 0; i < def->foreign_key_count; i++) {
        const bl_foreign_key *key = &def->foreign_keys[i];
        append(keys,
               json_pack("{ss so ss ss so ss ss}", "name", key->name, "columns",
                         bl_json_texts(&key->columns), "parent_db", key->parent_db, "parent_table",
                         key->parent_table, "parent_columns", bl_json_texts(&key->parent_columns),
                         "on_delete", bl_stored_actions[key->on_delete], "on_update",
                         bl_stored_actions[key->on_update]),
               ok);
    }
    return keys;
}

static void put_definition(json_t *object, const bl_table_def *def, bool *ok)
{
    json_t *columns = json_array();
    json_t *keys = json_array();
    for (size_t i = 0; i < def->column_count; i++)
        append(columns, export_column(&def->columns[i], ok), ok);
    for (size_t i = 0; i < def->key_count; i++)
        append(keys, export_key(def, &def->keys[i], ok), ok);
    put_text(object, "engine", def->engine, ok);
    put_text(object, "comment", def->comment, ok);
    put_charset(object, def->charset, ok);
    put_flag(object, "system_versioned", def->system_versioned, ok);
    put_flag(object, "unverified", def->unverified, ok);
    put_flag(object, "partial", def->partial, ok);
    if (def->cascades != BL_CASCADES_UNKNOWN)
        put_text(object, "cascades", bl_stored_cascades[def->cascades], ok);
    put(object, "columns", columns, ok);
    put(object, "keys", keys, ok);
    if (def->foreign_key_count > 0)
        put(object, "foreign_keys", export_foreign_keys(def, ok), ok);
}

static void put_table(json_t *object, bl_table_entry entry, bool *ok)
{
    put_text(object, "state", bl_stored_states[entry.state], ok);
    put_text(object, "doubt", entry.stale_reason, ok);
    if (entry.def)
        put_definition(object, entry.def, ok);
}

static void put_db(json_t *object, const bl_db_entry *entry, bool *ok)
{
    put_text(object, "state", bl_stored_states[entry ? entry->state : BL_UNKNOWN], ok);
    if (entry) {
        put_charset(object, entry->charset, ok);
        put_flag(object, "complete", entry->complete, ok);
    }
}

bl_status bl_schema_export(const bl_schema *schema, const char *db, const char *table,
                           struct json_t **out, bl_error *err)
{
    bool ok = true;
    json_t *object = json_object();
    put_text(object, "db", db, &ok);
    put_text(object, "table", table, &ok);
    if (table)
        put_table(object, bl_schema_get_entry(schema, db, table), &ok);
    else
        put_db(object, bl_schema_find_db(schema, db), &ok);
    if (!ok) {
        json_decref(object);
        return bl_fail(err, BL_FAILED, "cannot write the definition of %s.%s as JSON", db,
                       table ? table : "*");
    }
    *out = object;
    return BL_OK;
}
