/* Servers print "?" for some characters of ENUM and SET labels, which a value still has. */
#ifndef BL_CAPTURE_LABELS_H
#define BL_CAPTURE_LABELS_H

#include "schema/definition.h"
#include "source/server.h"

/* For a definition that was just read and is not shared yet. What cannot be asked stays unsure. */
BL_MUST_USE bl_status bl_confirm_labels(bl_server *server, bl_table_def *def, bl_error *err);

#endif
