/* Reads ahead to the end of a transaction that is too large to hold back in memory. */
#ifndef BL_SOURCE_LOOK_AHEAD_H
#define BL_SOURCE_LOOK_AHEAD_H

#include "source/log_file.h"
#include "source/source.h"

/* All return BL_OK if the transaction commits, and BL_END if it does not or is damaged. */

/* `ahead` is at one of its events. */
BL_MUST_USE bl_status bl_find_commit_in_file(bl_log_file *ahead, bl_log_format format,
                                             bl_error *err);

/* The same, but it looks only at the XID event that should end at `end`. */
BL_MUST_USE bl_status bl_find_commit_ending_at(bl_log_file *ahead, bl_log_format format,
                                               uint64_t end, bl_error *err);

/* `ahead` starts at one of its events. */
BL_MUST_USE bl_status bl_find_commit_in_source(bl_source *ahead, bl_error *err);

#endif
