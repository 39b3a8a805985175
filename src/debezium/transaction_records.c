/* The transaction topic, and the counters that rows carry. */
#include <stdlib.h>

#include "base/state_json.h"
#include "debezium/records.h"

#define COMMON(name) "io.debezium.connector.common." name

static const bl_kc_field order_fields[] = {
    BL_KC_REQUIRED(STRING, "id"),
    BL_KC_REQUIRED(INT64, "total_order"),
    BL_KC_REQUIRED(INT64, "data_collection_order"),
};
const bl_kc_schema bl_dbz_order_schema = {BL_KC_STRUCT_OF(order_fields), .optional = true,
                                          .name = "event.block", .version = 1};

static const bl_kc_field key_fields[] = {BL_KC_REQUIRED(STRING, "id")};
static const bl_kc_schema key_schema = {BL_KC_STRUCT_OF(key_fields),
                                        .name = COMMON("TransactionMetadataKey"), .version = 1};

static const bl_kc_field count_fields[] = {BL_KC_REQUIRED(STRING, "data_collection"),
                                           BL_KC_REQUIRED(INT64, "event_count")};
static const bl_kc_schema count_schema = {BL_KC_STRUCT_OF(count_fields), .optional = true,
                                          .name = "event.collection", .version = 1};
static const bl_kc_schema counts_schema = {
    .type = BL_KC_ARRAY, .optional = true, .items = &count_schema};

static const bl_kc_field value_fields[] = {
    BL_KC_REQUIRED(STRING, "status"),     BL_KC_REQUIRED(STRING, "id"),
    BL_KC_OPTIONAL(INT64, "event_count"), BL_KC_FIELD("data_collections", &counts_schema),
    BL_KC_REQUIRED(INT64, "ts_ms"),
};
static const bl_kc_schema value_schema = {BL_KC_STRUCT_OF(value_fields),
                                          .name = COMMON("TransactionMetadataValue"), .version = 1};

static void forget(bl_dbz_transaction *transaction)
{
    for (size_t i = 0; i < transaction->count; i++)
        free(transaction->counts[i].collection);
    transaction->count = transaction->records = 0;
    bl_buffer_reset(&transaction->id);
}

void bl_dbz_transaction_clear(bl_dbz_transaction *transaction)
{
    forget(transaction);
    free(transaction->counts);
    bl_buffer_clear(&transaction->id);
}

static uint32_t java_hash(bl_span ascii)
{
    uint32_t hash = 0;
    for (size_t i = 0; i < ascii.size; i++)
        hash = hash * 31 + ascii.data[i];
    return hash ^ hash >> 16;
}

static bl_dbz_count *count_of(bl_dbz_transaction *transaction, bl_span collection)
{
    for (size_t i = transaction->count; i-- > 0;) {
        if (bl_span_is(collection, transaction->counts[i].collection))
            return &transaction->counts[i];
    }
    bl_dbz_count *counts = realloc(transaction->counts, (transaction->count + 1) * sizeof *counts);
    if (!counts)
        return NULL;
    transaction->counts = counts;
    counts[transaction->count] = (bl_dbz_count){bl_span_dup(collection), java_hash(collection), 0};
    return counts[transaction->count].collection ? &counts[transaction->count++] : NULL;
}

bl_kc_value bl_dbz_next_order(bl_dbz *self, const bl_dbz_table *table)
{
    bl_dbz_transaction *transaction = &self->transaction;
    bl_dbz_count *count = count_of(transaction, bl_span_text(table->collection));
    self->scratch.failed |= !count;
    if (!count)
        return bl_kc_null;
    const bl_kc_value items[] = {bl_kc_bytes(bl_buffer_view(&transaction->id)),
                                 bl_kc_integer((int64_t)++transaction->records),
                                 bl_kc_integer((int64_t)++count->records)};
    return bl_kc_struct_copy(&self->scratch, items, BL_COUNT(items));
}

void bl_dbz_undo_order(bl_dbz_transaction *transaction, const bl_dbz_table *table, uint64_t records)
{
    bl_dbz_count *count =
        records > 0 ? count_of(transaction, bl_span_text(table->collection)) : NULL;
    if (!count)
        return;
    transaction->records -= records;
    count->records -= records;
}

/* Debezium lists the tables in the order of a Java HashMap's buckets. */
static bl_kc_value list_counts(const bl_dbz_transaction *transaction, bl_kc_scope *scratch)
{
    size_t buckets = 16;
    while (transaction->count > buckets / 4 * 3)
        buckets *= 2;
    bl_kc_value *list = bl_kc_take(scratch, transaction->count * sizeof *list);
    size_t size = 0;
    for (size_t bucket = 0; list && bucket < buckets; bucket++) {
        for (size_t i = 0; i < transaction->count; i++) {
            const bl_dbz_count *count = &transaction->counts[i];
            if (count->hash % buckets != bucket || count->records == 0)
                continue;
            const bl_kc_value items[] = {bl_kc_valid_text(scratch, count->collection),
                                         bl_kc_integer((int64_t)count->records)};
            list[size++] = bl_kc_struct_copy(scratch, items, BL_COUNT(items));
        }
    }
    return bl_kc_array(list, size);
}

