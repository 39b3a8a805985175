#include "schema/definition.h"

#include <ctype.h>
#include <stdlib.h>

bl_table_def *bl_table_def_new(bl_span db, bl_span name)
{
    bl_table_def *def = calloc(1, sizeof *def + db.size + name.size + 2);
    if (!def)
        return NULL;
    char *names = (char *)(def + 1);
    bl_span_copy(db, names, db.size + 1);
    bl_span_copy(name, names + db.size + 1, name.size + 1);
    def->references = 1;
    def->db = names;
    def->name = names + db.size + 1;
    return def;
}

void *bl_new_items(size_t count, size_t item_size)
{
    return calloc(count > 0 ? count : 1, item_size);
}

bool bl_column_is_string(const bl_column_def *column)
{
    return column->type == BL_SQL_CHAR || column->type == BL_SQL_VARCHAR ||
           column->type == BL_SQL_TEXT;
}

bool bl_column_is_binary(const bl_column_def *column)
{
    return bl_column_is_string(column) && column->charset && bl_charset_is_binary(column->charset);
}

static bool copy_text(const char *text, char **out)
{
    *out = text ? strdup(text) : NULL;
    return !text || *out;
}

static bool copy_labels(const bl_column_def *column, bl_column_def *out)
{
    if (column->label_count == 0)
        return true;
    out->labels = calloc(column->label_count, sizeof *out->labels);
    if (!out->labels)
        return false;
    out->label_count = column->label_count;
    for (size_t i = 0; i < column->label_count; i++) {
        const bl_label *label = &column->labels[i];
        out->labels[i] = *label;
        out->labels[i].text = bl_span_dup(bl_span_of(label->text, label->size));
        if (!out->labels[i].text)
            return false;
    }
    return true;
}

bool bl_column_def_copy(const bl_column_def *column, bl_column_def *out)
{
    *out = *column;
    out->name = out->type_name = out->default_text = out->comment = NULL;
    out->expression = out->original_name = NULL;
    out->labels = NULL;
    out->label_count = 0;
    return copy_text(column->name, &out->name) && copy_text(column->type_name, &out->type_name) &&
           copy_text(column->default_text, &out->default_text) &&
           copy_text(column->comment, &out->comment) &&
           copy_text(column->expression, &out->expression) &&
           copy_text(column->original_name, &out->original_name) && copy_labels(column, out);
}

void bl_column_def_clear(bl_column_def *column)
{
    for (size_t i = 0; i < column->label_count; i++)
        free(column->labels[i].text);
    free(column->labels);
    free(column->name);
    free(column->type_name);
    free(column->default_text);
    free(column->comment);
    free(column->expression);
    free(column->original_name);
    *column = (bl_column_def){0};
}

static bool copy_key(const bl_key_def *key, bl_key_def *out)
{
    *out = *key;
    out->columns = calloc(key->column_count + 1, sizeof *out->columns);
    if (!copy_text(key->name, &out->name) || !out->columns)
        return false;
    for (size_t i = 0; i < key->column_count; i++)
        out->columns[i] = key->columns[i];
    return true;
}

void bl_key_def_clear(bl_key_def *key)
{
    free(key->name);
    free(key->columns);
    *key = (bl_key_def){0};
}

bool bl_foreign_key_copy(const bl_foreign_key *key, bl_foreign_key *out)
{
    *out = (bl_foreign_key){.on_delete = key->on_delete, .on_update = key->on_update};
    return copy_text(key->name, &out->name) && copy_text(key->parent_db, &out->parent_db) &&
           copy_text(key->parent_table, &out->parent_table) &&
           bl_text_list_add_all(&out->columns, &key->columns) &&
           bl_text_list_add_all(&out->parent_columns, &key->parent_columns);
}

void bl_foreign_key_clear(bl_foreign_key *key)
{
    free(key->name);
    free(key->parent_db);
    free(key->parent_table);
    bl_text_list_clear(&key->columns);
    bl_text_list_clear(&key->parent_columns);
    *key = (bl_foreign_key){0};
}

void bl_table_def_clear_foreign_keys(bl_table_def *def)
{
    for (size_t i = 0; i < def->foreign_key_count; i++)
        bl_foreign_key_clear(&def->foreign_keys[i]);
    free(def->foreign_keys);
    def->foreign_keys = NULL;
    def->foreign_key_count = 0;
}

static bool copy_foreign_keys(const bl_table_def *def, bl_table_def *copy)
{
    size_t count = def->foreign_key_count;
    bool ok = count == 0 || (copy->foreign_keys = calloc(count, sizeof *copy->foreign_keys));
    for (size_t i = 0; ok && i < count; i++)
        ok = bl_foreign_key_copy(&def->foreign_keys[i],
                                 &copy->foreign_keys[copy->foreign_key_count++]);
    return ok;
}

