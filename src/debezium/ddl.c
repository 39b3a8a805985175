/* The schema change topic. A statement on several tables gives a record for each. */
#include "debezium/records.h"

/* clang-format off */
#define ARRAY_OF(items, optional, name) \
    "{\"type\":\"array\",\"items\":" items ",\"optional\":" optional ",\"field\":\"" name "\"}"
#define STRINGS(name) ARRAY_OF(BL_SCHEMA_OF("string", "false") "}", "true", name)

#define COLUMN_SCHEMA                                                                        \
    BL_STRUCT_START                                                                          \
    BL_FIELD("string", "false", "name") "," BL_FIELD("int32", "false", "jdbcType") ","           \
    BL_FIELD("int32", "true", "nativeType") "," BL_FIELD("string", "false", "typeName") ","      \
    BL_FIELD("string", "true", "typeExpression") "," BL_FIELD("string", "true", "charsetName") ","\
    BL_FIELD("int32", "true", "length") "," BL_FIELD("int32", "true", "scale") ","               \
    BL_FIELD("int32", "false", "position") "," BL_FIELD("boolean", "true", "optional") ","       \
    BL_FIELD("boolean", "true", "autoIncremented") "," BL_FIELD("boolean", "true", "generated") ","\
    BL_FIELD("string", "true", "comment") ","                                                  \
    BL_FIELD("string", "true", "defaultValueExpression") "," STRINGS("enumValues")             \
    BL_STRUCT_END("false", "io.debezium.connector.schema.Column") "}"

#define CHANGE_SCHEMA                                                                        \
    BL_STRUCT_START BL_FIELD("string", "false", "type") "," BL_FIELD("string", "false", "id") ","\
    BL_STRUCT_START                                                                          \
        BL_FIELD("string", "true", "defaultCharsetName") ","                                   \
        STRINGS("primaryKeyColumnNames") ","                                                 \
        ARRAY_OF(COLUMN_SCHEMA, "false", "columns") "," BL_FIELD("string", "true", "comment")    \
    BL_STRUCT_END("true", "io.debezium.connector.schema.Table") ",\"field\":\"table\"}"        \
    BL_STRUCT_END("false", "io.debezium.connector.schema.Change") "}"

static const char later_fields[] =
    "," BL_FIELD("int64", "false", "ts_ms") "," BL_FIELD("string", "true", "databaseName") ","
    BL_FIELD("string", "true", "schemaName") "," BL_FIELD("string", "true", "ddl") ","
    ARRAY_OF(CHANGE_SCHEMA, "false", "tableChanges");
/* clang-format on */

typedef struct record {
    const bl_change *change;
    const bl_effect *effect;
    bool changes_table;
    bl_buffer ddl;
} record;

/* Debezium drops the comments before a statement. */
static const char *first_word(const char *sql)
{
    for (;;) {
        sql += strspn(sql, " \t\r\n");
        const char *end = NULL;
        if (sql[0] == '#' || strncmp(sql, "-- ", 3) == 0)
            end = strchr(sql, '\n');
        else if (strncmp(sql, "/*", 2) == 0 && !strchr("!M", sql[2]) &&
                 (end = strstr(sql + 2, "*/")))
            end += 2;
        if (!end)
            return sql;
        sql = end;
    }
}

/* Debezium also drops the end of a final version comment, such as the one around PARTITION BY. */
static bl_span up_to_last_word(const char *sql)
{
    bl_span text = bl_span_trim(bl_span_text(sql));
    if (text.size > 2 && memcmp(text.data + text.size - 2, "*/", 2) == 0 && strstr(sql, "/*!"))
        text.size -= 2;
    return bl_span_trim(text);
}

static bool accept(const char **sql, const char *word)
{
    size_t size = strcspn(*sql, " \t\r\n`");
    if (!bl_span_is_nocase(bl_span_of(*sql, size), word))
        return false;
    *sql = first_word(*sql + size);
    return true;
}

static bool is_on_index(const char *sql)
{
    if (!accept(&sql, "CREATE") && !accept(&sql, "DROP"))
        return false;
    return accept(&sql, "INDEX") || accept(&sql, "UNIQUE") || accept(&sql, "FULLTEXT") ||
           accept(&sql, "SPATIAL");
}

/* Item number `place` of a comma-separated list. Commas in quoted names do not count. */
static bl_span list_item(const char *list, size_t place)
{
    const char *start = list;
    for (char quote = '\0'; *list; list++) {
        if (quote) {
            if (*list == quote)
                quote = '\0';
        } else if (*list == '`' || *list == '"') {
            quote = *list;
        } else if (*list == ',') {
            if (place-- == 0)
                break;
            start = list + 1;
        }
    }
    return bl_span_trim(bl_span_of(start, (size_t)(list - start)));
}

static void write_ddl_text(record *item)
{
    const bl_outcome *outcome = item->change->outcome;
    const bl_effect *effect = item->effect;
    const char *sql = first_word(outcome->sql ? outcome->sql : "");
    const char *rest = sql;
    if (effect->kind == BL_EFFECT_DROP && effect->table && accept(&rest, "DROP") &&
        accept(&rest, "TABLE")) {
        bl_buffer_printf(&item->ddl, "DROP TABLE %s`%s`.`%s`",
                         accept(&rest, "IF") ? "IF EXISTS " : "", effect->db, effect->table);
    } else if (accept(&rest, "RENAME") && accept(&rest, "TABLE")) {
        bl_buffer_append(&item->ddl, sql, (size_t)(rest - sql));
        bl_buffer_span(&item->ddl, list_item(rest, (size_t)(effect - outcome->effects)));
    } else {
        bl_buffer_span(&item->ddl, up_to_last_word(sql));
    }
}