static bl_status send(bl_dbz *self, const bl_change *change, bool ends, bl_batch *batch,
                      bl_error *err)
{
    const bl_dbz_transaction *transaction = &self->transaction;
    bl_kc_value id = bl_kc_bytes(bl_buffer_view(&transaction->id));
    const bl_kc_value items[] = {
        bl_kc_text(ends ? "END" : "BEGIN"),
        id,
        ends ? bl_kc_integer((int64_t)transaction->records) : bl_kc_null,
        ends ? list_counts(transaction, &self->scratch) : bl_kc_null,
        bl_kc_integer((int64_t)(bl_dbz_source_time(change) / 1000)),
    };
    bl_kc_record record = bl_dbz_record_for(self, self->naming.transaction_topic, change->time_ms);
    record.key = (bl_kc_data){&key_schema, bl_kc_struct(&id)};
    record.value = (bl_kc_data){&value_schema, bl_kc_struct(items)};
    self->scratch.failed |= transaction->id.failed;
    return bl_dbz_output_send(&self->output, &record, change, BL_STALE_KEYS_NONE, batch, err);
}

static bl_span id_of(const bl_change *change, bl_kc_scope *scratch)
{
    const bl_transaction *transaction = change->transaction;
    const char *id = transaction->gtid;
    if (id[0] == '\0')
        id = bl_kc_printf(scratch, "file=%s,pos=%" PRIu64, change->cursor_file,
                          transaction->begin_offset);
    return bl_kc_valid_text(scratch, id).bytes;
}

/* After an import, Debezium may already have sent the BEGIN record. */
static bool has_begun(bl_dbz *self, const bl_change *change)
{
    bl_span open = bl_buffer_view(&self->transaction.id);
    return open.size > 0 && bl_span_equal(id_of(change, &self->scratch), open);
}

bl_status bl_dbz_begin(bl_dbz *self, const bl_change *change, bl_batch *batch, bl_error *err)
{
    if (has_begun(self, change))
        return BL_OK;
    forget(&self->transaction);
    bl_buffer_span(&self->transaction.id, id_of(change, &self->scratch));
    bl_change opening = *change;
    opening.previous_timestamp = change->transaction->timestamp;
    bl_status status = send(self, &opening, false, batch, err);
    if (status != BL_OK)
        forget(&self->transaction);
    return status;
}

/* After a failure the batch loses all of the change's records, also a BEGIN. */
bl_status bl_dbz_end(bl_dbz *self, const bl_change *change, bl_batch *batch, bl_error *err)
{
    bool had_begun = has_begun(self, change);
    bl_status status = bl_dbz_begin(self, change, batch, err);
    if (status == BL_OK)
        status = send(self, change, true, batch, err);
    if (status == BL_OK || !had_begun)
        forget(&self->transaction);
    return status;
}

void bl_dbz_transaction_save(bl_dbz_transaction *transaction, bl_journal *journal)
{
    json_t *counts = json_object();
    for (size_t i = 0; counts && i < transaction->count; i++) {
        const bl_dbz_count *count = &transaction->counts[i];
        journal->failed |= json_object_set_new(counts, count->collection,
                                               json_integer((json_int_t)count->records)) != 0;
    }
    json_t *id =
        transaction->id.size > 0 ? json_string(bl_buffer_terminated(&transaction->id)) : NULL;
    bl_journal_put_json(journal, BL_FORMAT_STATE_KEY,
                        json_pack("{so? so}", "transaction", id, "counts", counts));
}

bl_status bl_dbz_transaction_restore(bl_dbz_transaction *transaction, bl_span saved, bl_error *err)
{
    json_t *record = bl_json_load(saved);
    json_t *counts = json_object_get(record, "counts");
    const char *id = json_string_value(json_object_get(record, "transaction"));
    bl_status status = json_is_object(counts) ? BL_OK : bl_fail_record(BL_FORMAT_STATE_KEY, err);
    if (id)
        bl_buffer_text(&transaction->id, id);
    const char *collection = NULL;
    json_t *number = NULL;
    json_object_foreach(counts, collection, number)
    {
        bl_dbz_count *count = count_of(transaction, bl_span_text(collection));
        if (count)
            transaction->records += count->records = (uint64_t)json_integer_value(number);
        else
            status = bl_fail_memory(err);
    }
    json_decref(record);
    return status;
}
