/* The `source` block and the headers that say where a record comes from. */
#include "debezium/records.h"

/* The Debezium release that the records match. */
#define DEBEZIUM_VERSION "3.7.1.Final"

/* clang-format off */
static const char source_fields[] =
    BL_STRUCT_START
    BL_FIELD("string", "false", "version") ","
    BL_FIELD("string", "false", "connector") ","
    BL_FIELD("string", "false", "name") ","
    BL_FIELD("int64", "false", "ts_ms") ","
    BL_SCHEMA_OF("string", "true") ",\"name\":\"io.debezium.data.Enum\",\"version\":1,"
        "\"parameters\":{\"allowed\":"
        "\"true,first,first_in_data_collection,last_in_data_collection,last,false,incremental\"},"
        "\"default\":\"false\",\"field\":\"snapshot\"},"
    BL_FIELD("string", "false", "db") ","
    BL_FIELD("string", "true", "sequence") ","
    BL_FIELD("int64", "true", "ts_us") ","
    BL_FIELD("int64", "true", "ts_ns") ","
    BL_FIELD("string", "true", "table") ","
    BL_FIELD("int64", "false", "server_id") ","
    BL_FIELD("string", "true", "gtid") ","
    BL_FIELD("string", "false", "file") ","
    BL_FIELD("int64", "false", "pos") ","
    BL_FIELD("int32", "false", "row") ","
    BL_FIELD("int64", "true", "thread") ","
    BL_FIELD("string", "true", "query");
/* clang-format on */

void bl_dbz_write_source_schema(bl_buffer *out, const bl_dbz *self)
{
    bl_buffer_printf(
        out,
        "%s" BL_STRUCT_END("false", "io.debezium.connector.%s.Source") ",\"field\":\"source\"}",
        source_fields, self->connector);
}

static bool is_of_snapshot(const bl_change *change)
{
    return change->op == BL_OP_READ || change->snapshot_flags != 0 ||
           bl_change_restarts_table(change);
}

uint64_t bl_dbz_source_time(const bl_change *change)
{
    const bl_transaction *transaction = change->transaction;
    if (is_of_snapshot(change))
        return change->time_ms / 1000 * 1000000;
    if (transaction->gtid[0] == '\0' || change->mariadb)
        return change->previous_timestamp * UINT64_C(1000000);
    uint64_t time_us = transaction->commit_us ? transaction->commit_us
                                              : transaction->timestamp * UINT64_C(1000000);
    return change->outcome ? time_us / 1000 * 1000 : time_us;
}

static void write_number_member(bl_buffer *out, const char *member, uint64_t number)
{
    bl_buffer_text(out, member);
    bl_write_number(out, number);
}

static void write_text_member(bl_buffer *out, const char *member, const char *text)
{
    bl_buffer_text(out, member);
    bl_write_name(out, text);
}

static void write_session(bl_buffer *out, const bl_dbz *self, const bl_change *change)
{
    bl_error ignored;
    if (!is_of_snapshot(change) && !change->mariadb && change->transaction->thread_id != 0)
        write_number_member(out, ",\"thread\":", change->transaction->thread_id);
    else
        bl_buffer_text(out, ",\"thread\":null");
    bl_buffer_text(out, ",\"query\":");
    size_t start = out->size;
    if (self->shows_query && change->query.size > 0) {
        bl_json_string(out, change->query);
        out->failed |= bl_utf8_repair(out, start, &ignored) != BL_OK;
    } else {
        bl_buffer_text(out, "null");
    }
}

void bl_dbz_build_source(bl_dbz *self, const bl_change *change, const char *db, const char *table)
{
    bl_dbz_source *source = &self->source;
    bl_buffer *out = &source->text;
    uint64_t time_us = bl_dbz_source_time(change);
    bool logged = !is_of_snapshot(change);
    bl_buffer_reset(out);
    write_text_member(
        out, "\"source\":{\"version\":\"" DEBEZIUM_VERSION "\",\"connector\":", self->connector);
    write_text_member(out, ",\"name\":", self->context->config->topic_prefix);
    write_number_member(out, ",\"ts_ms\":", time_us / 1000);
    bl_buffer_text(out, ",\"snapshot\":");
    source->snapshot_gap = out->size;
    write_text_member(out, ",\"db\":", db);
    write_number_member(out, ",\"sequence\":null,\"ts_us\":", time_us);
    write_number_member(out, ",\"ts_ns\":", time_us * 1000);
    write_text_member(out, ",\"table\":", table);
    write_number_member(out, ",\"server_id\":", logged ? change->server_id : 0);
    write_text_member(out, ",\"gtid\":",
                      logged && change->transaction->gtid[0] ? change->transaction->gtid : NULL);
    write_text_member(out, ",\"file\":", change->file ? change->file : "");
    write_number_member(out, ",\"pos\":", change->offset);
    bl_buffer_text(out, ",\"row\":");
    source->row_gap = out->size;
    write_session(out, self, change);
    bl_buffer_byte(out, '}');
    source->serial = change->serial;
}

static const char *snapshot_field(const bl_dbz *self, const bl_change *change)
{
    unsigned flags = change->snapshot_flags;
    if (!is_of_snapshot(change))
        return self->modes.replaces_nulls || self->modes.lossless ? "\"false\"" : "null";
    if (flags & BL_SNAPSHOT_REREAD)
        return "\"incremental\"";
    if (flags & (BL_SNAPSHOT_LAST | BL_SNAPSHOT_FIRST))
        return flags & BL_SNAPSHOT_LAST ? "\"last\"" : "\"first\"";
    if (flags & BL_SNAPSHOT_LAST_IN_TABLE)
        return "\"last_in_data_collection\"";
    return flags & BL_SNAPSHOT_FIRST_IN_TABLE ? "\"first_in_data_collection\"" : "\"true\"";
}

void bl_dbz_write_source(bl_buffer *out, const bl_dbz *self, const bl_change *change)
{
    const bl_dbz_source *source = &self->source;
    const uint8_t *text = source->text.data;
    if (source->text.failed) {
        out->failed = true;
        return;
    }
    /* Debezium repeats the previous row's number in a statement's record. */
    bool has_row = !is_of_snapshot(change) && !(change->outcome && self->modes.lossless);
    bl_buffer_append(out, text, source->snapshot_gap);
    bl_buffer_text(out, snapshot_field(self, change));
    bl_buffer_append(out, text + source->snapshot_gap, source->row_gap - source->snapshot_gap);
    bl_write_number(out, has_row ? self->last_row : 0);
    bl_buffer_append(out, text + source->row_gap, source->text.size - source->row_gap);
}

void bl_dbz_add_context(const bl_dbz *self, bl_message *message)
{
    const char *const headers[][2] = {
        {"__debezium.context.connectorLogicalName", self->context->config->topic_prefix},
        {"__debezium.context.taskId", "0"},
        {"__debezium.context.connectorName", self->connector},
        {"__debezium.context.runId", self->run_id},
    };
    for (size_t i = 0; self->context_headers && i < BL_COUNT(headers); i++)
        message->headers[message->header_count++] =
            (bl_message_header){bl_span_text(headers[i][0]), bl_span_text(headers[i][1])};
}

void bl_dbz_wrap(bl_buffer *out, bool with_schema, const char *schema)
{
    if (!with_schema)
        return;
    bl_buffer_text(out, "{\"schema\":");
    bl_buffer_text(out, schema);
    bl_buffer_text(out, ",\"payload\":");
}
