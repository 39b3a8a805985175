/* The schema change topic. A statement on several tables gives a record for each. */
#include "debezium/columns.h"
#include "debezium/records.h"

static const bl_kc_field change_fields[] = {
    BL_KC_REQUIRED(STRING, "type"),
    BL_KC_REQUIRED(STRING, "id"),
    BL_KC_FIELD("table", &bl_dbz_definition_schema),
};
static const bl_kc_schema change_schema = {
    BL_KC_STRUCT_OF(change_fields), .name = "io.debezium.connector.schema.Change", .version = 1};
static const bl_kc_schema changes_schema = {.type = BL_KC_ARRAY, .items = &change_schema};

#define VALUE_FIELDS(mariadb)                                                                   \
    {                                                                                           \
        BL_KC_FIELD("source", &bl_dbz_source_schemas[mariadb]), BL_KC_REQUIRED(INT64, "ts_ms"), \
            BL_KC_OPTIONAL(STRING, "databaseName"), BL_KC_OPTIONAL(STRING, "schemaName"),       \
            BL_KC_OPTIONAL(STRING, "ddl"), BL_KC_FIELD("tableChanges", &changes_schema)         \
    }
#define SCHEMA(fields, last)                                                         \
    {                                                                                \
        BL_KC_STRUCT_OF(fields), .name = "io.debezium.connector." last, .version = 1 \
    }

static const bl_kc_field key_fields[] = {BL_KC_REQUIRED(STRING, "databaseName")};
static const bl_kc_field mysql_fields[] = VALUE_FIELDS(false);
static const bl_kc_field mariadb_fields[] = VALUE_FIELDS(true);
static const bl_kc_schema key_schemas[] = {SCHEMA(key_fields, "mysql.SchemaChangeKey"),
                                           SCHEMA(key_fields, "mariadb.SchemaChangeKey")};
static const bl_kc_schema value_schemas[] = {SCHEMA(mysql_fields, "mysql.SchemaChangeValue"),
                                             SCHEMA(mariadb_fields, "mariadb.SchemaChangeValue")};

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

static void write_ddl_text(const bl_outcome *outcome, const bl_effect *effect, bl_buffer *out)
{
    const char *sql = first_word(outcome->sql ? outcome->sql : "");
    const char *rest = sql;
    if (effect->kind == BL_EFFECT_DROP && effect->table && accept(&rest, "DROP") &&
        accept(&rest, "TABLE")) {
        bl_buffer_printf(out, "DROP TABLE %s`%s`.`%s`", accept(&rest, "IF") ? "IF EXISTS " : "",
                         effect->db, effect->table);
    } else if (accept(&rest, "RENAME") && accept(&rest, "TABLE")) {
        bl_buffer_append(out, sql, (size_t)(rest - sql));
        bl_buffer_span(out, list_item(rest, (size_t)(effect - outcome->effects)));
    } else {
        bl_buffer_span(out, up_to_last_word(sql));
    }
}

static bool changes_table(const bl_outcome *outcome, const bl_effect *effect)
{
    return effect->table && !is_on_index(first_word(outcome->sql ? outcome->sql : ""));
}

static bl_kc_value table_change_of(bl_dbz *self, const bl_effect *effect)
{
    bl_dbz_definition_style style = {self->mariadb, self->modes.has_comments};
    bl_kc_scope *scope = &self->scratch;
    static const char *const kinds[] = {[BL_EFFECT_CREATE] = "CREATE",
                                        [BL_EFFECT_ALTER] = "ALTER",
                                        [BL_EFFECT_DROP] = "DROP",
                                        [BL_EFFECT_RENAME] = "ALTER",
                                        [BL_EFFECT_ROWS] = "ALTER"};
    const bl_kc_value items[] = {
        bl_kc_text(kinds[effect->kind]),
        bl_kc_valid_text(scope, bl_kc_printf(scope, "\"%s\".\"%s\"", effect->db, effect->table)),
        effect->def ? bl_dbz_definition(effect->def, style, scope) : bl_kc_null,
    };
    return bl_kc_struct_copy(scope, items, BL_COUNT(items));
}

static bl_status send(bl_dbz *self, const bl_change *change, const bl_effect *effect,
                      bl_batch *batch, bl_error *err)
{
    bl_kc_scope *scratch = &self->scratch;
    bool has_table = changes_table(change->outcome, effect);
    bl_kc_value table = has_table ? table_change_of(self, effect) : bl_kc_null;
    bl_kc_value db = bl_kc_valid_text(scratch, effect->db);
    write_ddl_text(change->outcome, effect, bl_kc_text_start(scratch));
    bl_kc_value text = bl_kc_valid_bytes(scratch, bl_kc_text_end(scratch));
    const bl_kc_value items[] = {
        bl_dbz_source_of(self, change),
        bl_kc_integer((int64_t)(self->now_ns / 1000000)),
        db,
        bl_kc_null,
        text,
        bl_kc_array(&table, has_table),
    };
    bl_kc_record record =
        bl_dbz_record_for(self, bl_span_text(self->naming.prefix), change->time_ms);
    record.key = (bl_kc_data){&key_schemas[self->mariadb], bl_kc_struct(&db)};
    record.value = (bl_kc_data){&value_schemas[self->mariadb], bl_kc_struct(items)};
    record.has_partition = true;
    bl_dbz_add_context(self, &record);
    return bl_dbz_output_send(&self->output, &record, change, BL_STALE_KEYS_NONE, batch, err);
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

bl_status bl_dbz_write_ddl(bl_dbz *self, const bl_change *change, bl_batch *batch, bl_error *err)
{
    const bl_outcome *outcome = change->outcome;
    bl_buffer names = {0};
    const char *tables = list_tables(outcome, &names);
    bl_status status = bl_buffer_check(&names, err);
    /* A statement on a database gets one record; its other effects are the database's tables. */
    size_t count = outcome->effects[0].table ? outcome->effect_count : 1;
    for (size_t i = 0; status == BL_OK && i < count; i++) {
        const bl_effect *effect = &outcome->effects[i];
        if (count > 1 && !effect->captured)
            continue;
        bl_kc_scope_reset(&self->scratch);
        bl_dbz_build_source(self, change, effect->db, tables);
        status = send(self, change, effect, batch, err);
    }
    self->source.serial = 0;
    bl_buffer_clear(&names);
    return status;
}
