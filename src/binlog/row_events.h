/* The headers of table map and rows events. */
#ifndef BL_BINLOG_ROW_EVENTS_H
#define BL_BINLOG_ROW_EVENTS_H

#include "base/buffer.h"
#include "binlog/event.h"
#include "binlog/rows.h"

BL_MUST_USE bl_status bl_table_map_event_parse(const bl_event *event, uint64_t *table_id,
                                               bl_span *layout, bl_error *err);

bool bl_is_rows_event(uint8_t type);

/* A compressed event's row images stay compressed until bl_rows_event_inflate. */
BL_MUST_USE bl_status bl_rows_event_parse(const bl_event *event, bl_rows_event *rows,
                                          bl_error *err);
BL_MUST_USE bl_status bl_rows_event_inflate(const bl_event *event, bl_rows_event *rows,
                                            bl_buffer *scratch, bl_error *err);

#endif
