/* The names of finished files: out.jsonl becomes out.0000000001.jsonl, and so on. */
#ifndef BL_SINK_ROTATION_H
#define BL_SINK_ROTATION_H

#include "base/error.h"

/* `path` is absolute. Takes a number above `*last` and above all that are there, and sets it. */
BL_MUST_USE bl_status bl_rotate_file(const char *path, uint64_t *last, bl_error *err);

/* Makes a change to the names in the folder of `path` survive a power cut. */
BL_MUST_USE bl_status bl_sync_folder(const char *path, bl_error *err);

#endif
