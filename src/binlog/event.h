/* One binlog event: its header, its checksum and its 64-bit position. */
#ifndef BL_BINLOG_EVENT_H
#define BL_BINLOG_EVENT_H

#include "base/position.h"
#include "base/reader.h"

enum {
    BL_EVENT_QUERY = 2,
    BL_EVENT_STOP = 3,
    BL_EVENT_ROTATE = 4,
    BL_EVENT_INTVAR = 5,
    BL_EVENT_APPEND_BLOCK = 9,
    BL_EVENT_DELETE_FILE = 11,
    BL_EVENT_RAND = 13,
    BL_EVENT_USER_VAR = 14,
    BL_EVENT_FORMAT_DESCRIPTION = 15,
    BL_EVENT_XID = 16,
    BL_EVENT_BEGIN_LOAD_QUERY = 17,
    BL_EVENT_EXECUTE_LOAD_QUERY = 18,
    BL_EVENT_TABLE_MAP = 19,
    BL_EVENT_WRITE_ROWS_V1 = 23,
    BL_EVENT_UPDATE_ROWS_V1 = 24,
    BL_EVENT_DELETE_ROWS_V1 = 25,
    BL_EVENT_INCIDENT = 26,
    BL_EVENT_HEARTBEAT = 27,
    BL_EVENT_IGNORABLE = 28,
    BL_EVENT_ROWS_QUERY = 29,
    BL_EVENT_WRITE_ROWS = 30,
    BL_EVENT_UPDATE_ROWS = 31,
    BL_EVENT_DELETE_ROWS = 32,
    BL_EVENT_GTID = 33,
    BL_EVENT_ANONYMOUS_GTID = 34,
    BL_EVENT_PREVIOUS_GTIDS = 35,
    BL_EVENT_TRANSACTION_CONTEXT = 36,
    BL_EVENT_VIEW_CHANGE = 37,
    BL_EVENT_XA_PREPARE = 38,
    BL_EVENT_PARTIAL_UPDATE_ROWS = 39,
    BL_EVENT_TRANSACTION_PAYLOAD = 40,
    BL_EVENT_HEARTBEAT_V2 = 41,
    BL_EVENT_TAGGED_GTID = 42,
    BL_EVENT_ANNOTATE_ROWS = 160,
    BL_EVENT_BINLOG_CHECKPOINT = 161,
    BL_EVENT_MARIADB_GTID = 162,
    BL_EVENT_GTID_LIST = 163,
    BL_EVENT_START_ENCRYPTION = 164,
    BL_EVENT_QUERY_COMPRESSED = 165,
    BL_EVENT_WRITE_ROWS_COMPRESSED_V1 = 166,
    BL_EVENT_UPDATE_ROWS_COMPRESSED_V1 = 167,
    BL_EVENT_DELETE_ROWS_COMPRESSED_V1 = 168,
    BL_EVENT_WRITE_ROWS_COMPRESSED = 169,
    BL_EVENT_UPDATE_ROWS_COMPRESSED = 170,
    BL_EVENT_DELETE_ROWS_COMPRESSED = 171,
    BL_EVENT_PARTIAL_ROW_DATA = 172
};

enum {
    BL_FLAG_FILE_IN_USE = 0x01,
    BL_FLAG_THREAD_SPECIFIC = 0x04,
    BL_FLAG_ARTIFICIAL = 0x20,
    BL_FLAG_RELAY_LOG = 0x40, /* the replica wrote the event, not its source */
    BL_FLAG_IGNORABLE = 0x80
};

enum {
    BL_EVENT_TYPE_OFFSET = 4, /* in the header */
    BL_EVENT_SIZE_OFFSET = 9,
    BL_EVENT_HEADER_SIZE = 19,
    BL_CHECKSUM_SIZE = 4,
    /* No server sends more than 1 GiB at once. It also bounds one event after decompression. */
    BL_MAX_EVENT_SIZE = (1 << 30) + (1 << 20)
};

/* What a file's format description says about the events after it. */
typedef struct bl_log_format {
    uint32_t server_version; /* 80402 for 8.4.2 */
    bool mariadb;
    bool checksums;
    bool relay_log; /* set by the reader of the file, since it has several descriptions */
} bl_log_format;

/*
 * What is needed, besides the position, to resume at an event boundary and to verify that the file
 * has not changed since.
 */
typedef struct bl_resume_info {
    uint64_t anchor;           /* the last boundary seen under 4 GiB; 0 if none */
    uint64_t file_fingerprint; /* tells apart files of one name; 0 if unknown */
    uint64_t event_start;      /* of the event that ends here; 0 if not seen */
    uint64_t event_fingerprint;
} bl_resume_info;

typedef struct bl_resume_point {
    bl_position position;
    bl_resume_info resume_info;
} bl_resume_point;

struct bl_event {
    const char *file;
    uint64_t start;
    uint64_t end;
    bl_resume_info resume_info; /* for resuming at `end` */
    bl_span bytes;
    bl_span body; /* without header and checksum */
    bl_log_format format;
    uint32_t timestamp;
    uint32_t server_id;
    uint16_t flags;
    uint8_t type;
    bool in_payload; /* inside a compressed transaction, whose position it has */
};

/* The size that a header claims, or 0 when there is less than a header. */
static inline uint32_t bl_event_claimed_size(bl_span bytes)
{
    bl_reader in = bl_reader_over(bytes);
    bl_reader_skip(&in, BL_EVENT_SIZE_OFFSET);
    return bytes.size < BL_EVENT_HEADER_SIZE ? 0 : bl_reader_u32(&in);
}

/*
 * Parses one whole event and verifies its checksum. A format description replaces `format`. The
 * tracker fills in the event's position afterwards.
 */
BL_MUST_USE bl_status bl_event_parse(bl_log_format *format, bl_span bytes, bl_event *event,
                                     bl_error *err);

const char *bl_event_name(uint8_t type);

/* The type in a whole header. */
static inline uint8_t bl_event_claimed_type(bl_span header)
{
    bl_reader in = bl_reader_over(header);
    bl_reader_skip(&in, BL_EVENT_TYPE_OFFSET);
    return bl_reader_u8(&in);
}

static inline bool bl_is_gtid_event(uint8_t type)
{
    return type == BL_EVENT_GTID || type == BL_EVENT_ANONYMOUS_GTID ||
           type == BL_EVENT_TAGGED_GTID || type == BL_EVENT_MARIADB_GTID;
}

/* From a format description. */
static inline uint64_t bl_file_fingerprint(uint32_t timestamp, uint32_t server_id)
{
    return (uint64_t)timestamp << 32 | server_id;
}

/* Prefixes the message with the event's type and position. */
static inline bl_status bl_event_wrap_error(const bl_event *event, bl_error *err)
{
    return bl_error_wrap(err, "%s event at " BL_POSITION_FORMAT, bl_event_name(event->type),
                         event->file, event->start);
}

#endif
