/* Applies the statement of a query event to the schema. */
#ifndef BL_SCHEMA_FROM_EVENT_H
#define BL_SCHEMA_FROM_EVENT_H

#include "binlog/event.h"
#include "schema/schema.h"

/* Uses the session settings logged in the event. Replaces the contents of `outcome`. */
BL_MUST_USE bl_status bl_schema_apply_event(bl_schema *schema, const bl_event *event,
                                            bool in_transaction, bl_outcome *outcome,
                                            bl_error *err);

#endif
