/* The compressed part of MariaDB's query and rows events. */
#ifndef BL_BINLOG_INFLATE_H
#define BL_BINLOG_INFLATE_H

#include "base/buffer.h"

/* Replaces `part` with its inflated bytes, which are kept in `scratch`. */
BL_MUST_USE bl_status bl_inflate_event_part(bl_span *part, bl_buffer *scratch, bl_error *err);

#endif
