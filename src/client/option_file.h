/* MySQL option files, such as ~/.my.cnf. */
#ifndef BL_CLIENT_OPTION_FILE_H
#define BL_CLIENT_OPTION_FILE_H

#include "client/settings.h"

/* Reads the [client] group of the file, and of the files that it includes. */
BL_MUST_USE bl_status bl_option_file_read(const char *path, bl_settings *settings, bl_error *err);

#endif