static void write_table_change(bl_buffer *out, const record *item, bl_buffer *scratch)
{
    const bl_effect *effect = item->effect;
    static const char *const kinds[] = {[BL_EFFECT_CREATE] = "CREATE",
                                        [BL_EFFECT_ALTER] = "ALTER",
                                        [BL_EFFECT_DROP] = "DROP",
                                        [BL_EFFECT_RENAME] = "ALTER",
                                        [BL_EFFECT_ROWS] = "ALTER"};
    bl_buffer_reset(scratch);
    bl_buffer_printf(scratch, "\"%s\".\"%s\"", effect->db, effect->table);
    bl_buffer_printf(out, "{\"type\":\"%s\",\"id\":", kinds[effect->kind]);
    bl_write_name(out, bl_buffer_terminated(scratch));
    bl_buffer_text(out, ",\"table\":");
    if (effect->def)
        bl_dbz_write_definition(out, effect->def, item->change->mariadb);
    else
        bl_buffer_text(out, "null");
    bl_buffer_byte(out, '}');
    out->failed |= scratch->failed;
}

static void write_value(bl_dbz *self, record *item, bl_buffer *out)
{
    if (self->value_schemas) {
        bl_buffer_text(out, "{\"schema\":" BL_STRUCT_START);
        bl_dbz_write_source_schema(out, self);
        bl_buffer_printf(
            out,
            "%s" BL_STRUCT_END("false",
                               "io.debezium.connector.%s.SchemaChangeValue") "},\"payload\":",
            later_fields, self->connector);
    }
    bl_buffer_byte(out, '{');
    bl_dbz_write_source(out, self, item->change);
    bl_buffer_printf(out, ",\"ts_ms\":%" PRIu64 ",\"databaseName\":", self->now_ns / 1000000);
    bl_write_name(out, item->effect->db);
    bl_buffer_text(out, ",\"schemaName\":null,\"ddl\":");
    bl_write_name(out, bl_buffer_terminated(&item->ddl));
    bl_buffer_text(out, ",\"tableChanges\":[");
    if (item->changes_table)
        write_table_change(out, item, &self->header);
    bl_buffer_text(out, "]}");
    bl_dbz_unwrap(out, self->value_schemas);
    out->failed |= item->ddl.failed;
}

static void send(bl_dbz *self, record *item, bl_batch *batch)
{
    bl_buffer *key = &self->envelope.key;
    bl_buffer_reset(key);
    if (self->key_schemas)
        bl_buffer_printf(
            key,
            "{\"schema\":" BL_STRUCT_START BL_FIELD("string", "false", "databaseName")
                BL_STRUCT_END("false", "io.debezium.connector.%s.SchemaChangeKey") "},\"payload\":",
            self->connector);
    bl_buffer_text(key, "{\"databaseName\":");
    bl_write_name(key, item->effect->db);
    bl_buffer_text(key, self->key_schemas ? "}}" : "}");
    write_ddl_text(item);
    write_value(self, item, bl_envelope_open(&self->envelope, batch));
    bl_message message = {.topic = bl_span_text(self->context->config->topic_prefix),
                          .first_partition = true};
    bl_dbz_add_context(self, &message);
    bl_envelope_send(&self->envelope, &message, item->change, batch);
    bl_buffer_clear(&item->ddl);
}

static bool changes_table(const bl_outcome *outcome, const bl_effect *effect)
{
    return effect->table && !is_on_index(first_word(outcome->sql ? outcome->sql : ""));
}

/* `source.table` lists all of the statement's tables. */
static const char *list_tables(const bl_outcome *outcome, bl_buffer *names)
{
    const bl_effect *first = &outcome->effects[0];
    if (!first->table)
        return first->kind == BL_EFFECT_ALTER ? "" : NULL;
    for (size_t i = 0; i < outcome->effect_count; i++) {
        if (changes_table(outcome, &outcome->effects[i]))
            bl_buffer_printf(names, "%s%s", names->size > 0 ? "," : "", outcome->effects[i].table);
    }
    return bl_buffer_terminated(names);
}

void bl_dbz_write_ddl(bl_dbz *self, const bl_change *change, bl_batch *batch)
{
    const bl_outcome *outcome = change->outcome;
    bl_buffer names = {0};
    const char *tables = list_tables(outcome, &names);
    /* A statement on a database gets one record; its other effects are the database's tables. */
    size_t count = outcome->effects[0].table ? outcome->effect_count : 1;
    for (size_t i = 0; i < count; i++) {
        const bl_effect *effect = &outcome->effects[i];
        if (count > 1 && !effect->captured)
            continue;
        bl_dbz_build_source(self, change, effect->db, tables);
        send(self, &(record){change, effect, changes_table(outcome, effect), {0}}, batch);
    }
    batch->bytes.failed |= names.failed;
    bl_buffer_clear(&names);
}
