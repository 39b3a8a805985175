#include "base/journal.h"

#include <stdlib.h>

/* Well under Kafka's default message limit. Stored states depend on it. */
enum {
    PART_SIZE = 256 * 1024
};

struct bl_journal_entry {
    bl_journal_entry *next;
    bool removal;
    bl_span value; /* its bytes follow the key */
    bl_large_value *large;
    char key[];
};

void bl_journal_clear(bl_journal *journal)
{
    while (journal->first) {
        bl_journal_entry *entry = journal->first;
        journal->first = entry->next;
        if (entry->large)
            entry->large->release(entry->large);
        free(entry);
    }
    *journal = (bl_journal){0};
}

void bl_journal_take(bl_journal *journal, bl_journal *later)
{
    if (later->first) {
        if (journal->last)
            journal->last->next = later->first;
        else
            journal->first = later->first;
        journal->last = later->last;
    }
    journal->failed |= later->failed;
    *later = (bl_journal){0};
}

static bl_journal_entry *add_entry(bl_journal *journal, const char *key, bl_span value)
{
    size_t key_size = strlen(key) + 1;
    bl_journal_entry *entry = calloc(1, sizeof *entry + key_size + value.size);
    if (!entry) {
        journal->failed = true;
        return NULL;
    }
    memcpy(entry->key, key, key_size);
    if (value.size > 0)
        memcpy(entry->key + key_size, value.data, value.size);
    entry->value = bl_span_of(entry->key + key_size, value.size);
    bl_journal_take(journal, &(bl_journal){.first = entry, .last = entry});
    return entry;
}

void bl_journal_put(bl_journal *journal, const char *key, bl_span value)
{
    add_entry(journal, key, value);
}

void bl_journal_remove(bl_journal *journal, const char *key)
{
    bl_journal_entry *entry = add_entry(journal, key, (bl_span){0});
    if (entry)
        entry->removal = true;
}

void bl_journal_put_large(bl_journal *journal, const char *key, bl_large_value *value)
{
    bl_journal_entry *entry = add_entry(journal, key, (bl_span){0});
    if (entry)
        entry->large = value;
    else
        value->release(value);
}

static const char *part_key(bl_buffer *out, const char *key, uint64_t offset)
{
    bl_buffer_reset(out);
    bl_buffer_printf(out, "%s/%08" PRIu64, key, offset / PART_SIZE);
    return bl_buffer_terminated(out);
}

void bl_journal_remove_large(bl_journal *journal, const char *key, uint64_t size)
{
    bl_buffer name = {0};
    for (uint64_t offset = 0; offset < size; offset += PART_SIZE) {
        bl_journal_remove(journal, part_key(&name, key, offset));
        journal->failed |= name.failed;
    }
    bl_buffer_clear(&name);
}

static bl_status visit_parts(const bl_journal_entry *entry, bl_record_fn *visit, void *user,
                             bl_error *err)
{
    bl_large_value *large = entry->large;
    bl_buffer name = {0};
    uint8_t *bytes = malloc(PART_SIZE);
    bl_status status = bytes ? BL_OK : bl_fail_memory(err);
    for (uint64_t offset = 0; status == BL_OK && offset < large->size; offset += PART_SIZE) {
        uint64_t left = large->size - offset;
        bl_span part = bl_span_of(bytes, left < PART_SIZE ? (size_t)left : PART_SIZE);
        const char *key = part_key(&name, entry->key, offset);
        status = bl_buffer_check(&name, err);
        if (status == BL_OK)
            status = large->read(large, offset, bytes, part.size, err);
        if (status == BL_OK)
            status = visit(user, key, &part, err);
    }
    bl_buffer_clear(&name);
    free(bytes);
    return status;
}

bl_status bl_journal_each(const bl_journal *journal, bl_record_fn *visit, void *user, bl_error *err)
{
    bl_status status = journal->failed ? bl_fail_memory(err) : BL_OK;
    for (bl_journal_entry *entry = journal->first; status == BL_OK && entry; entry = entry->next) {
        if (entry->large)
            status = visit_parts(entry, visit, user, err);
        else
            status = visit(user, entry->key, entry->removal ? NULL : &entry->value, err);
    }
    return status;
}
