/* The debezium format, as docs/migrating.md describes it. */
#ifndef BL_DEBEZIUM_DEBEZIUM_FORMAT_H
#define BL_DEBEZIUM_DEBEZIUM_FORMAT_H

#include "format/format.h"

extern const bl_format bl_debezium_format;
extern const bl_format bl_avro_format; /* the same, with Avro in place of JSON */

/* Appends the faults of the transforms and converters, separated by semicolons. */
void bl_debezium_check(const bl_config *config, bl_buffer *refusals);

#endif
