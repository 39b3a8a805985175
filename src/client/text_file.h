/* Small text files, as editors on any system save them. */
#ifndef BL_CLIENT_TEXT_FILE_H
#define BL_CLIENT_TEXT_FILE_H

#include "base/buffer.h"

/*
 * Reads a regular file of up to 1 MiB into an empty buffer. A byte order mark is dropped, UTF-16
 * with one becomes UTF-8, and every line ends in a line feed alone. Errors are BL_USAGE.
 */
BL_MUST_USE bl_status bl_text_file_read(const char *path, bl_buffer *text, bl_error *err);

/* The same for bytes that are in the buffer already. `path` names them in errors. */
BL_MUST_USE bl_status bl_text_decode(const char *path, bl_buffer *text, bl_error *err);

#endif
