/* Small text files: config, option, password and key files. */
#ifndef BL_OS_TEXT_FILE_H
#define BL_OS_TEXT_FILE_H

#include "base/buffer.h"

/*
 * Reads a regular file of up to 1 MiB into an empty buffer. The text is decoded by bl_decode_file,
 * has no zero byte, and has LF for every CR or CRLF. A bad file is BL_USAGE.
 */
BL_MUST_USE bl_status bl_text_file_read(const char *path, bl_buffer *text, bl_error *err);

/* The same for a file that is in memory already. `name` is for error messages. */
BL_MUST_USE bl_status bl_text_from_bytes(const char *name, bl_span bytes, bl_buffer *text,
                                         bl_error *err);

#endif
