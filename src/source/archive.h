/* --archive: copies of the files that the server has purged. */
#ifndef BL_SOURCE_ARCHIVE_H
#define BL_SOURCE_ARCHIVE_H

#include "source/file_list.h"
#include "source/server.h"

/* Lists the archive's files that come before the server's oldest, whose name goes to `oldest`. */
BL_MUST_USE bl_status bl_archive_list(bl_server *server, bl_file_list *list, bl_position *oldest,
                                      bl_error *err);

/*
 * Like bl_server_log_files, with the archive's files first. A compressed one has BL_UNKNOWN_SIZE.
 */
BL_MUST_USE bl_status bl_available_log_files(bl_server *server, bl_log_files *files, bl_error *err);

/*
 * The start of the archived file with the first transaction that is not in `seen`. BL_END if the
 * server still has that transaction, or if the archive does not reach back to it.
 */
BL_MUST_USE bl_status bl_archive_find_unseen(bl_server *server, const bl_gtid_set *seen,
                                             bl_position *start, bl_error *err);

#endif
