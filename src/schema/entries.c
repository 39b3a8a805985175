#include "schema/entries.h"

#include <stdlib.h>

#include "schema/names.h"
#include "schema/parser.h"
#include "schema/programs.h"

enum {
    MAX_ABSENT_ENTRIES = 10000
};

/* A name in a single-byte character set can take three times as many bytes in UTF-8. */
typedef struct name_buffer {
    char text[3 * BL_MAX_NAME_SIZE + 1];
} name_buffer;

static const char *fold(const bl_schema *schema, const char *name, name_buffer *folded)
{
    if (!schema->fold_names || !bl_span_copy(bl_span_text(name), folded->text, sizeof folded->text))
        return name;
    bl_name_fold(folded->text);
    return folded->text;
}

static void *find(const bl_schema *schema, const bl_map *map, const char *name)
{
    name_buffer folded;
    return bl_map_get(map, bl_span_text(fold(schema, name, &folded)));
}

/* Stores `value` and frees the old one. When out of memory, frees `value` and returns false. */
static bool put(const bl_schema *schema, bl_map *map, const char *name, void *value,
                void (*free_value)(void *))
{
    name_buffer folded;
    void **slot = value ? bl_map_slot(map, bl_span_text(fold(schema, name, &folded))) : NULL;
    free_value(slot ? *slot : value);
    if (slot)
        *slot = value;
    return slot != NULL;
}

static void free_table(void *value)
{
    bl_table_entry *entry = value;
    if (!entry)
        return;
    bl_table_def_release(entry->def);
    free(entry->stale_reason);
    free(entry);
}

void bl_db_entry_clear_tables(bl_db_entry *entry)
{
    bl_map_clear(&entry->tables, free_table);
}

static void free_db(void *value)
{
    if (value)
        bl_db_entry_clear_tables(value);
    free(value);
}

bl_schema *bl_schema_new(bool fold_names, bl_db_charset_fn *ask, void *user)
{
    bl_schema *schema = malloc(sizeof *schema);
    if (schema)
        *schema = (bl_schema){.fold_names = fold_names, .ask = ask, .user = user};
    return schema;
}

void bl_schema_set_utf8_is_mb4(bl_schema *schema, bool is_mb4)
{
    schema->utf8_is_mb4 = is_mb4;
}

void bl_schema_free(bl_schema *schema)
{
    if (!schema)
        return;
    bl_map_clear(&schema->dbs, free_db);
    bl_shapes_clear(&schema->shapes);
    bl_map_clear(&schema->temporary_tables, NULL);
    while (schema->programs)
        bl_program_remove(schema, schema->programs);
    free(schema);
}

bl_db_entry *bl_schema_find_db(const bl_schema *schema, const char *db)
{
    return find(schema, &schema->dbs, db);
}

bl_db_entry *bl_schema_ensure_db(bl_schema *schema, const char *db)
{
    bl_db_entry *entry = bl_schema_find_db(schema, db);
    if (entry)
        return entry;
    entry = calloc(1, sizeof *entry);
    return put(schema, &schema->dbs, db, entry, free_db) ? entry : NULL;
}

bl_table_entry bl_schema_get_entry(const bl_schema *schema, const char *db, const char *table)
{
    const bl_db_entry *db_entry = bl_schema_find_db(schema, db);
    const bl_table_entry *entry = db_entry ? find(schema, &db_entry->tables, table) : NULL;
    if (entry)
        return *entry;
    if (db_entry && db_entry->complete)
        return (bl_table_entry){.state = BL_ABSENT};
    db_entry = bl_schema_find_db(schema, "");
    entry = db_entry ? find(schema, &db_entry->tables, table) : NULL;
    return entry && entry->state != BL_ABSENT ? *entry : (bl_table_entry){.state = BL_UNKNOWN};
}

/* A reference to `def`, or to a copy of it with other names. NULL if out of memory. */
static bl_table_def *keep_def(bl_schema *schema, bl_table_def *def, const char *db,
                              const char *table)
{
    if (strcmp(def->db, db) == 0 && strcmp(def->name, table) == 0)
        return bl_shapes_share(&schema->shapes, def) ? bl_table_def_retain(def) : NULL;
    bl_table_def renamed = *def;
    renamed.db = db;
    renamed.name = table;
    bl_table_def *copy = bl_table_def_copy(&renamed);
    if (copy && bl_shapes_share(&schema->shapes, copy))
        return copy;
    bl_table_def_release(copy);
    return NULL;
}

