/* The debezium format's entry points, which dispatch on the kind of change. */
#include <sodium.h>
#include <stdio.h>
#include <stdlib.h>

#include "debezium/debezium_format.h"
#include "debezium/properties.h"
#include "debezium/records.h"

/* A UUID of version 4. */
static void make_run_id(char out[BL_RUN_ID_SIZE])
{
    uint16_t parts[8];
    randombytes_buf(parts, sizeof parts);
    (void)snprintf(out, BL_RUN_ID_SIZE, "%04x%04x-%04x-4%03x-%04x-%04x%04x%04x", parts[0], parts[1],
                   parts[2], parts[3] & 0xfffU, (parts[4] & 0x3fffU) | 0x8000U, parts[5], parts[6],
                   parts[7]);
}

static void close_debezium(void *state)
{
    bl_dbz *self = state;
    bl_table_cache_clear(&self->tables);
    bl_dbz_output_clear(&self->output);
    bl_buffer_clear(&self->source.encoded.bytes);
    bl_kc_scope_clear(&self->source.scope);
    bl_dbz_transaction_clear(&self->transaction);
    bl_map_clear(&self->warned, NULL);
    bl_kc_scope_clear(&self->scratch);
    bl_kc_scope_clear(&self->scope);
    free(self);
}

void bl_debezium_check(const bl_config *config, bl_buffer *refusals)
{
    bl_dbz *self = calloc(1, sizeof *self);
    if (self)
        bl_dbz_read_options(self, config, NULL, false, refusals);
    refusals->failed |= !self || self->scope.failed;
    if (self)
        close_debezium(self);
}

static bl_status open_with(const bl_context *context, bl_batch_kind kind, bool wants_avro,
                           void **out, bl_error *err)
{
    bl_dbz *self = calloc(1, sizeof *self);
    if (!self)
        return bl_fail_memory(err);
    self->tables.free_value = bl_dbz_table_free;
    make_run_id(self->run_id);
    bl_buffer refusals = {0};
    bl_dbz_read_options(self, context->config, context, wants_avro, &refusals);
    refusals.failed |= self->scope.failed;
    bl_status status = bl_connector_refuse(&refusals, err);
    bl_buffer_clear(&refusals);
    if (status == BL_OK)
        status = bl_dbz_output_open(&self->output, context, kind, err);
    if (status == BL_OK)
        *out = self;
    else
        close_debezium(self);
    return status;
}

static bl_status open_debezium(const bl_context *context, bl_batch_kind kind, void **out,
                               bl_error *err)
{
    return open_with(context, kind, false, out, err);
}

static bl_status open_avro(const bl_context *context, bl_batch_kind kind, void **out, bl_error *err)
{
    return open_with(context, kind, true, out, err);
}

static void warn_of_truncate(const bl_dbz *self, const bl_change *change)
{
    bl_log(self->context, BL_LOG_WARNING,
           "%s.%s %s at " BL_POSITION_FORMAT ", and as with Debezium no record says so. "
           "--debezium-option skipped.operations=none sends one",
           change->db, change->table_name, bl_change_truncate_cause(change), change->file,
           change->offset);
}

static bl_status write_records(bl_dbz *self, const bl_change *change, bl_batch *batch,
                               bl_error *err)
{
    if (change->op == BL_OP_BEGIN)
        return bl_dbz_begin(self, change, batch, err);
    if (change->op == BL_OP_COMMIT)
        return bl_dbz_end(self, change, batch, err);
    if (change->op == BL_OP_DDL)
        return bl_dbz_write_ddl(self, change, batch, err);
    if (!(self->skipped & 1U << change->op))
        return bl_dbz_write_rows(self, change, batch, err);
    if (change->op == BL_OP_TRUNCATE)
        warn_of_truncate(self, change);
    return BL_OK;
}

static bl_status write_debezium(void *state, const bl_change *change, uint64_t now_ns,
                                bl_batch *batch, bl_error *err)
{
    bl_dbz *self = state;
    self->mariadb = change->mariadb;
    self->now_ns = now_ns;
    bl_kc_scope_reset(&self->scratch);
    bl_status status = write_records(self, change, batch, err);
    if (bl_is_error(status))
        bl_error_prepend(err, "the change at " BL_POSITION_FORMAT, change->file ? change->file : "",
                         change->offset);
    return status;
}

