/* A server's identity, and the settings that decide how its log is read. */
#ifndef BL_SOURCE_SERVER_FACTS_H
#define BL_SOURCE_SERVER_FACTS_H

#include "client/sql.h"

enum {
    BL_IDENTITY_SIZE = 64
};

#define BL_BALANCER_ADVICE                                                                         \
    "If servers take turns there, the likely cause is a load balancer: connect to one server, or " \
    "to an address that moves only on failover"

typedef struct bl_server_facts {
    /*
     * MySQL's server_uuid, or mariadb-SERVER_ID. Galera nodes often share that id, so theirs goes
     * on with /galera-HASH, and then with /own-gtids if the node numbers transactions by itself.
     */
    char identity[BL_IDENTITY_SIZE];
    uint32_t version;
    bool mariadb;
    bool gtids; /* every transaction has a GTID */
    bool logs_rows;
    bool logs_names;    /* binlog_row_metadata is FULL */
    bool logs_cascades; /* the changes that foreign keys make have row events */
    bool utf8_is_mb4;
    bool fold_names;
} bl_server_facts;

/* Fails if the server's binary log is off, or of a kind that cannot be read. */
BL_MUST_USE bl_status bl_query_facts(bl_connection *connection, bl_server_facts *facts,
                                     bl_error *err);

/* BL_OK if the server is set up to replicate from another, and BL_END if not. */
BL_MUST_USE bl_status bl_query_is_replica(bl_connection *connection, bl_error *err);

#define BL_INNODB_BINLOG_MESSAGE                                                               \
    "the server uses the InnoDB-based binary log of MariaDB 12.3, which binlane cannot read. " \
    "Restart it without binlog_storage_engine"

bool bl_identity_is_galera(const char *identity);
bool bl_identity_has_own_gtids(const char *identity);

/* Whether they differ at most in the Galera node. */
bool bl_identities_share_server_id(const char *a, const char *b);

#endif
