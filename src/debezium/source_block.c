/* The `source` block and the headers that say where a record comes from. */
#include "debezium/records.h"

/* The Debezium release that the records match. */
#define DEBEZIUM_VERSION "3.7.1.Final"

static const bl_kc_value no_snapshot = {.presence = BL_KC_SET,
                                        .bytes = {(const uint8_t *)"false", sizeof "false" - 1}};
static const bl_kc_parameter snapshot_values = {
    "allowed",
    "true,first,first_in_data_collection,last_in_data_collection,last,false,incremental"};
static const bl_kc_schema snapshot_schema = {.type = BL_KC_STRING,
                                             .optional = true,
                                             .name = "io.debezium.data.Enum",
                                             .version = 1,
                                             .parameters = &snapshot_values,
                                             .parameter_count = 1,
                                             .default_value = &no_snapshot};

enum {
    VERSION,
    CONNECTOR,
    NAME,
    TS_MS,
    SNAPSHOT,
    DB,
    SEQUENCE,
    TS_US,
    TS_NS,
    TABLE,
    SERVER_ID,
    GTID,
    FILE_NAME,
    POS,
    ROW,
    THREAD,
    QUERY
};

static const bl_kc_field source_fields[BL_DBZ_SOURCE_FIELDS] = {
    [VERSION] = BL_KC_REQUIRED(STRING, "version"),
    [CONNECTOR] = BL_KC_REQUIRED(STRING, "connector"),
    [NAME] = BL_KC_REQUIRED(STRING, "name"),
    [TS_MS] = BL_KC_REQUIRED(INT64, "ts_ms"),
    [SNAPSHOT] = BL_KC_FIELD("snapshot", &snapshot_schema),
    [DB] = BL_KC_REQUIRED(STRING, "db"),
    [SEQUENCE] = BL_KC_OPTIONAL(STRING, "sequence"),
    [TS_US] = BL_KC_OPTIONAL(INT64, "ts_us"),
    [TS_NS] = BL_KC_OPTIONAL(INT64, "ts_ns"),
    [TABLE] = BL_KC_OPTIONAL(STRING, "table"),
    [SERVER_ID] = BL_KC_REQUIRED(INT64, "server_id"),
    [GTID] = BL_KC_OPTIONAL(STRING, "gtid"),
    [FILE_NAME] = BL_KC_REQUIRED(STRING, "file"),
    [POS] = BL_KC_REQUIRED(INT64, "pos"),
    [ROW] = BL_KC_REQUIRED(INT32, "row"),
    [THREAD] = BL_KC_OPTIONAL(INT64, "thread"),
    [QUERY] = BL_KC_OPTIONAL(STRING, "query"),
};

const bl_kc_schema bl_dbz_source_schemas[2] = {
    {BL_KC_STRUCT_OF(source_fields), .name = "io.debezium.connector.mysql.Source", .version = 1},
    {BL_KC_STRUCT_OF(source_fields), .name = "io.debezium.connector.mariadb.Source", .version = 1},
};

