/*
 * SHOW CREATE TABLE prints "?" for some characters in ENUM and SET labels. This gets the exact text
 * by assigning each such label to a value and selecting it.
 */
#ifndef BL_CATALOG_SERVER_LABELS_H
#define BL_CATALOG_SERVER_LABELS_H

#include "schema/definition.h"
#include "source/server.h"

/* Modifies `def`, which must not be shared yet. A label that cannot be queried stays unsure. */
BL_MUST_USE bl_status bl_confirm_labels(bl_server *server, bl_table_def *def, bl_error *err);

#endif
