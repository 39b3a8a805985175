#include "binlog/event.h"

#include <libdeflate.h>

enum {
    FLAGS_OFFSET = 17,
    SERVER_VERSION_SIZE = 50,
    BINLOG_VERSION = 4,
    CHECKSUM_OFF = 0,
    CHECKSUM_CRC32 = 1
};

static const char *const event_names[256] = {
    [BL_EVENT_QUERY] = "query",
    [BL_EVENT_STOP] = "stop",
    [BL_EVENT_ROTATE] = "rotate",
    [BL_EVENT_INTVAR] = "intvar",
    [BL_EVENT_APPEND_BLOCK] = "append_block",
    [BL_EVENT_DELETE_FILE] = "delete_file",
    [BL_EVENT_RAND] = "rand",
    [BL_EVENT_USER_VAR] = "user_var",
    [BL_EVENT_FORMAT_DESCRIPTION] = "format_description",
    [BL_EVENT_XID] = "xid",
    [BL_EVENT_BEGIN_LOAD_QUERY] = "begin_load_query",
    [BL_EVENT_EXECUTE_LOAD_QUERY] = "execute_load_query",
    [BL_EVENT_TABLE_MAP] = "table_map",
    [BL_EVENT_WRITE_ROWS_V1] = "write_rows_v1",
    [BL_EVENT_UPDATE_ROWS_V1] = "update_rows_v1",
    [BL_EVENT_DELETE_ROWS_V1] = "delete_rows_v1",
    [BL_EVENT_INCIDENT] = "incident",
    [BL_EVENT_HEARTBEAT] = "heartbeat",
    [BL_EVENT_IGNORABLE] = "ignorable",
    [BL_EVENT_ROWS_QUERY] = "rows_query",
    [BL_EVENT_WRITE_ROWS] = "write_rows",
    [BL_EVENT_UPDATE_ROWS] = "update_rows",
    [BL_EVENT_DELETE_ROWS] = "delete_rows",
    [BL_EVENT_GTID] = "gtid",
    [BL_EVENT_ANONYMOUS_GTID] = "anonymous_gtid",
    [BL_EVENT_PREVIOUS_GTIDS] = "previous_gtids",
    [BL_EVENT_TRANSACTION_CONTEXT] = "transaction_context",
    [BL_EVENT_VIEW_CHANGE] = "view_change",
    [BL_EVENT_XA_PREPARE] = "xa_prepare",
    [BL_EVENT_PARTIAL_UPDATE_ROWS] = "partial_update_rows",
    [BL_EVENT_TRANSACTION_PAYLOAD] = "transaction_payload",
    [BL_EVENT_HEARTBEAT_V2] = "heartbeat_v2",
    [BL_EVENT_TAGGED_GTID] = "tagged_gtid",
    [BL_EVENT_ANNOTATE_ROWS] = "annotate_rows",
    [BL_EVENT_BINLOG_CHECKPOINT] = "binlog_checkpoint",
    [BL_EVENT_MARIADB_GTID] = "mariadb_gtid",
    [BL_EVENT_GTID_LIST] = "gtid_list",
    [BL_EVENT_START_ENCRYPTION] = "start_encryption",
    [BL_EVENT_QUERY_COMPRESSED] = "query_compressed",
    [BL_EVENT_WRITE_ROWS_COMPRESSED_V1] = "write_rows_compressed_v1",
    [BL_EVENT_UPDATE_ROWS_COMPRESSED_V1] = "update_rows_compressed_v1",
    [BL_EVENT_DELETE_ROWS_COMPRESSED_V1] = "delete_rows_compressed_v1",
    [BL_EVENT_WRITE_ROWS_COMPRESSED] = "write_rows_compressed",
    [BL_EVENT_UPDATE_ROWS_COMPRESSED] = "update_rows_compressed",
    [BL_EVENT_DELETE_ROWS_COMPRESSED] = "delete_rows_compressed",
    [BL_EVENT_PARTIAL_ROW_DATA] = "partial_row_data",
};

const char *bl_event_name(uint8_t type)
{
    return event_names[type] ? event_names[type] : "unknown";
}

static uint32_t parse_version(bl_span text)
{
    bl_reader in = bl_reader_over(text);
    uint32_t version = 0;
    for (int part = 0; part < 3; part++) {
        uint32_t number = 0;
        while (bl_is_digit(bl_reader_peek(&in)))
            number = (number * 10 + bl_reader_u8(&in) - '0') % 100;
        version = version * 100 + number;
        bl_reader_skip(&in, 1);
    }
    return version;
}

/*
 * Strips the checksum algorithm and the checksum, which is there even when unused, from the body.
 */
