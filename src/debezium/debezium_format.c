/* The debezium format's entry points, which dispatch on the kind of change. */
#include <sodium.h>
#include <stdio.h>
#include <stdlib.h>

#include "debezium/debezium_format.h"
#include "debezium/properties.h"
#include "debezium/records.h"

static bl_dbz_modes read_modes(const bl_config *config)
{
    bl_dbz_modes modes = {
        .decimals = (bl_decimal_mode)bl_connector_choice(config, "decimal.handling.mode"),
        .binaries = (bl_binary_mode)bl_connector_choice(config, "binary.handling.mode"),
        .times = (bl_time_mode)bl_connector_choice(config, "time.precision.mode"),
        .precise_unsigned = bl_connector_choice(config, "bigint.unsigned.handling.mode") != 0,
        .adjusts_years = bl_connector_is_on(config, "enable.time.adjuster"),
        .replaces_nulls = bl_connector_is_on(config, "value.converter.replace.null.with.default"),
        .lossless = config->lossless,
    };
    if (modes.lossless) {
        modes.decimals = modes.decimals == BL_DECIMAL_DOUBLE ? BL_DECIMAL_STRING : modes.decimals;
        modes.precise_unsigned = true;
        modes.replaces_nulls = false;
    }
    return modes;
}

static unsigned read_skipped(const bl_config *config)
{
    static const char *const names[] = {"c", "u", "d", "r", "t"};
    unsigned skipped = 0;
    for (bl_span rest = bl_connector_value(config, "skipped.operations"); rest.size > 0;) {
        bl_span name = bl_span_trim(bl_span_split(&rest, ','));
        for (unsigned op = 0; op < BL_COUNT(names); op++)
            skipped |= (unsigned)bl_span_is_nocase(name, names[op]) << op;
    }
    return skipped;
}

/* A UUID of version 4. */
static void make_run_id(char out[BL_RUN_ID_SIZE])
{
    uint16_t parts[8];
    randombytes_buf(parts, sizeof parts);
    (void)snprintf(out, BL_RUN_ID_SIZE, "%04x%04x-%04x-4%03x-%04x-%04x%04x%04x", parts[0], parts[1],
                   parts[2], parts[3] & 0xfffU, (parts[4] & 0x3fffU) | 0x8000U, parts[5], parts[6],
                   parts[7]);
}

static bl_status open_debezium(const bl_context *context, bl_batch_kind kind, void **out,
                               bl_error *err)
{
    const bl_config *config = context->config;
    bl_dbz *self = malloc(sizeof *self);
    if (!self)
        return bl_fail_memory(err);
    *self = (bl_dbz){
        .context = context,
        .modes = read_modes(config),
        .key_schemas = bl_connector_is_on(config, "key.converter.schemas.enable"),
        .value_schemas = bl_connector_is_on(config, "value.converter.schemas.enable"),
        .tombstones = bl_connector_is_on(config, "tombstones.on.delete"),
        .context_headers = bl_connector_is_on(config, "extended.headers.enabled"),
        .shows_query = bl_connector_is_on(config, "include.query"),
        .skips_unchanged = bl_connector_is_on(config, "skip.messages.without.change"),
        .skipped = read_skipped(config),
        .envelope = {.messages = kind == BL_BATCH_MESSAGES, .keyed_lines = config->with_keys},
        .tables.free_value = bl_dbz_table_free,
    };
    if (bl_span_to_u64(bl_connector_value(config, "heartbeat.interval.ms"), &self->heartbeat_ns))
        self->heartbeat_ns *= 1000000;
    make_run_id(self->run_id);
    *out = self;
    return BL_OK;
}

static void close_debezium(void *state)
{
    bl_dbz *self = state;
    bl_envelope_clear(&self->envelope);
    bl_buffer_clear(&self->topic);
    bl_buffer_clear(&self->header);
    bl_buffer_clear(&self->clock);
    bl_buffer_clear(&self->source.text);
    bl_dbz_transaction_clear(&self->transaction);
    bl_map_clear(&self->warned, NULL);
    bl_table_cache_clear(&self->tables);
    free(self);
}

