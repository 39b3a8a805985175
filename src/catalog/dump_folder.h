/* Reads the definitions in a dump folder of MySQL Shell or mydumper, as one mysqldump script. */
#ifndef BL_CATALOG_DUMP_FOLDER_H
#define BL_CATALOG_DUMP_FOLDER_H

#include "base/buffer.h"

/* Files of data are not opened. BL_USAGE if the script would be over `limit` bytes. */
BL_MUST_USE bl_status bl_dump_folder_read(const char *folder, size_t limit, bl_buffer *script,
                                          bl_error *err);

#endif
