/* The debezium format, as docs/migrating.md describes it. */
#ifndef BL_DEBEZIUM_DEBEZIUM_FORMAT_H
#define BL_DEBEZIUM_DEBEZIUM_FORMAT_H

#include "format/format.h"

extern const bl_format bl_debezium_format;

#endif
