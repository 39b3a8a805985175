/* The transaction topic, and the counters that rows carry. */
#include <stdlib.h>

#include "base/state_json.h"
#include "debezium/properties.h"
#include "debezium/records.h"

/* clang-format off */
static const char key_schema[] =
    BL_STRUCT_START BL_FIELD("string", "false", "id")
    BL_STRUCT_END("false", "io.debezium.connector.common.TransactionMetadataKey") "}";

static const char value_schema[] =
    BL_STRUCT_START
    BL_FIELD("string", "false", "status") ","
    BL_FIELD("string", "false", "id") ","
    BL_FIELD("int64", "true", "event_count") ","
    "{\"type\":\"array\",\"items\":" BL_STRUCT_START
        BL_FIELD("string", "false", "data_collection") ","
        BL_FIELD("int64", "false", "event_count")
    BL_STRUCT_END("true", "event.collection") "},\"optional\":true,\"field\":\"data_collections\"},"
    BL_FIELD("int64", "false", "ts_ms")
    BL_STRUCT_END("false", "io.debezium.connector.common.TransactionMetadataValue") "}";
/* clang-format on */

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

void bl_dbz_write_order(bl_buffer *out, bl_dbz_transaction *transaction, const bl_dbz_table *table)
{
    bl_dbz_count *count = count_of(transaction, bl_buffer_view(&table->collection));
    if (!count) {
        out->failed = true;
        return;
    }
    bl_buffer_text(out, "{\"id\":");
    bl_buffer_span(out, bl_buffer_view(&transaction->id));
    bl_buffer_text(out, ",\"total_order\":");
    bl_write_number(out, ++transaction->records);
    bl_buffer_text(out, ",\"data_collection_order\":");
    bl_write_number(out, ++count->records);
    bl_buffer_byte(out, '}');
}

void bl_dbz_undo_order(bl_dbz_transaction *transaction, const bl_dbz_table *table, uint64_t records)
{
    bl_dbz_count *count =
        records > 0 ? count_of(transaction, bl_buffer_view(&table->collection)) : NULL;
    if (!count)
        return;
    transaction->records -= records;
    count->records -= records;
}

/* Debezium lists the tables in the order of a Java HashMap's buckets. */
static void write_counts(bl_buffer *out, const bl_dbz_transaction *transaction)
{
    size_t buckets = 16;
    while (transaction->count > buckets / 4 * 3)
        buckets *= 2;
    const char *separator = "";
    bl_buffer_text(out, ",\"event_count\":");
    bl_write_number(out, transaction->records);
    bl_buffer_text(out, ",\"data_collections\":[");
    for (size_t bucket = 0; bucket < buckets; bucket++) {
        for (size_t i = 0; i < transaction->count; i++) {
            const bl_dbz_count *count = &transaction->counts[i];
            if (count->hash % buckets != bucket || count->records == 0)
                continue;
            bl_buffer_text(out, separator);
            bl_buffer_text(out, "{\"data_collection\":");
            bl_write_name(out, count->collection);
            bl_buffer_text(out, ",\"event_count\":");
            bl_write_number(out, count->records);
            bl_buffer_byte(out, '}');
            separator = ",";
        }
    }
    bl_buffer_byte(out, ']');
}

static void send(bl_dbz *self, const bl_change *change, bool ends, bl_batch *batch)
{
    const bl_dbz_transaction *transaction = &self->transaction;
    bl_buffer *out = &self->envelope.key;
    bl_buffer_reset(out);
    bl_dbz_wrap(out, self->key_schemas, key_schema);
    bl_buffer_text(out, "{\"id\":");
    bl_buffer_span(out, bl_buffer_view(&transaction->id));
    bl_buffer_text(out, self->key_schemas ? "}}" : "}");

    out = bl_envelope_open(&self->envelope, batch);
    bl_dbz_wrap(out, self->value_schemas, value_schema);
    bl_buffer_text(out, ends ? "{\"status\":\"END\",\"id\":" : "{\"status\":\"BEGIN\",\"id\":");
    bl_buffer_span(out, bl_buffer_view(&transaction->id));
    if (ends)
        write_counts(out, transaction);
    else
        bl_buffer_text(out, ",\"event_count\":null,\"data_collections\":null");
    bl_buffer_text(out, ",\"ts_ms\":");
    bl_write_number(out, bl_dbz_source_time(change) / 1000);
    bl_buffer_text(out, self->value_schemas ? "}}" : "}");

    bl_span name = bl_connector_value(self->context->config, "topic.transaction");
    char topic[BL_MAX_TOPIC_SIZE + 1];
    bl_set_topic(&self->topic, self->context->config->topic_prefix,
                 bl_span_copy(name, topic, sizeof topic) ? topic : "", NULL);
    out->failed |= self->topic.failed || transaction->id.failed;
    bl_envelope_send(&self->envelope, &(bl_message){.topic = bl_buffer_view(&self->topic)}, change,
                     batch);
}

static void write_id(bl_buffer *out, const bl_change *change, bl_buffer *scratch)
{
    const bl_transaction *transaction = change->transaction;
    bl_buffer_reset(out);
    bl_buffer_reset(scratch);
    if (transaction->gtid[0] == '\0')
        bl_buffer_printf(scratch, "file=%s,pos=%" PRIu64, change->cursor_file,
                         transaction->begin_offset);
    bl_write_name(out, transaction->gtid[0] ? transaction->gtid : bl_buffer_terminated(scratch));
    out->failed |= scratch->failed;
}

void bl_dbz_begin(bl_dbz *self, const bl_change *change, bl_batch *batch)
{
    bl_dbz_transaction *transaction = &self->transaction;
    write_id(&self->header, change, &self->topic);
    /* After an import, Debezium may already have sent this BEGIN record. */
    if (bl_span_equal(bl_buffer_view(&self->header), bl_buffer_view(&transaction->id)))
        return;
    forget(transaction);
    write_id(&transaction->id, change, &self->topic);
    bl_change opening = *change;
    opening.previous_timestamp = change->transaction->timestamp;
    send(self, &opening, false, batch);
}

void bl_dbz_end(bl_dbz *self, const bl_change *change, bl_batch *batch)
{
    bl_dbz_begin(self, change, batch);
    send(self, change, true, batch);
    forget(&self->transaction);
}

void bl_dbz_transaction_save(bl_dbz_transaction *transaction, bl_journal *journal)
{
    json_t *counts = json_object();
    for (size_t i = 0; counts && i < transaction->count; i++) {
        const bl_dbz_count *count = &transaction->counts[i];
        journal->failed |= json_object_set_new(counts, count->collection,
                                               json_integer((json_int_t)count->records)) != 0;
    }
    json_t *id = json_loads(bl_buffer_terminated(&transaction->id), JSON_DECODE_ANY, NULL);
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
        bl_write_name(&transaction->id, id);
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
