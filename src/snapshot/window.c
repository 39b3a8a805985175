#include "snapshot/window.h"

#include "value/text.h"

enum {
    MAX_KEYS = 100000
};

void bl_window_clear(bl_window *window)
{
    bl_table_release(window->table);
    bl_map_clear(&window->keys, NULL);
    bl_buffer_clear(&window->scratch);
    *window = (bl_window){0};
}

/* Values have the same text from the binlog and from SELECT, so keys are compared as text. */
static bl_span key_of(bl_window *window, const bl_table *table, const bl_value *row)
{
    bl_buffer *key = &window->scratch;
    bl_buffer_reset(key);
    for (size_t part = 0; part < table->key_count; part++) {
        bl_value_write_text(&row[bl_table_key_slot(table, part)], key);
        bl_buffer_byte(key, 0xff); /* never part of UTF-8 */
    }
    return bl_buffer_view(key);
}

static void add_key(bl_window *window, const bl_table *table, const bl_value *row)
{
    if (!row || window->unusable)
        return;
    void **slot = bl_map_slot(&window->keys, key_of(window, table, row));
    if (slot)
        *slot = window;
    window->unusable = !slot || window->scratch.failed || window->keys.count > MAX_KEYS;
}

void bl_window_add(bl_window *window, const bl_change *change)
{
    const bl_table *table = change->table;
    if (!window->table)
        window->table = bl_table_retain(change->table);
    window->touched = true;
    window->has_xa |= change->shares_offset;
    window->unusable |= table != window->table || table->key_count == 0 ||
                        (change->unmasked_after && !bl_change_has_whole_row(change));
    add_key(window, table, change->unmasked_before);
    add_key(window, table, change->unmasked_after);
}

bool bl_window_is_usable(const bl_window *window, const bl_table *table)
{
    const bl_table *streamed = window->table;
    if (!window->touched)
        return true;
    if (window->unusable || streamed->key_count != table->key_count)
        return false;
    for (size_t part = 0; part < table->key_count; part++) {
        if (strcmp(streamed->columns[streamed->key[part]].def->name,
                   table->columns[table->key[part]].def->name) != 0)
            return false;
    }
    return true;
}

bool bl_window_contains(bl_window *window, const bl_table *table, const bl_value *row)
{
    return window->keys.count > 0 && bl_map_get(&window->keys, key_of(window, table, row));
}
