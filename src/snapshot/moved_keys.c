#include "snapshot/moved_keys.h"

#include <stdlib.h>

#include "snapshot/select.h"

/* The list is one state record, which must stay well under Kafka's message limit. */
enum {
    MAX_SIZE = 256 * 1024,
    MANY_SIZE = 16 * 1024
};

void bl_moved_keys_clear(bl_moved_keys *keys)
{
    bl_text_list_clear(&keys->conditions);
    *keys = (bl_moved_keys){0};
}

bool bl_moved_keys_add_condition(bl_moved_keys *keys, const char *condition)
{
    keys->size += strlen(condition);
    return keys->size <= MAX_SIZE && bl_text_list_add(&keys->conditions, condition);
}

bool bl_moved_keys_add(bl_moved_keys *keys, const bl_change *change)
{
    bl_buffer sql = {0};
    bool added = bl_key_condition(change, false, &sql) &&
                 bl_moved_keys_add_condition(keys, bl_buffer_terminated(&sql)) && !sql.failed;
    bl_buffer_clear(&sql);
    return added;
}

/* A condition on some parts of the key is a part of the text of one on all of them. */
bool bl_moved_keys_may_overlap(const bl_moved_keys *keys, const char *condition)
{
    bool found = false;
    for (size_t i = 0; !found && i < keys->conditions.count; i++) {
        const char *listed = keys->conditions.items[i];
        found = strstr(listed, condition) || strstr(condition, listed);
    }
    return found;
}

bool bl_moved_keys_has_old_key(const bl_moved_keys *keys, const bl_change *change)
{
    bl_buffer sql = {0};
    bool is_exact = bl_key_condition(change, true, &sql);
    const char *condition = bl_buffer_terminated(&sql);
    bool found = sql.failed || (is_exact && bl_moved_keys_may_overlap(keys, condition));
    bl_buffer_clear(&sql);
    return found;
}

bool bl_moved_keys_are_many(const bl_moved_keys *keys)
{
    return keys->size >= MANY_SIZE;
}

void bl_moved_keys_write(const bl_moved_keys *keys, bl_buffer *sql)
{
    for (size_t i = 0; i < keys->conditions.count; i++)
        bl_buffer_printf(sql, "%s(%s)", i > 0 ? " OR " : "", keys->conditions.items[i]);
}

void bl_moved_keys_drop_read(bl_moved_keys *keys)
{
    bl_text_list *list = &keys->conditions;
    for (size_t i = 0; i < list->count; i++) {
        if (i >= keys->read_count) {
            list->items[i - keys->read_count] = list->items[i];
            continue;
        }
        keys->size -= strlen(list->items[i]);
        free(list->items[i]);
    }
    list->count -= keys->read_count;
    keys->read_count = 0;
}
