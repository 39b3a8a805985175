/* Reads what export.c writes. Unknown fields are ignored. */
#include <stdlib.h>

#include "base/state_json.h"
#include "schema/edit.h"
#include "schema/names.h"
#include "schema/stored.h"

/* Keeps the first error. */
typedef struct importer {
    const char *bad_field;
    bool out_of_memory;
} importer;

static void reject(importer *in, const char *field)
{
    if (!in->bad_field)
        in->bad_field = field;
}

static bool failed(const importer *in)
{
    return in->bad_field || in->out_of_memory;
}

static void *check_allocation(importer *in, void *memory)
{
    in->out_of_memory |= !memory;
    return memory;
}

static const char *get_text(importer *in, const json_t *object, const char *field, bool required)
{
    const json_t *value = json_object_get(object, field);
    if ((value || required) && !json_is_string(value))
        reject(in, field);
    return json_string_value(value);
}

static char *copy_text(importer *in, const json_t *object, const char *field, bool required)
{
    const char *text = get_text(in, object, field, required);
    return text ? check_allocation(in, strdup(text)) : NULL;
}

/* The index of the field's text in `names`, or 0 if the field is missing. */
static unsigned get_choice(importer *in, const json_t *object, const char *field,
                           const char *const *names, bool required)
{
    const char *text = get_text(in, object, field, required);
    for (unsigned i = 0; text && names[i]; i++) {
        if (strcmp(names[i], text) == 0)
            return i;
    }
    if (text)
        reject(in, field);
    return 0;
}

/* -1 if the field is missing. */
static int64_t get_number(importer *in, const json_t *object, const char *field, int64_t max)
{
    const json_t *value = json_object_get(object, field);
    json_int_t number = json_integer_value(value);
    if (json_is_integer(value) && number >= 0 && number <= max)
        return number;
    if (value)
        reject(in, field);
    return -1;
}

static const bl_charset *get_charset(importer *in, const json_t *object)
{
    const char *name = get_text(in, object, "charset", false);
    const bl_charset *charset = name ? bl_charset_named(name) : NULL;
    if (name && !charset)
        reject(in, "charset");
    return charset;
}

static bool get_flag(const json_t *object, const char *field)
{
    const json_t *value = json_object_get(object, field);
    return json_is_true(value);
}

static void get_flags(const json_t *object, const bl_stored_flag *flags, void *to)
{
    for (; flags->name; flags++)
        *(bool *)((char *)to + flags->offset) = get_flag(object, flags->name);
}

/* Allocates one zeroed item for each element of a JSON array. */
static void *allocate_items(importer *in, const json_t *array, size_t item_size, size_t *count)
{
    void *items = check_allocation(in, bl_new_items(json_array_size(array), item_size));
    *count = items ? json_array_size(array) : 0;
    return items;
}

static void import_label(importer *in, const json_t *value, bl_label *label)
{
    bl_buffer text = {0};
    const char *hex = json_is_string(value) ? NULL : get_text(in, value, "hex", true);
    if (json_is_string(value))
        bl_buffer_append(&text, json_string_value(value), json_string_length(value));
    else if (hex && !bl_buffer_unhex(&text, bl_span_text(hex)))
        reject(in, "hex");
    label->text = check_allocation(in, text.failed ? NULL : bl_span_dup(bl_buffer_view(&text)));
    label->size = text.size;
    label->unsure = get_flag(value, "unsure");
    bl_buffer_clear(&text);
}

static void import_column(importer *in, const json_t *object, bl_column_def *column)
{
    column->name = copy_text(in, object, "name", true);
    column->type = (bl_sql_type)get_choice(in, object, "type", bl_stored_types, true);
    column->type_name = copy_text(in, object, "type_name", false);
    column->length = get_number(in, object, "length", UINT32_MAX);
    column->scale = (int32_t)get_number(in, object, "scale", INT32_MAX);
    column->charset = get_charset(in, object);
    column->default_kind =
        (bl_default_kind)get_choice(in, object, "default_kind", bl_stored_defaults, false);
    column->default_text = copy_text(in, object, "default", false);
    column->comment = copy_text(in, object, "comment", false);
    column->expression = copy_text(in, object, "expression", false);
    column->original_name = copy_text(in, object, "original_name", false);
    get_flags(object, bl_stored_column_flags, column);

    const json_t *labels = json_object_get(object, "labels");
    if (labels)
        column->labels = allocate_items(in, labels, sizeof *column->labels, &column->label_count);
    for (size_t i = 0; i < column->label_count; i++)
        import_label(in, json_array_get(labels, i), &column->labels[i]);
}

