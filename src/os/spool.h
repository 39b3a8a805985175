/* A byte buffer that spills to an unlinked temporary file once it outgrows BL_SPOOL_MEMORY. */
#ifndef BL_OS_SPOOL_H
#define BL_OS_SPOOL_H

#include <stdatomic.h>

#include "base/journal.h"

enum {
    BL_SPOOL_MEMORY = 4 << 20
};

typedef struct bl_spool {
    bl_large_value value; /* its size is the spool's */
    atomic_uint references;
    int fd;
    uint64_t on_disk; /* this many bytes are in the file, the rest in `tail` */
    bl_buffer tail;
    size_t memory;         /* the most that `tail` holds; it may be lowered */
    struct bl_spool *host; /* the spool that owns `fd`, if another does */
    uint64_t start;        /* where its bytes start in the file */
} bl_spool;

bl_spool *bl_spool_new(void);
void bl_spool_release(bl_spool *spool);

/* A new reference for a journal, which another thread may read. Do not change the spool after. */
bl_large_value *bl_spool_share(bl_spool *spool);

static inline uint64_t bl_spool_size(const bl_spool *spool)
{
    return spool->value.size;
}

BL_MUST_USE bl_status bl_spool_append(bl_spool *spool, bl_span head, bl_span rest, bl_error *err);
void bl_spool_truncate(bl_spool *spool, uint64_t size);
BL_MUST_USE bl_status bl_spool_set_byte(bl_spool *spool, uint64_t offset, uint8_t byte,
                                        bl_error *err);

/*
 * Frees the memory of a spool that will not change again. Unless it has a file already, its bytes
 * go into that of `host`, which is used for nothing else, so that many spools need one descriptor.
 */
BL_MUST_USE bl_status bl_spool_move_to_disk(bl_spool *spool, bl_spool *host, bl_error *err);

/* The slow path of bl_spool_view. */
BL_MUST_USE bl_status bl_spool_read(bl_spool *spool, uint64_t offset, size_t size,
                                    bl_buffer *scratch, bl_span *bytes, bl_error *err);

/* The bytes in place, or read into `scratch`. */
BL_MUST_USE static inline bl_status bl_spool_view(bl_spool *spool, uint64_t offset, size_t size,
                                                  bl_buffer *scratch, bl_span *bytes, bl_error *err)
{
    uint64_t total = bl_spool_size(spool);
    bool in_memory = offset >= spool->on_disk && offset < total && size <= total - offset;
    if (!in_memory)
        return bl_spool_read(spool, offset, size, scratch, bytes, err);
    *bytes = bl_span_of(spool->tail.data + (offset - spool->on_disk), size);
    return BL_OK;
}

#endif
