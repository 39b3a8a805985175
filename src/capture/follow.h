/* From a statement in the log to what it did. */
#ifndef BL_CAPTURE_FOLLOW_H
#define BL_CAPTURE_FOLLOW_H

#include "binlog/event.h"
#include "schema/schema.h"

/* Applies it under the settings that it was logged with. Replaces what `outcome` held. */
BL_MUST_USE bl_status bl_follow_statement(bl_schema *schema, const bl_event *event,
                                          bool in_transaction, bl_outcome *outcome, bl_error *err);

#endif
