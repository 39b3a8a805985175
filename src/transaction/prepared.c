#include "transaction/prepared.h"

#include <stdio.h>
#include <stdlib.h>

#include "binlog/query.h"

enum {
    KEY_SIZE = sizeof BL_PREPARED_PREFIX + BL_XID_SIZE
};

/* Most commit or roll back before the next checkpoint, and so are never stored. */
typedef struct prepared_entry {
    bl_spool *spool;
    bool stored;
} prepared_entry;

static void free_entry(void *value)
{
    prepared_entry *entry = value;
    if (entry)
        bl_spool_release(entry->spool);
    free(entry);
}

static const char *key_of(const char *xid, char key[KEY_SIZE])
{
    (void)snprintf(key, KEY_SIZE, BL_PREPARED_PREFIX "%s", xid);
    return key;
}

void bl_prepared_clear(bl_prepared *prepared)
{
    bl_map_clear(&prepared->by_xid, free_entry);
    bl_journal_clear(&prepared->removals);
}

static prepared_entry *add_entry(bl_prepared *prepared, bl_span xid, bl_spool *spool)
{
    prepared_entry *entry = spool ? calloc(1, sizeof *entry) : NULL;
    void **slot = entry ? bl_map_slot(&prepared->by_xid, xid) : NULL;
    if (!slot) {
        bl_spool_release(spool);
        free(entry);
        return NULL;
    }
    entry->spool = spool;
    *slot = entry;
    return entry;
}

bl_status bl_prepared_add(bl_prepared *prepared, const char *xid, bl_spool *spool, bl_error *err)
{
    bl_prepared_remove(prepared, xid);
    return add_entry(prepared, bl_span_text(xid), spool) ? BL_OK : bl_fail_memory(err);
}

bl_spool *bl_prepared_find(const bl_prepared *prepared, const char *xid)
{
    const prepared_entry *entry = bl_map_get(&prepared->by_xid, bl_span_text(xid));
    return entry ? entry->spool : NULL;
}

void bl_prepared_remove(bl_prepared *prepared, const char *xid)
{
    char key[KEY_SIZE];
    prepared_entry *entry = bl_map_remove(&prepared->by_xid, bl_span_text(xid));
    if (entry && entry->stored)
        bl_journal_remove_large(&prepared->removals, key_of(xid, key), bl_spool_size(entry->spool));
    free_entry(entry);
}

void bl_prepared_save(bl_prepared *prepared, bl_journal *journal)
{
    char key[KEY_SIZE];
    bl_journal_take(journal, &prepared->removals);
    for (bl_map_entry *item = NULL; (item = bl_map_next(&prepared->by_xid, item));) {
        prepared_entry *entry = item->value;
        if (!entry->stored)
            bl_journal_put_large(journal, key_of(item->key, key), bl_spool_share(entry->spool));
        entry->stored = true;
    }
}

bl_status bl_prepared_restore(bl_prepared *prepared, const char *key, bl_span value, bl_error *err)
{
    bl_span rest = bl_span_text(key + strlen(BL_PREPARED_PREFIX));
    bl_span xid = bl_span_split(&rest, '/');
    prepared_entry *entry = bl_map_get(&prepared->by_xid, xid);
    if (!entry && !(entry = add_entry(prepared, xid, bl_spool_new())))
        return bl_fail_memory(err);
    entry->stored = true;
    return bl_spool_append(entry->spool, value, bl_span_of(NULL, 0), err);
}