static void import_key(importer *in, const json_t *object, const bl_table_def *def, bl_key_def *key)
{
    const json_t *columns = json_object_get(object, "columns");
    int64_t hidden = get_number(in, object, "max_hidden", BL_MAX_COLUMNS);
    key->name = copy_text(in, object, "name", true);
    key->max_hidden = hidden > 0 ? (size_t)hidden : 0;
    get_flags(object, bl_stored_key_flags, key);
    key->columns = allocate_items(in, columns, sizeof *key->columns, &key->column_count);
    for (size_t i = 0; i < key->column_count; i++) {
        const char *name = json_string_value(json_array_get(columns, i));
        key->columns[i] = name ? bl_find_column(def, name) : def->column_count;
        if (key->columns[i] == def->column_count)
            reject(in, "keys");
    }
}

static void import_foreign_key(importer *in, const json_t *object, bl_foreign_key *key)
{
    key->name = copy_text(in, object, "name", true);
    key->parent_db = copy_text(in, object, "parent_db", true);
    key->parent_table = copy_text(in, object, "parent_table", true);
    key->on_delete = (bl_parent_action)get_choice(in, object, "on_delete", bl_stored_actions, true);
    key->on_update = (bl_parent_action)get_choice(in, object, "on_update", bl_stored_actions, true);
    if (!bl_json_read_texts(json_object_get(object, "columns"), &key->columns) ||
        !bl_json_read_texts(json_object_get(object, "parent_columns"), &key->parent_columns))
        reject(in, "foreign_keys");
}

static void import_foreign_keys(importer *in, const json_t *keys, bl_table_def *def)
{
    if (keys)
        def->foreign_keys =
            allocate_items(in, keys, sizeof *def->foreign_keys, &def->foreign_key_count);
    for (size_t i = 0; i < def->foreign_key_count; i++)
        import_foreign_key(in, json_array_get(keys, i), &def->foreign_keys[i]);
}

static void import_definition(importer *in, const json_t *object, bl_table_def *def)
{
    const json_t *columns = json_object_get(object, "columns");
    const json_t *keys = json_object_get(object, "keys");
    def->engine = copy_text(in, object, "engine", false);
    def->comment = copy_text(in, object, "comment", false);
    def->charset = get_charset(in, object);
    def->system_versioned = get_flag(object, "system_versioned");
    def->unverified = get_flag(object, "unverified");
    def->partial = get_flag(object, "partial");
    def->cascades = (bl_cascades)get_choice(in, object, "cascades", bl_stored_cascades, false);
    def->columns = allocate_items(in, columns, sizeof *def->columns, &def->column_count);
    def->keys = allocate_items(in, keys, sizeof *def->keys, &def->key_count);
    if (def->column_count == 0)
        reject(in, "columns");
    for (size_t i = 0; i < def->column_count; i++)
        import_column(in, json_array_get(columns, i), &def->columns[i]);
    for (size_t i = 0; i < def->key_count && !failed(in); i++)
        import_key(in, json_array_get(keys, i), def, &def->keys[i]);
    import_foreign_keys(in, json_object_get(object, "foreign_keys"), def);
}

static void import_table(importer *in, const json_t *object, bl_schema *schema, const char *db,
                         const char *table, bl_entry_state state)
{
    bl_table_entry entry = {.state = state};
    if (state == BL_STALE)
        entry.stale_reason = copy_text(in, object, "doubt", true);
    if (state == BL_DEFINED)
        entry.def = check_allocation(in, bl_table_def_new(bl_span_text(db), bl_span_text(table)));
    if (entry.def)
        import_definition(in, object, entry.def);
    if (!failed(in))
        in->out_of_memory = !bl_schema_set_entry(schema, db, table, entry);
    bl_table_def_release(entry.def);
    free(entry.stale_reason);
}

static void import_db(importer *in, const json_t *object, bl_schema *schema, const char *db,
                      bl_entry_state state)
{
    const bl_charset *charset = get_charset(in, object);
    if (state == BL_STALE)
        reject(in, "state");
    bl_db_entry *entry = failed(in) ? NULL : check_allocation(in, bl_schema_ensure_db(schema, db));
    if (!entry)
        return;
    entry->state = state;
    entry->charset = charset;
    entry->complete = get_flag(object, "complete");
}

bl_status bl_schema_import(bl_schema *schema, const struct json_t *entry, bl_error *err)
{
    importer in = {0};
    const char *db = get_text(&in, entry, "db", true);
    const char *table = get_text(&in, entry, "table", false);
    bl_entry_state state = (bl_entry_state)get_choice(&in, entry, "state", bl_stored_states, true);
    bl_schema_trim(schema);
    if (db && table && !failed(&in))
        import_table(&in, entry, schema, db, table, state);
    else if (db && !failed(&in))
        import_db(&in, entry, schema, db, state);
    if (in.out_of_memory)
        return bl_fail_memory(err);
    if (in.bad_field)
        return bl_fail(err, BL_CORRUPT, "the stored definition of %s.%s has a bad \"%s\"",
                       db ? db : "?", table ? table : "*", in.bad_field);
    return BL_OK;
}
