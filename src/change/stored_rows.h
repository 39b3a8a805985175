/* The rows of one event as the server stores them, for a consumer that decodes them itself. */
#ifndef BL_CHANGE_STORED_ROWS_H
#define BL_CHANGE_STORED_ROWS_H

#include "change/change.h"

typedef struct bl_stored_rows {
    bl_change change;    /* of the next row, without its values */
    bl_rows_event event; /* its `images` are those of the rows that are left */
    bool is_whole;       /* the images have all columns, as whole values */
} bl_stored_rows;

#endif