static bool copy_parts(const bl_table_def *def, bl_table_def *copy)
{
    copy->columns = bl_new_items(def->column_count, sizeof *copy->columns);
    copy->keys = bl_new_items(def->key_count, sizeof *copy->keys);
    if (!copy->columns || !copy->keys)
        return false;
    for (size_t i = 0; i < def->column_count; i++) {
        if (!bl_column_def_copy(&def->columns[i], &copy->columns[copy->column_count++]))
            return false;
    }
    for (size_t i = 0; i < def->key_count; i++) {
        if (!copy_key(&def->keys[i], &copy->keys[copy->key_count++]))
            return false;
    }
    return copy_text(def->engine, &copy->engine) && copy_text(def->comment, &copy->comment) &&
           copy_foreign_keys(def, copy);
}

bl_table_def *bl_table_def_copy(const bl_table_def *def)
{
    bl_table_def *copy = bl_table_def_new(bl_span_text(def->db), bl_span_text(def->name));
    if (!copy || !copy_parts(def, copy)) {
        bl_table_def_release(copy);
        return NULL;
    }
    copy->charset = def->charset;
    copy->system_versioned = def->system_versioned;
    copy->unverified = def->unverified;
    copy->partial = def->partial;
    copy->cascades = def->cascades;
    return copy;
}

bl_table_def *bl_table_def_retain(bl_table_def *def)
{
    if (def)
        def->references++;
    return def;
}

static void free_shape(bl_table_def *def)
{
    for (size_t i = 0; i < def->column_count; i++)
        bl_column_def_clear(&def->columns[i]);
    for (size_t i = 0; i < def->key_count; i++)
        bl_key_def_clear(&def->keys[i]);
    free(def->columns);
    free(def->keys);
    free(def->engine);
}

void bl_table_def_borrow_shape(bl_table_def *def, bl_table_def *lender)
{
    free_shape(def);
    def->lender = bl_table_def_retain(lender);
    def->columns = lender->columns;
    def->keys = lender->keys;
    def->engine = lender->engine;
}

void bl_table_def_release(bl_table_def *def)
{
    if (!def || --def->references > 0)
        return;
    if (def->lender)
        bl_table_def_release(def->lender);
    else
        free_shape(def);
    bl_table_def_clear_foreign_keys(def);
    free(def->comment);
    free(def);
}

const bl_key_def *bl_table_def_primary_key(const bl_table_def *def)
{
    for (size_t i = 0; i < def->key_count; i++) {
        if (def->keys[i].name && strcmp(def->keys[i].name, "PRIMARY") == 0)
            return &def->keys[i];
    }
    return NULL;
}

static bool identifies_rows(const bl_table_def *def, const bl_key_def *key)
{
    if (!key->unique || key->has_prefix || key->has_expression || key->column_count == 0)
        return false;
    for (size_t i = 0; i < key->column_count; i++) {
        const bl_column_def *column = &def->columns[key->columns[i]];
        if (column->nullable || column->is_virtual)
            return false;
    }
    return true;
}

const bl_key_def *bl_table_def_row_key(const bl_table_def *def)
{
    const bl_key_def *key = bl_table_def_primary_key(def);
    for (size_t i = 0; !key && i < def->key_count; i++) {
        if (identifies_rows(def, &def->keys[i]))
            key = &def->keys[i];
    }
    return key;
}

bool bl_table_def_is_sequence(const bl_table_def *def)
{
    return def->key_count == 0 && def->column_count > 0 &&
           strcmp(def->columns[0].name, "next_not_cached_value") == 0;
}

size_t bl_table_def_max_hidden(const bl_table_def *def)
{
    size_t count = 0;
    for (size_t i = 0; i < def->key_count; i++)
        count += def->keys[i].max_hidden;
    return count;
}

bool bl_table_def_cascades_updates(const bl_table_def *def)
{
    for (size_t i = 0; i < def->foreign_key_count; i++) {
        if (def->foreign_keys[i].on_update != BL_PARENT_RESTRICTS)
            return true;
    }
    return false;
}

static bool is_word_byte(char byte)
{
    return isalnum((unsigned char)byte) || byte == '_';
}

const bl_label *bl_column_unsure_label(const bl_column_def *column)
{
    for (size_t i = 0; i < column->label_count; i++) {
        if (column->labels[i].unsure)
            return &column->labels[i];
    }
    return NULL;
}

bool bl_column_may_use(const bl_column_def *column, const char *name)
{
    const char *text = column->expression;
    for (const char *at = text; at && *at && (at = strcasestr(at, name)); at++) {
        if ((at == text || !is_word_byte(at[-1])) && !is_word_byte(at[strlen(name)]))
            return true;
    }
    return false;
}
