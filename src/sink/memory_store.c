/*
 * The saved form is one zstd frame with a checksum. It holds the format's version in 4 bytes, and
 * then each record's key and value, each after its size in 4 bytes.
 */
#include "sink/memory_store.h"

#include <stdlib.h>
#include <zstd.h>

#include "base/map.h"
#include "base/reader.h"

enum {
    MAX_SIZE = 1 << 30
};

typedef struct memory_store {
    bl_store base;
    bl_map records; /* of bl_buffer */
} memory_store;

static void free_value(void *value)
{
    if (value)
        bl_buffer_clear(value);
    free(value);
}

static void free_store(bl_store *base)
{
    bl_map_clear(&((memory_store *)base)->records, free_value);
    free(base);
}

static bl_status put(memory_store *store, bl_span key, bl_span value, bl_error *err)
{
    bl_buffer *copy = calloc(1, sizeof *copy);
    if (copy)
        bl_buffer_span(copy, value);
    void **slot = copy && !copy->failed ? bl_map_slot(&store->records, key) : NULL;
    free_value(slot ? *slot : copy);
    if (!slot)
        return bl_fail_memory(err);
    *slot = copy;
    return BL_OK;
}

static bl_status apply(void *user, const char *key, const bl_span *value, bl_error *err)
{
    memory_store *store = user;
    if (value)
        return put(store, bl_span_text(key), *value, err);
    free_value(bl_map_remove(&store->records, bl_span_text(key)));
    return BL_OK;
}

static bl_status commit(bl_store *base, const bl_journal *journal, bool durable, bl_error *err)
{
    (void)durable;
    return bl_journal_each(journal, apply, base, err);
}

static int compare_keys(const void *a, const void *b)
{
    return strcmp((*(const bl_map_entry *const *)a)->key, (*(const bl_map_entry *const *)b)->key);
}

static bl_status scan(bl_store *base, const char *prefix, bl_record_fn *visit, void *user,
                      bl_error *err)
{
    const bl_map *records = &((memory_store *)base)->records;
    const bl_map_entry **found =
        (const bl_map_entry **)calloc(records->count + 1, sizeof(bl_map_entry *));
    if (!found)
        return bl_fail_memory(err);
    size_t count = 0;
    for (const bl_map_entry *entry = NULL; (entry = bl_map_next(records, entry));) {
        if (bl_span_starts_with(bl_span_text(entry->key), prefix))
            found[count++] = entry;
    }
    qsort((void *)found, count, sizeof(bl_map_entry *), compare_keys);
    bl_status status = BL_OK;
    for (size_t i = 0; status == BL_OK && i < count; i++) {
        bl_span value = bl_buffer_view(found[i]->value);
        status = visit(user, found[i]->key, &value, err);
    }
    free((void *)found);
    return status;
}

static bl_status fail_damaged(bl_error *err)
{
    return bl_fail(err, BL_CORRUPT,
                   "the checkpoint is damaged, or is not one of binlane's. Store it as bytes, in a "
                   "column that is large enough");
}

static bl_status read_records(memory_store *store, bl_span bytes, bl_error *err)
{
    bl_reader in = bl_reader_over(bytes);
    uint32_t version = bl_reader_u32(&in);
    if (version > BL_STATE_VERSION)
        return bl_fail(err, BL_BLOCKED,
                       "the checkpoint has format %u, which only a later release can read",
                       version);
    bl_status status = BL_OK;
    while (status == BL_OK && bl_reader_left(&in) > 0) {
        bl_span key = bl_reader_bytes(&in, bl_reader_u32(&in));
        bl_span value = bl_reader_bytes(&in, bl_reader_u32(&in));
        status = put(store, key, value, err);
    }
    return bl_reader_overran(&in) ? fail_damaged(err) : status;
}

static bl_status load(memory_store *store, bl_span saved, bl_error *err)
{
    unsigned long long size = ZSTD_getFrameContentSize(saved.data, saved.size);
    if (size > MAX_SIZE)
        return fail_damaged(err);
    bl_buffer plain = {0};
    uint8_t *room = bl_buffer_reserve(&plain, (size_t)size);
    bl_status status = room ? BL_OK : bl_fail_memory(err);
    if (status == BL_OK && ZSTD_decompress(room, (size_t)size, saved.data, saved.size) != size)
        status = fail_damaged(err);
    if (status == BL_OK)
        status = read_records(store, bl_span_of(room, (size_t)size), err);
    bl_buffer_clear(&plain);
    return status;
}

bl_status bl_memory_store_open(bl_span saved, bl_store **out, bl_error *err)
{
    memory_store *store = calloc(1, sizeof *store);
    if (!store)
        return bl_fail_memory(err);
    store->base =
        (bl_store){.scan = scan, .commit = commit, .free = free_store, .only_advances = true};
    bl_status status = saved.size > 0 ? load(store, saved, err) : BL_OK;
    if (status == BL_OK)
        *out = &store->base;
    else
        free_store(&store->base);
    return status;
}

static bl_status write_record(void *user, const char *key, const bl_span *value, bl_error *err)
{
    bl_buffer *out = user;
    bl_buffer_le(out, strlen(key), 4);
    bl_buffer_text(out, key);
    bl_buffer_le(out, value->size, 4);
    bl_buffer_span(out, *value);
    if (out->size > MAX_SIZE)
        return bl_fail(err, BL_BLOCKED, "the checkpoint is over 1 GiB. Use a state file instead");
    return bl_buffer_check(out, err);
}

static bl_status compress(bl_span plain, bl_buffer *out, bl_error *err)
{
    size_t bound = ZSTD_compressBound(plain.size);
    bl_buffer_reset(out);
    uint8_t *room = bl_buffer_reserve(out, bound);
    ZSTD_CCtx *context = room ? ZSTD_createCCtx() : NULL;
    if (!context)
        return bl_fail_memory(err);
    ZSTD_CCtx_setParameter(context, ZSTD_c_checksumFlag, 1);
    size_t size = ZSTD_compress2(context, room, bound, plain.data, plain.size);
    ZSTD_freeCCtx(context);
    out->size = ZSTD_isError(size) ? 0 : size;
    return ZSTD_isError(size) ? bl_fail_memory(err) : BL_OK;
}

bl_status bl_memory_store_save(bl_store *store, bl_buffer *out, bl_error *err)
{
    bl_buffer plain = {0};
    bl_buffer_le(&plain, BL_STATE_VERSION, 4);
    bl_status status = scan(store, "", write_record, &plain, err);
    if (status == BL_OK)
        status = plain.failed ? bl_fail_memory(err) : compress(bl_buffer_view(&plain), out, err);
    bl_buffer_clear(&plain);
    return status;
}
