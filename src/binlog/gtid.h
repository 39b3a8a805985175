/* Global transaction ids of both servers, and the events that carry them. */
#ifndef BL_BINLOG_GTID_H
#define BL_BINLOG_GTID_H

#include "binlog/event.h"

enum {
    BL_UUID_SIZE = 16,
    BL_TAG_SIZE = 33,
    BL_GTID_TEXT_SIZE = 96
};

/* The UUID and tag of a MySQL GTID. Unused bytes are zero, so that memcmp can compare them. */
typedef struct bl_gtid_origin {
    uint8_t uuid[BL_UUID_SIZE]; /* MySQL */
    char tag[BL_TAG_SIZE];
} bl_gtid_origin;

typedef enum bl_gtid_kind {
    BL_GTID_NONE,
    BL_GTID_MYSQL,
    BL_GTID_MARIADB
} bl_gtid_kind;

typedef struct bl_gtid {
    bl_gtid_kind kind;
    uint64_t number;
    uint32_t domain; /* MariaDB */
    uint32_t server_id;
    bl_gtid_origin origin;
} bl_gtid;

/* The event that opens a transaction. */
typedef struct bl_gtid_event {
    bl_gtid gtid;
    uint64_t commit_us; /* the original commit time; 0 where it is not logged */
    uint64_t length;    /* of the whole transaction; 0 where it is not logged */
    uint32_t thread_id; /* MariaDB 11.5 and later; otherwise 0 */
    bool begins;        /* MariaDB: it also acts as BEGIN */
    bool prepares_xa;   /* MariaDB: it also acts as XA START */
} bl_gtid_event;

BL_MUST_USE bl_status bl_gtid_event_parse(const bl_event *event, bl_gtid_event *out, bl_error *err);

/* Writes "" for BL_GTID_NONE. */
void bl_gtid_format(const bl_gtid *gtid, char out[BL_GTID_TEXT_SIZE]);

/* Writes 36 characters and no terminator. */
void bl_uuid_format(const uint8_t uuid[BL_UUID_SIZE], char *out);

/* False unless it is a tag that MySQL allows. It is stored in lower case. */
bool bl_gtid_origin_set_tag(bl_gtid_origin *origin, bl_span tag);

/* The variable-length number of MySQL's newer events. */
uint64_t bl_reader_varint(bl_reader *in);

#endif