static bl_status send_heartbeat(void *state, uint64_t now_ns, bl_batch *batch, bl_error *err)
{
    static const bl_kc_field key_fields[] = {BL_KC_REQUIRED(STRING, "serverName")};
    static const bl_kc_field value_fields[] = {BL_KC_REQUIRED(INT64, "ts_ms")};
    static const bl_kc_schema key_schema = {BL_KC_STRUCT_OF(key_fields), .version = 1,
                                            .name = "io.debezium.connector.common.ServerNameKey"};
    static const bl_kc_schema value_schema = {BL_KC_STRUCT_OF(value_fields), .version = 1,
                                              .name = "io.debezium.connector.common.Heartbeat"};
    bl_dbz *self = state;
    if (self->heartbeat_ns == 0 || now_ns - self->last_heartbeat_ns < self->heartbeat_ns)
        return BL_OK;
    self->last_heartbeat_ns = now_ns;
    bl_kc_scope_reset(&self->scratch);
    bl_kc_value name = bl_kc_text(self->naming.prefix);
    bl_kc_value time = bl_kc_integer((int64_t)(now_ns / 1000000));
    bl_kc_record record = bl_dbz_record_for(self, self->naming.heartbeat_topic, now_ns / 1000000);
    record.key = (bl_kc_data){&key_schema, bl_kc_struct(&name)};
    record.value = (bl_kc_data){&value_schema, bl_kc_struct(&time)};
    return bl_dbz_output_send(&self->output, &record, NULL, BL_STALE_KEYS_NONE, batch, err);
}

static bl_status probe(void *state, bl_error *err)
{
    const bl_dbz_output *output = &((bl_dbz *)state)->output;
    const bl_registry *registry =
        output->value.encoding == BL_DBZ_AS_AVRO ? &output->value.registry : &output->key.registry;
    if (!registry->service.http)
        return BL_OK;
    return bl_http_probe(&registry->service, (bl_http_request){.url = "/subjects"}, err);
}

static void save(void *state, bl_journal *journal)
{
    bl_dbz *self = state;
    if (self->context->config->transactions)
        bl_dbz_transaction_save(&self->transaction, journal);
}

static bl_status restore(void *state, bl_span saved, bl_error *err)
{
    bl_dbz *self = state;
    return bl_dbz_transaction_restore(&self->transaction, saved, err);
}

/* Schemas show column defaults, which table maps lack, so full definitions are needed. */
static bl_needs needs(const bl_config *config)
{
    return (bl_needs){.definitions = true,
                      .query = true,
                      .empty_transactions = true,
                      .snapshot_ddl = true,
                      .json_style = config->lossless ? BL_JSON_AS_SERVER : BL_JSON_AS_JAVA};
}

/* Records are numbered within a transaction, and a registry numbers schemas as they come. */
static bool is_parallel(const void *state)
{
    const bl_dbz *self = state;
    return !self->context->config->transactions && self->output.key.encoding != BL_DBZ_AS_AVRO &&
           self->output.value.encoding != BL_DBZ_AS_AVRO;
}

static void match(void *state, const void *original)
{
    memcpy(((bl_dbz *)state)->run_id, ((const bl_dbz *)original)->run_id, BL_RUN_ID_SIZE);
}

static void note_row(void *state, const bl_change *change)
{
    bl_dbz *self = state;
    if (!(self->skipped & 1U << change->op))
        bl_dbz_note_row(self, change);
}

#define COMMON_FUNCTIONS                                                                          \
    .needs = needs, .close = close_debezium, .write = write_debezium, .tick = send_heartbeat,     \
    .probe = probe, .save = save, .restore = restore, .is_parallel = is_parallel, .match = match, \
    .note_row = note_row, .transforms = true

const bl_format bl_debezium_format = {.open = open_debezium, COMMON_FUNCTIONS};
const bl_format bl_avro_format = {.open = open_avro, COMMON_FUNCTIONS};