bool bl_schema_set_entry(bl_schema *schema, const char *db, const char *table, bl_table_entry entry)
{
    bl_db_entry *db_entry = bl_schema_ensure_db(schema, db);
    if (!db_entry)
        return false;
    if (entry.state == BL_ABSENT && db_entry->complete) {
        name_buffer folded;
        free_table(bl_map_remove(&db_entry->tables, bl_span_text(fold(schema, table, &folded))));
        return true;
    }
    bl_table_entry *copy = calloc(1, sizeof *copy);
    if (!copy)
        return false;
    schema->absent_count += entry.state == BL_ABSENT;
    schema->has_foreign_keys |= entry.def && entry.def->foreign_key_count > 0;
    copy->state = entry.state;
    copy->def = entry.def ? keep_def(schema, entry.def, db, table) : NULL;
    copy->stale_reason = entry.stale_reason ? strdup(entry.stale_reason) : NULL;
    if ((entry.def && !copy->def) || (entry.stale_reason && !copy->stale_reason)) {
        free_table(copy);
        return false;
    }
    return put(schema, &db_entry->tables, table, copy, free_table);
}

static bool is_absent_table(void *value)
{
    return ((const bl_table_entry *)value)->state == BL_ABSENT;
}

static bool trim_db(void *value)
{
    bl_db_entry *db = value;
    bl_map_remove_if(&db->tables, is_absent_table, free_table);
    return db->state == BL_ABSENT && db->tables.count == 0;
}

void bl_schema_trim(bl_schema *schema)
{
    /* An absent entry also hides a table from a dump that names no database. */
    if (schema->absent_count <= MAX_ABSENT_ENTRIES || bl_schema_find_db(schema, ""))
        return;
    bl_map_remove_if(&schema->dbs, trim_db, free_db);
    schema->absent_count = 0;
}

bl_table_def *bl_schema_table(const bl_schema *schema, const char *db, const char *table)
{
    return bl_schema_get_entry(schema, db, table).def;
}

const char *bl_schema_stale_reason(const bl_schema *schema, const char *db, const char *table)
{
    return bl_schema_get_entry(schema, db, table).stale_reason;
}

const bl_charset *bl_schema_db_charset(const bl_schema *schema, const char *db)
{
    const bl_db_entry *entry = bl_schema_find_db(schema, db);
    return entry ? entry->charset : NULL;
}

bl_status bl_schema_put_table(bl_schema *schema, bl_table_def *def, bl_error *err)
{
    bl_table_entry entry = {.state = BL_DEFINED, .def = def};
    return bl_schema_set_entry(schema, def->db, def->name, entry) ? BL_OK : bl_fail_memory(err);
}

bl_status bl_schema_put_db(bl_schema *schema, const char *db, const bl_charset *charset,
                           bl_error *err)
{
    bl_db_entry *entry = bl_schema_ensure_db(schema, db);
    if (!entry)
        return bl_fail_memory(err);
    entry->state = BL_DEFINED;
    entry->charset = charset;
    return BL_OK;
}

void bl_schema_forget(bl_schema *schema, const char *db, const char *table)
{
    bl_db_entry *db_entry = bl_schema_find_db(schema, db);
    if (!db_entry)
        return;
    if (!table) {
        *db_entry = (bl_db_entry){.state = BL_UNKNOWN, .tables = db_entry->tables};
        return;
    }
    /* In a complete database, a table with no entry would count as absent. */
    if (db_entry->complete &&
        bl_schema_set_entry(schema, db, table, (bl_table_entry){.state = BL_UNKNOWN}))
        return;
    name_buffer folded;
    db_entry->complete = false;
    free_table(bl_map_remove(&db_entry->tables, bl_span_text(fold(schema, table, &folded))));
}

static bl_status visit_db(const bl_map_entry *db, bl_schema_visit_fn *visit, void *user,
                          bl_error *err)
{
    const bl_db_entry *db_entry = db->value;
    bl_status status = db_entry->state == BL_UNKNOWN ? BL_OK : visit(user, db->key, NULL, err);
    for (const bl_map_entry *table = bl_map_next(&db_entry->tables, NULL); table && status == BL_OK;
         table = bl_map_next(&db_entry->tables, table)) {
        const bl_table_entry *entry = table->value;
        if (entry->def || entry->stale_reason || (entry->state == BL_UNKNOWN && db_entry->complete))
            status = visit(user, db->key, table->key, err);
    }
    return status;
}

bl_status bl_schema_each(const bl_schema *schema, bl_schema_visit_fn *visit, void *user,
                         bl_error *err)
{
    bl_status status = BL_OK;
    for (const bl_map_entry *db = bl_map_next(&schema->dbs, NULL); db && status == BL_OK;
         db = bl_map_next(&schema->dbs, db))
        status = visit_db(db, visit, user, err);
    return status;
}