static void set_clock(bl_dbz *self, uint64_t now_ns)
{
    if (now_ns == self->now_ns && self->clock.size > 0)
        return;
    self->now_ns = now_ns;
    bl_buffer_reset(&self->clock);
    bl_buffer_printf(&self->clock,
                     "\",\"ts_ms\":%" PRIu64 ",\"ts_us\":%" PRIu64 ",\"ts_ns\":%" PRIu64 "}",
                     now_ns / 1000000, now_ns / 1000, now_ns);
}

static void warn_of_truncate(const bl_dbz *self, const bl_change *change)
{
    bl_log(self->context, BL_LOG_WARNING,
           "%s.%s %s at " BL_POSITION_FORMAT ", and as with Debezium no record says so. "
           "--debezium-option skipped.operations=none sends one",
           change->db, change->table_name, bl_change_truncate_cause(change), change->file,
           change->offset);
}

static bl_status write_debezium(void *state, const bl_change *change, uint64_t now_ns,
                                bl_batch *batch, bl_error *err)
{
    bl_dbz *self = state;
    self->connector = change->mariadb ? "mariadb" : "mysql";
    set_clock(self, now_ns);
    batch->bytes.failed |= self->clock.failed;
    if (change->op == BL_OP_BEGIN)
        bl_dbz_begin(self, change, batch);
    else if (change->op == BL_OP_COMMIT)
        bl_dbz_end(self, change, batch);
    else if (change->op == BL_OP_DDL)
        bl_dbz_write_ddl(self, change, batch);
    else if (!(self->skipped & 1U << change->op))
        return bl_dbz_write_rows(self, change, batch, err);
    else if (change->op == BL_OP_TRUNCATE)
        warn_of_truncate(self, change);
    return BL_OK;
}

static bl_status send_heartbeat(void *state, uint64_t now_ns, bl_batch *batch, bl_error *err)
{
    static const char key_schema[] = BL_STRUCT_START BL_FIELD("string", "false", "serverName")
        BL_STRUCT_END("false", "io.debezium.connector.common.ServerNameKey") "}";
    static const char value_schema[] = BL_STRUCT_START BL_FIELD("int64", "false", "ts_ms")
        BL_STRUCT_END("false", "io.debezium.connector.common.Heartbeat") "}";
    bl_dbz *self = state;
    const bl_config *config = self->context->config;
    if (self->heartbeat_ns == 0 || now_ns - self->last_heartbeat_ns < self->heartbeat_ns)
        return BL_OK;
    self->last_heartbeat_ns = now_ns;

    bl_buffer *out = &self->envelope.key;
    bl_buffer_reset(out);
    bl_dbz_wrap(out, self->key_schemas, key_schema);
    bl_buffer_text(out, "{\"serverName\":");
    bl_write_name(out, config->topic_prefix);
    bl_buffer_text(out, self->key_schemas ? "}}" : "}");
    out = bl_envelope_open(&self->envelope, batch);
    bl_dbz_wrap(out, self->value_schemas, value_schema);
    bl_buffer_printf(out, "{\"ts_ms\":%" PRIu64 "}", now_ns / 1000000);
    bl_dbz_unwrap(out, self->value_schemas);

    char prefix[BL_MAX_TOPIC_SIZE + 1];
    bool fits =
        bl_span_copy(bl_connector_value(config, "topic.heartbeat.prefix"), prefix, sizeof prefix);
    bl_set_topic(&self->topic, fits ? prefix : "", config->topic_prefix, NULL);
    bl_envelope_send(&self->envelope, &(bl_message){.topic = bl_buffer_view(&self->topic)}, NULL,
                     batch);
    return bl_buffer_check(&self->topic, err);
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

const bl_format bl_debezium_format = {.open = open_debezium,
                                      .needs = needs,
                                      .close = close_debezium,
                                      .write = write_debezium,
                                      .tick = send_heartbeat,
                                      .save = save,
                                      .restore = restore};
