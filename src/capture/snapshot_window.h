/*
 * The streamed changes to a table that a view may or may not show. Their rows are left out of the
 * chunk, since the stream has delivered them in a state at least as new.
 */
#ifndef BL_CAPTURE_SNAPSHOT_WINDOW_H
#define BL_CAPTURE_SNAPSHOT_WINDOW_H

#include "base/map.h"
#include "capture/change.h"

/* A zeroed struct is an empty window. */
typedef struct bl_window {
    bool touched;
    bool has_xa;     /* or a compressed transaction, which MariaDB never writes */
    bool unusable;   /* some change cannot stand in for its row: it is partial, or has no key */
    bl_table *table; /* of the changes */
    bl_map keys;
    bl_buffer scratch;
} bl_window;

void bl_window_clear(bl_window *window);
void bl_window_note(bl_window *window, const bl_change *change);

/* Whether the changes' keys can be compared with those of the table's rows. */
bool bl_window_fits(const bl_window *window, const bl_table *table);

bool bl_window_holds(bl_window *window, const bl_table *table, const bl_value *row);

#endif