static bl_status read_algorithm(bl_event *event, bl_log_format *format, bl_error *err)
{
    bl_reader in = bl_reader_over(event->body);
    event->body = bl_reader_bytes(&in, event->body.size - 1 - BL_CHECKSUM_SIZE);
    uint8_t algorithm = bl_reader_u8(&in);
    if (algorithm != CHECKSUM_OFF && algorithm != CHECKSUM_CRC32)
        return bl_fail(err, BL_CORRUPT, "checksum algorithm %u is not known", algorithm);
    format->checksums = algorithm == CHECKSUM_CRC32;
    return BL_OK;
}

static bl_status read_format(bl_event *event, bl_log_format *format, bl_error *err)
{
    bl_reader in = bl_reader_over(event->body);
    uint16_t binlog_version = bl_reader_u16(&in);
    bl_span server = bl_reader_bytes(&in, SERVER_VERSION_SIZE);
    bl_reader_skip(&in, 4);
    uint8_t header_size = bl_reader_u8(&in);
    if (bl_reader_left(&in) <= BL_CHECKSUM_SIZE)
        return bl_fail(err, BL_CORRUPT, "the format description is cut short");
    if (binlog_version != BINLOG_VERSION || header_size != BL_EVENT_HEADER_SIZE)
        return bl_fail(err, BL_CORRUPT, "binlog version %u with %u-byte headers is not known",
                       binlog_version, header_size);

    /* MariaDB's version text can be configured, but only it has event types from 160 on. */
    format->mariadb = bl_reader_left(&in) >= BL_EVENT_ANNOTATE_ROWS;
    format->server_version = parse_version(server);
    format->checksums = false;
    if (format->mariadb || format->server_version >= 50601)
        return read_algorithm(event, format, err);
    return BL_OK;
}

/* The server clears the in-use flag when it closes a file, so the checksum excludes the flag. */
static uint32_t checksum_as_closed(bl_span covered)
{
    bl_reader in = bl_reader_over(covered);
    bl_span before = bl_reader_bytes(&in, FLAGS_OFFSET);
    uint8_t flags = bl_reader_u8(&in) & (uint8_t)~BL_FLAG_FILE_IN_USE;
    bl_span after = bl_reader_rest(&in);
    uint32_t sum = libdeflate_crc32(0, before.data, before.size);
    return libdeflate_crc32(libdeflate_crc32(sum, &flags, 1), after.data, after.size);
}

static bl_status fail_checksum(uint32_t stated, uint32_t found, bl_error *err)
{
    return bl_fail(err, BL_CORRUPT,
                   "the event is corrupt: its CRC32 checksum is %08x, but its bytes give %08x",
                   stated, found);
}

static bl_status fail_size(bl_span bytes, bl_error *err)
{
    return bl_fail(err, BL_CORRUPT,
                   "the event is corrupt: it has %zu bytes, but its header says %u", bytes.size,
                   bl_event_claimed_size(bytes));
}

/* Its checksum is part of its body, since that says whether there is one. */
__attribute__((noinline)) static bl_status parse_format(bl_log_format *format, bl_event *event,
                                                        bl_error *err)
{
    if (read_format(event, format, err) != BL_OK)
        return bl_failure(err);
    event->format = *format;
    bl_reader in = bl_reader_over(event->bytes);
    uint32_t found = checksum_as_closed(bl_reader_bytes(&in, event->bytes.size - BL_CHECKSUM_SIZE));
    uint32_t stated = bl_reader_u32(&in);
    return !format->checksums || found == stated ? BL_OK : fail_checksum(stated, found, err);
}

bl_status bl_event_parse(bl_log_format *format, bl_span bytes, bl_event *event, bl_error *err)
{
    bl_reader in = bl_reader_over(bytes);
    event->bytes = bytes;
    event->in_payload = false;
    if (bytes.size < BL_EVENT_HEADER_SIZE)
        return fail_size(bytes, err);
    event->timestamp = bl_reader_u32(&in);
    event->type = bl_reader_u8(&in);
    event->server_id = bl_reader_u32(&in);
    uint32_t size = bl_reader_u32(&in);
    bl_reader_skip(&in, 4); /* the 32-bit position, which only the tracker reads */
    event->flags = bl_reader_u16(&in);
    event->body = bl_reader_view(&in);
    event->format = *format;
    if (size != bytes.size)
        return fail_size(bytes, err);
    if (event->type == BL_EVENT_FORMAT_DESCRIPTION)
        return parse_format(format, event, err);
    if (!format->checksums)
        return BL_OK;
    if (event->body.size < BL_CHECKSUM_SIZE)
        return fail_size(bytes, err);
    event->body = bl_reader_bytes(&in, event->body.size - BL_CHECKSUM_SIZE);
    uint32_t stated = bl_reader_u32(&in);
    uint32_t found = libdeflate_crc32(0, bytes.data, bytes.size - BL_CHECKSUM_SIZE);
    return found == stated ? BL_OK : fail_checksum(stated, found, err);
}
