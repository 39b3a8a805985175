/*
 * Copies binlog files from a pipe to a temporary file, one at a time. A file's name and the end of
 * a large transaction are found by reading ahead, which a pipe does not allow.
 */
#ifndef BL_SOURCE_PIPE_COPY_H
#define BL_SOURCE_PIPE_COPY_H

#include "source/log_file.h"

/* Opens `copy` on the next file. Closes the pipe once that was the last. */
BL_MUST_USE bl_status bl_pipe_copy_next(bl_log_file *pipe, const char *path, bl_log_file *copy,
                                        bl_error *err);

#endif
