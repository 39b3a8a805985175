/* The files source, for a caller that has listed the files itself. */
#ifndef BL_SOURCE_FILES_H
#define BL_SOURCE_FILES_H

#include "source/file_list.h"
#include "source/source.h"

/* Takes over the list. With `is_followed`, the caller judges how the last file ends. */
BL_MUST_USE bl_status bl_files_open_list(const bl_context *context, bl_file_list *list,
                                         const bl_source_start *start, bool is_followed,
                                         bl_source **out, bl_error *err);

/* How the last file ended, after BL_END. Before the first event, set it to the file before. */
bl_file_end *bl_files_end(bl_source *source);

#endif
