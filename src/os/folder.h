/* The files in a folder. */
#ifndef BL_OS_FOLDER_H
#define BL_OS_FOLDER_H

#include "base/error.h"
#include "base/text_list.h"

bool bl_is_folder(const char *path);

/* Appends the paths of its regular files, sorted by name. Hidden files are left out. */
BL_MUST_USE bl_status bl_folder_list(const char *folder, bl_text_list *paths, bl_error *err);

#endif
