/* Bytes that wait in memory while they are few, and in a nameless temporary file after that. */
#ifndef BL_SOURCE_SPOOL_H
#define BL_SOURCE_SPOOL_H

#include <stdatomic.h>

#include "base/journal.h"

enum {
    BL_SPOOL_MEMORY = 4 << 20
};

typedef struct bl_spool {
    bl_large_value value; /* its size is the spool's */
    atomic_uint references;
    int fd;
    uint64_t on_disk; /* the bytes before these are in the file, the rest in `tail` */
    bl_buffer tail;
} bl_spool;

bl_spool *bl_spool_new(void);
void bl_spool_release(bl_spool *spool);

/* A reference for a journal, which may read it from another thread. Change the spool no more. */
bl_large_value *bl_spool_share(bl_spool *spool);

static inline uint64_t bl_spool_size(const bl_spool *spool)
{
    return spool->value.size;
}

BL_MUST_USE bl_status bl_spool_append(bl_spool *spool, bl_span head, bl_span rest, bl_error *err);
void bl_spool_truncate(bl_spool *spool, uint64_t size);
BL_MUST_USE bl_status bl_spool_set_byte(bl_spool *spool, uint64_t offset, uint8_t byte,
                                        bl_error *err);

/* The bytes in place, or read into `scratch`. */
BL_MUST_USE bl_status bl_spool_view(bl_spool *spool, uint64_t offset, size_t size,
                                    bl_buffer *scratch, bl_span *bytes, bl_error *err);

#endif
