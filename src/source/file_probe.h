/* Looks at both ends of a binlog file, to learn what it is. */
#ifndef BL_SOURCE_FILE_PROBE_H
#define BL_SOURCE_FILE_PROBE_H

#include "binlog/file_head.h"
#include "source/log_file.h"

#define BL_BINLOG_MAGIC "\376bin"
#define BL_ENCRYPTED_MAGIC "\375bin"

/* Consumes the magic number. The error says what the file is instead. */
BL_MUST_USE bl_status bl_file_take_magic(bl_log_file *file, const char *path, bl_error *err);

bl_status bl_fail_encrypted(const char *path, bl_error *err);

/* Reads on from the magic number, and consumes nothing. It stops without an error at damage. */
BL_MUST_USE bl_status bl_file_peek_head(bl_log_file *file, bl_file_head *head, bl_error *err);

/* For a file that was just opened: bl_file_take_magic, and then bl_file_peek_head. */
BL_MUST_USE bl_status bl_file_read_head(bl_log_file *file, const char *path, bl_file_head *head,
                                        bl_error *err);

/* The name that the file's closing rotate event implies for it, or "". Consumes the file. */
BL_MUST_USE bl_status bl_file_read_own_name(bl_log_file *file, bl_log_format format,
                                            char name[BL_FILE_NAME_SIZE], bl_error *err);

#endif
