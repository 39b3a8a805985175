#include "database/names.h"

#include <stdio.h>
#include <stdlib.h>

#include <zlib.h>

#include "schema/history.h"
#include "schema/names.h"

enum {
    HASH_SUFFIX_SIZE = sizeof "_01234567" - 1
};

static bool starts_character(uint8_t byte)
{
    return (byte & 0xc0) != 0x80;
}

/* The bytes of the longest start of the name that is within the limit. */
static size_t size_within(const bl_dialect *dialect, bl_span name, size_t limit)
{
    size_t size = 0;
    for (size_t count = 0; size < name.size; size++) {
        count += !dialect->counts_characters || starts_character(name.data[size]);
        if (count > limit)
            break;
    }
    while (size < name.size && size > 0 && !starts_character(name.data[size]))
        size--;
    return size;
}

/* Clears the buffer. The checksum keeps names apart that differ only at their ends. */
static char *take_name(const bl_dialect *dialect, bl_buffer *name, bool *is_shortened)
{
    bl_span whole = bl_buffer_view(name);
    size_t limit = dialect->max_name_size;
    if (limit > 0 && size_within(dialect, whole, limit) < whole.size) {
        unsigned long checksum = crc32_z(0, whole.data, whole.size);
        name->size = size_within(dialect, whole, limit - HASH_SUFFIX_SIZE);
        bl_buffer_printf(name, "_%08lx", checksum);
        *is_shortened = true;
    }
    char *text = name->failed ? NULL : bl_span_dup(bl_buffer_view(name));
    bl_buffer_clear(name);
    return text;
}

char *bl_target_make_name(const bl_target *target, const char *format, ...)
{
    char *whole = NULL;
    va_list arguments;
    va_start(arguments, format);
    int size = vasprintf(&whole, format, arguments);
    va_end(arguments);
    if (size < 0)
        return NULL;
    bl_buffer name = {0};
    bool is_shortened = false;
    bl_buffer_text(&name, whole);
    free(whole);
    return take_name(target->dialect, &name, &is_shortened);
}

char *bl_target_name_column(const bl_target *target, const char *source)
{
    bool is_reserved = false;
    for (const char *const *name = target->dialect->reserved_columns; name && *name; name++)
        is_reserved |= strcmp(*name, source) == 0;
    return bl_target_make_name(target, "%s%s", source, is_reserved ? "_" : "");
}

static void apply_rules(const bl_text_list *rules, const bl_table_name *source, bl_buffer *db,
                        bl_buffer *table)
{
    for (size_t i = 0; i < rules->count; i++) {
        if (bl_rename_apply(rules->items[i], source, db, table))
            return;
    }
    bl_buffer_text(db, source->db);
    bl_buffer_text(table, source->table);
}

bl_status bl_target_name_table(const bl_target *target, const bl_table_name *source,
                               bl_table_name *name, bool *is_shortened, bl_error *err)
{
    bl_buffer db = {0};
    bl_buffer table = {0};
    apply_rules(&target->context->config->renames, source, &db, &table);
    if (!target->dialect->has_schemas && db.size > 0) {
        bl_buffer_printf(&db, ".%s", bl_buffer_terminated(&table));
        db.failed |= table.failed;
        bl_buffer_clear(&table);
        table = db;
        db = (bl_buffer){0};
    }
    *is_shortened = false;
    name->db = take_name(target->dialect, &db, is_shortened);
    name->table = take_name(target->dialect, &table, is_shortened);
    return name->db && name->table ? BL_OK : bl_fail_memory(err);
}

bl_span bl_target_name_key(const bl_target *target, const bl_table_name *name, bl_buffer *key)
{
    bl_name_key(key, name->db, name->table);
    bl_buffer_terminated(key);
    if (target->folds_names && !key->failed) {
        bl_name_fold((char *)key->data);
        bl_name_fold((char *)key->data + strlen(name->db) + 1);
    }
    return bl_buffer_view(key);
}
