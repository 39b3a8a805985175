/* A file in TMPDIR that has no name, so it is gone once it is closed. */
#ifndef BL_OS_TEMPORARY_FILE_H
#define BL_OS_TEMPORARY_FILE_H

#define BL_TMPDIR_ADVICE \
    "Set TMPDIR to a writable folder with enough space; the default is /var/tmp"

/* The descriptor, or -1 with errno set. */
int bl_temporary_file(void);

#endif
