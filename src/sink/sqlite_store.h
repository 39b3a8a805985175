/* The state as a SQLite file. */
#ifndef BL_SINK_SQLITE_STORE_H
#define BL_SINK_SQLITE_STORE_H

#include "base/store.h"

BL_MUST_USE bl_status bl_sqlite_store_open(const char *path, bl_store_access access, bl_store **out,
                                           bl_error *err);

/* A private store that is gone when freed. It spills to disk, so it needs little memory. */
BL_MUST_USE bl_status bl_sqlite_store_open_scratch(bl_store **out, bl_error *err);

#endif
