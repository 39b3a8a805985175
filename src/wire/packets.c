#include "wire/packets.h"

#include "base/reader.h"

enum {
    CLIENT_LONG_PASSWORD = 1 << 0,
    CLIENT_FOUND_ROWS = 1 << 1,
    CLIENT_LONG_FLAG = 1 << 2,
    CLIENT_PROTOCOL_41 = 1 << 9,
    CLIENT_SSL = 1 << 11,
    CLIENT_TRANSACTIONS = 1 << 13,
    CLIENT_SECURE_CONNECTION = 1 << 15,
    CLIENT_MULTI_STATEMENTS = 1 << 16,
    CLIENT_MULTI_RESULTS = 1 << 17,
    CLIENT_PLUGIN_AUTH = 1 << 19,
    CLIENT_CONNECT_ATTRS = 1 << 20,
    CLIENT_PLUGIN_AUTH_LENENC_CLIENT_DATA = 1 << 21,

    REQUIRED_CAPABILITIES = CLIENT_PROTOCOL_41 | CLIENT_SECURE_CONNECTION | CLIENT_PLUGIN_AUTH |
                            CLIENT_PLUGIN_AUTH_LENENC_CLIENT_DATA,
    WANTED_CAPABILITIES = REQUIRED_CAPABILITIES | CLIENT_LONG_PASSWORD | CLIENT_LONG_FLAG |
                          CLIENT_TRANSACTIONS | CLIENT_CONNECT_ATTRS,
    SCRIPT_CAPABILITIES = CLIENT_FOUND_ROWS | CLIENT_MULTI_STATEMENTS | CLIENT_MULTI_RESULTS
};

enum {
    PROTOCOL_VERSION = 10,
    NONCE_HEAD_SIZE = 8,
    UTF8MB4_GENERAL_CI = 45,
    LARGEST_PACKET = 1 << 30,
    NULL_CELL = 0xfb,
    MORE_RESULTS_EXIST = 0x08
};

static bool is_transient(unsigned code)
{
    static const uint16_t codes[] = {
        1037, 1038, 1041, 1135,                         /* out of memory or threads */
        1040, 1203, 1226,                               /* too many connections */
        1047, 1053, 1077, 1079, 1080, 3032, 3168,       /* starting, offline or shutting down */
        1152, 1154, 1155, 1156, 1158, 1159, 1160, 1161, /* network faults */
        1205, 1213, 1412, 1615,                         /* locks, and a table that was altered */
        1317, 1927, 1969, 3024, 3169, 4031,             /* killed, or out of time */
        2002, 2003, 2006, 2013, 9001                    /* a proxy has lost its server */
    };
    for (size_t i = 0; i < BL_COUNT(codes); i++) {
        if (codes[i] == code)
            return true;
    }
    return false;
}

bl_status bl_packet_read_error(bl_span payload, bl_error *err)
{
    bl_reader in = bl_reader_over(payload);
    bl_reader_skip(&in, 1);
    unsigned code = bl_reader_u16(&in);
    if (bl_reader_peek(&in) == '#')
        bl_reader_skip(&in, 6); /* the SQL state */
    bl_span text = bl_reader_rest(&in);
    if (bl_reader_overran(&in))
        return bl_fail(err, BL_FAILED, "the server sent a malformed error packet");
    bl_error_set(err, is_transient(code) ? BL_FAILED : BL_BLOCKED, "%.*s (server error %u)",
                 BL_SPAN_ARGS(text), code);
    err->server_code = (int)code;
    return err->status;
}

static uint32_t leading_number(bl_span text)
{
    uint32_t number = 0;
    for (size_t i = 0; i < text.size && i < 3 && bl_is_digit(text.data[i]); i++)
        number = number * 10 + (uint32_t)(text.data[i] - '0');
    return number;
}

uint32_t bl_version_from_text(bl_span text)
{
    uint32_t version = 0;
    /* MariaDB 10 puts this first, for old replicas that read a single digit. */
    if (bl_span_starts_with(text, "5.5.5-"))
        bl_span_split(&text, '-');
    for (int part = 0; part < 3; part++) {
        uint32_t number = leading_number(bl_span_split(&text, '.'));
        version = version * 100 + (number < 100 ? number : 99);
    }
    return version;
}

bl_status bl_packet_read_greeting(bl_span payload, bl_greeting *greeting, bl_error *err)
{
    if (bl_packet_starts_with(payload, BL_PACKET_ERROR))
        return bl_packet_read_error(payload, err);
    *greeting = (bl_greeting){0};
    bl_reader in = bl_reader_over(payload);
    uint8_t protocol = bl_reader_u8(&in);
    bl_span version = bl_reader_terminated(&in);
    bl_reader_skip(&in, 4); /* the session's id */
    bl_span head = bl_reader_bytes(&in, NONCE_HEAD_SIZE);
    bl_reader_skip(&in, 1);
    greeting->capabilities = bl_reader_u16(&in);
    bl_reader_skip(&in, 3); /* character set and status */
    greeting->capabilities |= (uint32_t)bl_reader_u16(&in) << 16;
    size_t nonce_size = bl_reader_u8(&in);
    bl_reader_skip(&in, 10);
    bl_span tail = bl_reader_bytes(&in, BL_NONCE_SIZE - NONCE_HEAD_SIZE);
    bl_reader_skip(&in, nonce_size > BL_NONCE_SIZE ? nonce_size - BL_NONCE_SIZE : 1);
    bl_span rest = bl_reader_rest(&in);
    if (protocol != PROTOCOL_VERSION || bl_reader_overran(&in) ||
        !bl_span_copy(bl_span_split(&rest, '\0'), greeting->method, sizeof greeting->method))
        return bl_fail(err, BL_BLOCKED,
                       "the peer is not a MySQL or MariaDB server. Check the host and port; the "
                       "classic protocol is usually on port 3306");
    if ((greeting->capabilities & REQUIRED_CAPABILITIES) != REQUIRED_CAPABILITIES)
        return bl_fail(err, BL_BLOCKED, "server version %.*s is too old", BL_SPAN_ARGS(version));

    greeting->claims_mariadb = !(greeting->capabilities & CLIENT_LONG_PASSWORD);
    greeting->offers_tls = (greeting->capabilities & CLIENT_SSL) != 0;
    memcpy(greeting->nonce, head.data, head.size);
    memcpy(greeting->nonce + head.size, tail.data, tail.size);
    return BL_OK;
}

