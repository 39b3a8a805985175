/*
 * The keys of the rows that changed between a read view's low and high watermarks. The chunk skips
 * those rows, since the stream has already delivered a version that is at least as new.
 */
#ifndef BL_SNAPSHOT_WINDOW_H
#define BL_SNAPSHOT_WINDOW_H

#include "base/map.h"
#include "change/change.h"

/* A zeroed struct is an empty window. */
typedef struct bl_window {
    bool touched;
    bool has_xa;           /* or a compressed transaction, which MariaDB never writes */
    bool unusable;         /* some change cannot replace its row: partial image, or no key */
    bool may_cascade;      /* a change to any table may have changed this one's rows */
    const bl_table *table; /* of the changes */
    bl_map keys;
    bl_buffer scratch;
} bl_window;

void bl_window_clear(bl_window *window);
void bl_window_add(bl_window *window, const bl_change *change);

/* Whether the changes' keys can be compared with those of the table's rows. */
bool bl_window_is_usable(const bl_window *window, const bl_table *table);

bool bl_window_contains(bl_window *window, const bl_table *table, const bl_value *row);

#endif
