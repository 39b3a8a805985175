/* The event source that streams a binlog dump from a server, and reconnects when it is lost. */
#ifndef BL_SOURCE_DUMP_H
#define BL_SOURCE_DUMP_H

#include "source/source.h"

/* It has no `find_commit`. The server must outlive it. */
BL_MUST_USE bl_status bl_dump_open(bl_server *server, const bl_source_start *start, bl_source **out,
                                   bl_error *err);

/* Where the next event starts. It has no file name while a start by GTIDs is not resolved. */
bl_resume_point bl_dump_position(const bl_source *source);

/* Whether the last error was that the file ends inside an event. */
bool bl_dump_is_at_torn_event(const bl_source *source);

/* Reads the first events of one of the server's files. The caller clears `head`. */
BL_MUST_USE bl_status bl_dump_read_head(bl_server *server, const char *file, bl_file_head *head,
                                        bl_error *err);

#endif