bl_status bl_packet_read_result(bl_span payload, size_t *columns, bl_error *err)
{
    if (bl_packet_starts_with(payload, BL_PACKET_ERROR))
        return bl_packet_read_error(payload, err);
    bl_reader in = bl_reader_over(payload);
    uint64_t count = bl_reader_lenenc(&in);
    if (bl_reader_overran(&in) || count > BL_RESULT_COLUMN_LIMIT)
        return bl_fail(err, BL_FAILED, "the server sent a malformed answer to a query");
    *columns = (size_t)count;
    return BL_OK;
}

bl_status bl_packet_read_ok(bl_span payload, uint64_t *rows, bool *has_more, bl_error *err)
{
    if (bl_packet_starts_with(payload, BL_PACKET_ERROR))
        return bl_packet_read_error(payload, err);
    bl_reader in = bl_reader_over(payload);
    uint8_t kind = bl_reader_u8(&in);
    *rows = bl_reader_lenenc(&in);
    bl_reader_lenenc(&in); /* the last insert id */
    *has_more = bl_reader_u16(&in) & MORE_RESULTS_EXIST;
    if (kind != BL_PACKET_OK || bl_reader_overran(&in))
        return bl_fail(err, BL_FAILED, "the server sent a malformed answer to a statement");
    return BL_OK;
}

bl_status bl_packet_read_row(bl_span payload, bl_span *cells, size_t count, bl_error *err)
{
    bl_reader in = bl_reader_over(payload);
    for (size_t i = 0; i < count; i++) {
        if (bl_reader_peek(&in) == NULL_CELL) {
            bl_reader_skip(&in, 1);
            cells[i] = bl_span_of(NULL, 0);
        } else {
            cells[i] = bl_reader_lenenc_bytes(&in);
        }
    }
    if (bl_reader_overran(&in) || bl_reader_left(&in) > 0)
        return bl_fail(err, BL_FAILED, "the server sent a malformed row");
    return BL_OK;
}

/* Writes a length-encoded string of up to 16 MiB. */
static void write_lenenc_string(bl_buffer *out, bl_span bytes)
{
    if (bytes.size < NULL_CELL) {
        bl_buffer_le(out, bytes.size, 1);
    } else {
        bool is_short = bytes.size <= UINT16_MAX;
        bl_buffer_byte(out, is_short ? 0xfc : 0xfd);
        bl_buffer_le(out, bytes.size, is_short ? 2 : 3);
    }
    bl_buffer_span(out, bytes);
}

static void write_terminated(bl_buffer *out, const char *text)
{
    bl_buffer_append(out, text, strlen(text) + 1);
}

static void write_login_head(bl_buffer *out, const bl_greeting *greeting, bool tls)
{
    static const uint8_t reserved[23] = {0};
    uint32_t wanted = WANTED_CAPABILITIES | (greeting->wants_scripts ? SCRIPT_CAPABILITIES : 0);
    bl_buffer_le(out, (greeting->capabilities & wanted) | (tls ? CLIENT_SSL : 0), 4);
    bl_buffer_le(out, LARGEST_PACKET, 4);
    bl_buffer_byte(out, UTF8MB4_GENERAL_CI);
    bl_buffer_append(out, reserved, sizeof reserved);
}

void bl_packet_write_tls_request(bl_buffer *out, const bl_greeting *greeting)
{
    write_login_head(out, greeting, true);
}

void bl_packet_write_login(bl_buffer *out, const bl_greeting *greeting, bool tls, const char *user,
                           const char *method, bl_span auth_response)
{
    /* One connection attribute, length-encoded, which performance_schema shows for the session. */
    static const char attributes[] = "\014program_name\007binlane";
    write_login_head(out, greeting, tls);
    write_terminated(out, user);
    write_lenenc_string(out, auth_response);
    write_terminated(out, method);
    if (greeting->capabilities & CLIENT_CONNECT_ATTRS)
        write_lenenc_string(out, bl_span_text(attributes));
}

void bl_packet_write_dump(bl_buffer *out, const char *file, uint32_t offset, uint32_t replica_id,
                          uint16_t flags)
{
    bl_buffer_byte(out, BL_COMMAND_DUMP);
    bl_buffer_le(out, offset, 4);
    bl_buffer_le(out, flags, 2);
    bl_buffer_le(out, replica_id, 4);
    bl_buffer_text(out, file);
}

void bl_packet_write_dump_gtid(bl_buffer *out, const char *file, uint64_t offset,
                               uint32_t replica_id, uint16_t flags, bl_span gtids)
{
    bl_buffer_byte(out, BL_COMMAND_DUMP_GTID);
    bl_buffer_le(out, flags, 2);
    bl_buffer_le(out, replica_id, 4);
    bl_buffer_le(out, strlen(file), 4);
    bl_buffer_text(out, file);
    bl_buffer_le(out, offset, 8);
    bl_buffer_le(out, gtids.size, 4);
    bl_buffer_span(out, gtids);
}
