#include "source/server_facts.h"

#include <libdeflate.h>
#include <stdio.h>

#include "wire/server_errors.h"

#define GALERA_MARK "/galera-"
#define OWN_GTIDS_MARK "/own-gtids"

#define COMMON_VARIABLES "@@log_bin, @@global.binlog_format, @@lower_case_table_names"

/* A variable that the server's version lacks gives "". */
static const char mysql_facts[] =
    "SELECT " COMMON_VARIABLES ", @@server_uuid, @@global.gtid_mode, "
    "CONCAT('' /*!80001 , @@global.binlog_row_metadata */), "
    "CONCAT('' /*!90600 , @@global.innodb_native_foreign_keys */), ''";
static const char mariadb_facts[] =
    "SELECT " COMMON_VARIABLES ", CONCAT('mariadb-', @@global.server_id), 'ON', "
    "CONCAT('' /*M!100500 , @@global.binlog_row_metadata */), '', "
    "CONCAT('' /*M!100601 , FIND_IN_SET('UTF8_IS_UTF8MB3', @@global.old_mode) */)";

/* Not every build has these, and to select one that is missing is an error. */
static const char optional_variables[] =
    "SHOW GLOBAL VARIABLES WHERE variable_name IN ('binlog_storage_engine', 'datadir', "
    "'gtid_domain_id', 'wsrep_gtid_domain_id', 'wsrep_gtid_mode', 'wsrep_node_name', 'wsrep_on')";

typedef struct galera {
    bool is_on;
    bool gtid_mode;
    uint64_t own_domain;
    uint64_t cluster_domain;
    uint32_t node_hash;
} galera;

static void note_galera_variable(galera *node, bl_span name, bl_span value)
{
    if (bl_span_is(name, "wsrep_on"))
        node->is_on = bl_span_is(value, "ON");
    else if (bl_span_is(name, "wsrep_gtid_mode"))
        node->gtid_mode = bl_span_is(value, "ON");
    else if (bl_span_is(name, "gtid_domain_id"))
        bl_span_to_u64(value, &node->own_domain);
    else if (bl_span_is(name, "wsrep_gtid_domain_id"))
        bl_span_to_u64(value, &node->cluster_domain);
    else if (value.size > 0)
        node->node_hash ^= libdeflate_crc32(0, value.data, value.size);
}

/* In one domain, a node's local transactions would take numbers that the cluster uses too. */
static void add_node_to_identity(const galera *node, char identity[BL_IDENTITY_SIZE])
{
    bool has_own_gtids = !node->gtid_mode || node->own_domain == node->cluster_domain;
    size_t length = strlen(identity);
    (void)snprintf(identity + length, BL_IDENTITY_SIZE - length, GALERA_MARK "%08" PRIx32 "%s",
                   node->node_hash, has_own_gtids ? OWN_GTIDS_MARK : "");
}

static bl_status query_optional_facts(bl_connection *connection, bl_server_facts *facts,
                                      bl_error *err)
{
    galera node = {0};
    bl_result_row row;
    bl_status status = bl_connection_query(connection, optional_variables, err);
    while (status == BL_OK &&
           (status = bl_connection_next_row(connection, 2, &row, err)) == BL_OK) {
        if (bl_span_is(row.cells[0], "binlog_storage_engine") && row.cells[1].size > 0)
            return bl_fail(err, BL_BLOCKED, BL_INNODB_BINLOG_MESSAGE);
        note_galera_variable(&node, row.cells[0], row.cells[1]);
    }
    if (node.is_on)
        add_node_to_identity(&node, facts->identity);
    return status == BL_END ? BL_OK : status;
}

bl_status bl_query_facts(bl_connection *connection, bl_server_facts *facts, bl_error *err)
{
    facts->mariadb = bl_connection_is_mariadb(connection);
    facts->version = bl_connection_version(connection);
    const char *sql = facts->mariadb ? mariadb_facts : mysql_facts;
    bl_result_row row;
    bl_status status = bl_connection_query(connection, sql, err);
    if (status == BL_OK)
        status = bl_first_row(connection, 8, &row, err);
    if (status != BL_OK)
        return status;
    if (!bl_span_is(row.cells[0], "1"))
        return bl_fail(err, BL_BLOCKED,
                       "the binary log is off on %s (log_bin is OFF). Restart the server with "
                       "--log-bin --server-id=1 --binlog-format=ROW",
                       bl_connection_name(connection));
    facts->logs_rows = bl_span_is(row.cells[1], "ROW");
    facts->fold_names = !bl_span_is(row.cells[2], "0");
    facts->gtids = bl_span_is(row.cells[4], "ON");
    facts->logs_names = bl_span_is(row.cells[5], "FULL");
    facts->logs_cascades = bl_span_is(row.cells[6], "0");
    facts->utf8_is_mb4 = bl_span_is(row.cells[7], "0");
    if (!bl_span_copy(row.cells[3], facts->identity, sizeof facts->identity))
        return bl_fail(err, BL_BLOCKED, "the server's identity is too long");
    return facts->mariadb ? query_optional_facts(connection, facts, err) : BL_OK;
}

bl_status bl_query_is_replica(bl_connection *connection, bl_error *err)
{
    if (!bl_connection_is_mariadb(connection))
        return bl_connection_has_rows(connection,
                                      bl_connection_version(connection) >= 80022
                                          ? "SHOW REPLICA STATUS"
                                          : "SHOW SLAVE STATUS",
                                      err);
    bl_status status = bl_connection_has_rows(connection, "SHOW ALL SLAVES STATUS", err);
    if (!bl_is_denied(status, err))
        return status;
    /* Capture does not need that privilege, so look for other signs of replication. */
    status = bl_connection_has_rows(connection,
                                    "SELECT 1 FROM DUAL WHERE @@global.gtid_slave_pos <> ''", err);
    if (status != BL_END)
        return status;
    return bl_connection_has_rows(
        connection, "SHOW GLOBAL STATUS WHERE Variable_name = 'Slaves_running' AND Value <> '0'",
        err);
}

bool bl_identity_is_galera(const char *identity)
{
    return strstr(identity, GALERA_MARK) != NULL;
}

bool bl_identity_has_own_gtids(const char *identity)
{
    return strstr(identity, OWN_GTIDS_MARK) != NULL;
}

bool bl_identities_share_server_id(const char *a, const char *b)
{
    return bl_span_equal(bl_span_of(a, strcspn(a, "/")), bl_span_of(b, strcspn(b, "/")));
}
