/* What the state remembers of the output file, under the key "sink". */
#ifndef BL_SINK_FILE_MARK_H
#define BL_SINK_FILE_MARK_H

#include <limits.h>

#include "state/store.h"

typedef enum bl_file_phase {
    BL_FILE_UNKNOWN, /* the state has no mark */
    BL_FILE_OPEN,    /* records of ours may follow the length */
    BL_FILE_CLOSED,  /* none do */
    BL_FILE_FINISHED /* none do, and the file is being renamed */
} bl_file_phase;

typedef struct bl_file_mark {
    bl_file_phase phase;
    uint64_t length;
    uint64_t fingerprint; /* of the content, so that a file stays itself when it is copied */
    uint64_t inode;       /* the only identity of an empty file */
    uint64_t finished;    /* the number of the last rotated file */
    uint64_t since_ms;    /* by the wall clock, when the file got its first record */
    char path[PATH_MAX];
} bl_file_mark;

BL_MUST_USE bl_status bl_file_mark_load(bl_store *store, bl_file_mark *mark, bl_error *err);
void bl_file_mark_save(const bl_file_mark *mark, bl_journal *journal);

/* Checksums of both ends of the file's first `length` bytes. False if it cannot read them. */
bool bl_file_fingerprint(int fd, uint64_t length, uint64_t *fingerprint);

/* Whether the file holds what the mark describes, perhaps with more after it. */
bool bl_file_mark_matches(const bl_file_mark *mark, int fd);

/* Cuts a matching file back to the mark, or refuses if what follows cannot be ours. */
BL_MUST_USE bl_status bl_file_mark_restore(const bl_file_mark *mark, int fd, const char *name,
                                           uint64_t *dropped, bl_error *err);

#endif
