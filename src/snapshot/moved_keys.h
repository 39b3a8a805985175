/*
 * Rows to read by key. An update with a partial image can move a row from the unread part of a
 * table into the part already read, and then no record would ever have all its columns. A cascade
 * can do the same with no record at all.
 */
#ifndef BL_SNAPSHOT_MOVED_KEYS_H
#define BL_SNAPSHOT_MOVED_KEYS_H

#include "base/text_list.h"
#include "change/change.h"

/* A zeroed struct is empty. */
typedef struct bl_moved_keys {
    bl_text_list conditions;
    size_t size;       /* of all their text */
    size_t read_count; /* the first ones were read, but the stream may yet show them move again */
} bl_moved_keys;

void bl_moved_keys_clear(bl_moved_keys *keys);

/* These are false if the key cannot be kept. The table must then be read again from its start. */
bool bl_moved_keys_add_condition(bl_moved_keys *keys, const char *condition);
bool bl_moved_keys_add(bl_moved_keys *keys, const bl_change *change);

/* Whether a row that meets the condition, or has the update's old key, may be in the list. */
bool bl_moved_keys_may_overlap(const bl_moved_keys *keys, const char *condition);
bool bl_moved_keys_has_old_key(const bl_moved_keys *keys, const bl_change *change);

/* Whether there are enough to read them before the table's end. */
bool bl_moved_keys_are_many(const bl_moved_keys *keys);

/* Appends a condition that selects them all. */
void bl_moved_keys_write(const bl_moved_keys *keys, bl_buffer *sql);

void bl_moved_keys_drop_read(bl_moved_keys *keys);

#endif
