/* A lock file next to another file. The kernel releases the lock when its process dies. */
#ifndef BL_OS_LOCK_FILE_H
#define BL_OS_LOCK_FILE_H

#include "base/error.h"

/* A zeroed struct holds no lock. */
typedef struct bl_lock_file {
    char *path;
    int fd;
} bl_lock_file;

/* Locks the file named `guarded` plus "-lock". BL_BLOCKED when it is already locked. */
BL_MUST_USE bl_status bl_lock_file_take(bl_lock_file *lock, const char *guarded, bl_error *err);
void bl_lock_file_release(bl_lock_file *lock);

/* The same file, for several processes that only want to show that they are running. */
BL_MUST_USE bl_status bl_lock_file_share(bl_lock_file *lock, const char *guarded, bl_error *err);
bool bl_lock_file_is_held(const char *guarded);

#endif