static const char *connector_name(const bl_dbz *self)
{
    return self->mariadb ? "mariadb" : "mysql";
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

/* A copy, as it outlives the change. */
static bl_kc_value keep(bl_kc_scope *scope, bl_span text)
{
    bl_span copy = bl_arena_copy(&scope->arena, text);
    scope->failed |= !copy.data;
    return copy.data ? bl_kc_valid_bytes(scope, copy) : bl_kc_null;
}

void bl_dbz_build_source(bl_dbz *self, const bl_change *change, const char *db, const char *table)
{
    bl_dbz_source *source = &self->source;
    bl_kc_scope *scope = &source->scope;
    bl_kc_value *items = source->items;
    const bl_transaction *transaction = change->transaction;
    uint64_t time_us = bl_dbz_source_time(change);
    bool logged = !is_of_snapshot(change);
    /* Debezium's MariaDB connector shows no thread. */
    uint32_t thread_id = change->mariadb ? 0 : transaction->thread_id;
    if (self->shows_origin)
        thread_id = change->thread_id;
    bool has_gtid = logged && transaction->gtid[0] != '\0';
    bool has_query = self->shows_query && change->query.size > 0;
    bl_kc_scope_reset(scope);
    items[VERSION] = bl_kc_text(DEBEZIUM_VERSION);
    items[CONNECTOR] = bl_kc_text(connector_name(self));
    items[NAME] = bl_kc_text(self->naming.prefix);
    items[TS_MS] = bl_kc_integer((int64_t)(time_us / 1000));
    items[DB] = keep(scope, bl_span_text(db ? db : ""));
    items[TS_US] = bl_kc_integer((int64_t)time_us);
    items[TS_NS] = bl_kc_integer((int64_t)(time_us * 1000));
    items[TABLE] = table ? keep(scope, bl_span_text(table)) : bl_kc_null;
    items[SERVER_ID] = bl_kc_integer(logged ? change->server_id : 0);
    items[GTID] = has_gtid ? keep(scope, bl_span_text(transaction->gtid)) : bl_kc_null;
    items[FILE_NAME] = keep(scope, bl_span_text(change->file ? change->file : ""));
    items[POS] = bl_kc_integer((int64_t)change->offset);
    items[THREAD] = logged && thread_id != 0 ? bl_kc_integer(thread_id) : bl_kc_null;
    items[QUERY] = has_query ? keep(scope, change->query) : bl_kc_null;
    self->scratch.failed |= scope->failed;
    source->serial = scope->failed ? 0 : change->serial;
    source->encoded.varying_field = ROW;
    source->encoded.schema = NULL;
}

static const char *snapshot_field(const bl_dbz *self, const bl_change *change)
{
    unsigned flags = change->snapshot_flags;
    if (!is_of_snapshot(change))
        return self->modes.lossless ? "false" : NULL;
    if (flags & BL_SNAPSHOT_REREAD)
        return "incremental";
    if (flags & (BL_SNAPSHOT_LAST | BL_SNAPSHOT_FIRST))
        return flags & BL_SNAPSHOT_LAST ? "last" : "first";
    if (flags & BL_SNAPSHOT_LAST_IN_TABLE)
        return "last_in_data_collection";
    return flags & BL_SNAPSHOT_FIRST_IN_TABLE ? "first_in_data_collection" : "true";
}

bl_kc_value bl_dbz_source_of(bl_dbz *self, const bl_change *change)
{
    bl_dbz_source *source = &self->source;
    const char *snapshot = snapshot_field(self, change);
    if (snapshot != source->snapshot) {
        source->snapshot = snapshot;
        source->items[SNAPSHOT] = bl_kc_text(snapshot);
        source->encoded.schema = NULL;
    }
    /* Debezium repeats the previous row's number in a statement's record. */
    bool has_row = !is_of_snapshot(change) && !(change->outcome && self->modes.lossless);
    source->items[ROW] = bl_kc_integer(has_row ? (int64_t)self->last_row : 0);
    return (bl_kc_value){
        .presence = BL_KC_SET, .items = source->items, .encoded = &source->encoded};
}

static inline void add_text_header(bl_kc_record *record, const char *name, const char *text)
{
    bl_kc_add_header(record, name,
                     (bl_kc_data){&bl_kc_plain[BL_KC_STRING][true], bl_kc_text(text)});
}

void bl_dbz_add_context(const bl_dbz *self, bl_kc_record *record)
{
    if (!self->context_headers)
        return;
    add_text_header(record, "__debezium.context.connectorLogicalName", self->naming.prefix);
    add_text_header(record, "__debezium.context.taskId", "0");
    add_text_header(record, "__debezium.context.connectorName", connector_name(self));
    add_text_header(record, "__debezium.context.runId", self->run_id);
}
