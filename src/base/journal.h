/*
 * Changes to the stored state that must take effect together. The state is a set of records, each
 * a text key with bytes, so that SQLite and a compacted Kafka topic hold the same thing.
 */
#ifndef BL_BASE_JOURNAL_H
#define BL_BASE_JOURNAL_H

#include "base/buffer.h"

/* A value too large for memory. It is stored in parts, under KEY/00000000, KEY/00000001 and on. */
typedef struct bl_large_value {
    uint64_t size;
    bl_status (*read)(struct bl_large_value *value, uint64_t offset, uint8_t *out, size_t size,
                      bl_error *err);
    void (*release)(struct bl_large_value *value);
} bl_large_value;

typedef struct bl_journal_entry bl_journal_entry;

/* A zeroed struct is an empty journal. Like a buffer, it remembers running out of memory. */
typedef struct bl_journal {
    bl_journal_entry *first;
    bl_journal_entry *last;
    bool failed;
} bl_journal;

/* Called for each record. In a journal, `value` is NULL for a removal. */
typedef bl_status bl_record_fn(void *user, const char *key, const bl_span *value, bl_error *err);

void bl_journal_clear(bl_journal *journal);
void bl_journal_put(bl_journal *journal, const char *key, bl_span value);
void bl_journal_remove(bl_journal *journal, const char *key);

/* The journal takes ownership of the value, even on failure. */
void bl_journal_put_large(bl_journal *journal, const char *key, bl_large_value *value);
void bl_journal_remove_large(bl_journal *journal, const char *key, uint64_t size);

/* Moves all of `later` to the end of `journal`. */
void bl_journal_take(bl_journal *journal, bl_journal *later);

/* Visits the changes in order. */
BL_MUST_USE bl_status bl_journal_each(const bl_journal *journal, bl_record_fn *visit, void *user,
                                      bl_error *err);

#endif
