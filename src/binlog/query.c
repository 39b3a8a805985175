#include "binlog/query.h"

#include <stdio.h>

#include "binlog/inflate.h"

enum {
    STATUS_FLAGS = 0,
    STATUS_SQL_MODE = 1,
    STATUS_CATALOG = 2,
    STATUS_AUTO_INCREMENT = 3,
    STATUS_CHARSET = 4,
    STATUS_TIME_ZONE = 5,
    STATUS_CATALOG_UNTERMINATED = 6,
    STATUS_TIME_NAMES = 7,
    STATUS_DATABASE_CHARSET = 8,
    STATUS_UPDATED_TABLES = 9,
    STATUS_SOURCE_DATA_WRITTEN = 10,
    STATUS_INVOKER = 11,
    STATUS_UPDATED_DATABASES = 12,
    STATUS_MICROSECONDS = 13,
    STATUS_EXPLICIT_DEFAULTS = 16,
    STATUS_MARIADB_MICROSECONDS = 128,
    STATUS_MARIADB_XID = 129,
    STATUS_MARIADB_ALTER = 130,
    STATUS_MARIADB_COLLATIONS = 131
};

enum {
    LOAD_HEADER_SIZE = 13,
    TOO_MANY_DATABASES = 254,
    MARIADB_EXPLICIT_DEFAULTS = 1 << 24,
    ALTER_STARTS = 2,
    ALTER_ROLLS_BACK = 8,
    XID_PART_SIZE = 64
};

static const uint8_t fixed_sizes[256] = {
    [STATUS_AUTO_INCREMENT] = 4,       [STATUS_TIME_NAMES] = 2,
    [STATUS_DATABASE_CHARSET] = 2,     [STATUS_UPDATED_TABLES] = 8,
    [STATUS_SOURCE_DATA_WRITTEN] = 4,  [STATUS_MICROSECONDS] = 3,
    [STATUS_MARIADB_MICROSECONDS] = 3, [STATUS_MARIADB_XID] = 8,
};

bl_status bl_query_parse(const bl_event *event, bl_buffer *scratch, bl_query *query, bl_error *err)
{
    bl_reader in = bl_reader_over(event->body);
    query->thread_id = bl_reader_u32(&in);
    bl_reader_skip(&in, 4); /* how long it ran */
    uint8_t db_size = bl_reader_u8(&in);
    bl_reader_skip(&in, 2); /* its error code */
    uint16_t settings_size = bl_reader_u16(&in);
    if (event->type == BL_EVENT_EXECUTE_LOAD_QUERY)
        bl_reader_skip(&in, LOAD_HEADER_SIZE);
    query->settings = bl_reader_bytes(&in, settings_size);
    query->db = bl_reader_bytes(&in, db_size);
    bl_reader_skip(&in, 1);
    query->sql = bl_reader_rest(&in);
    if (bl_reader_overran(&in))
        return bl_fail(err, BL_CORRUPT, "it ends before its statement");
    if (event->type == BL_EVENT_QUERY_COMPRESSED)
        return bl_inflate_event_part(&query->sql, scratch, err);
    return BL_OK;
}

/* Status variables carry no lengths, so an unknown one ends parsing. Those we need come first. */
static void skip_setting(bl_reader *in, uint8_t code)
{
    if (fixed_sizes[code] > 0) {
        bl_reader_skip(in, fixed_sizes[code]);
    } else if (code == STATUS_TIME_ZONE || code == STATUS_CATALOG_UNTERMINATED) {
        bl_reader_skip(in, bl_reader_u8(in));
    } else if (code == STATUS_CATALOG) {
        bl_reader_skip(in, bl_reader_u8(in) + 1U);
    } else if (code == STATUS_INVOKER) {
        bl_reader_skip(in, bl_reader_u8(in));
        bl_reader_skip(in, bl_reader_u8(in));
    } else if (code == STATUS_MARIADB_COLLATIONS) {
        bl_reader_skip(in, UINT64_C(4) * bl_reader_u8(in));
    } else if (code == STATUS_UPDATED_DATABASES) {
        uint8_t count = bl_reader_u8(in);
        for (uint8_t i = 0; count != TOO_MANY_DATABASES && i < count; i++)
            bl_reader_terminated(in);
    } else {
        bl_reader_invalidate(in);
    }
}

bl_session bl_query_settings(const bl_query *query, const bl_log_format *format)
{
    bl_session session = {0};
    session.explicit_defaults_for_timestamp = !format->mariadb && format->server_version >= 80002;
    bl_reader in = bl_reader_over(query->settings);
    while (bl_reader_left(&in) > 0) {
        uint8_t code = bl_reader_u8(&in);
        if (code == STATUS_FLAGS) {
            uint32_t flags = bl_reader_u32(&in);
            if (format->mariadb)
                session.explicit_defaults_for_timestamp = flags & MARIADB_EXPLICIT_DEFAULTS;
        } else if (code == STATUS_SQL_MODE) {
            session.sql_mode = bl_reader_u64(&in);
        } else if (code == STATUS_CHARSET) {
            session.client_collation = bl_reader_u16(&in);
            bl_reader_skip(&in, 2);
            session.server_collation = bl_reader_u16(&in);
        } else if (code == STATUS_EXPLICIT_DEFAULTS) {
            session.explicit_defaults_for_timestamp = bl_reader_u8(&in) != 0;
        } else if (code == STATUS_MARIADB_ALTER) {
            session.uncommitted_alter = bl_reader_u8(&in) & (ALTER_STARTS | ALTER_ROLLS_BACK);
            break;
        } else {
            skip_setting(&in, code);
        }
    }
    return session;
}

bl_status bl_xid_from_parts(bl_span global, bl_span branch, uint32_t format, char xid[BL_XID_SIZE],
                            bl_error *err)
{
    if (global.size > XID_PART_SIZE || branch.size > XID_PART_SIZE)
        return bl_fail(err, BL_CORRUPT, "its XA transaction id is too long");
    bl_buffer text = {0};
    bl_buffer_hex(&text, global);
    bl_buffer_byte(&text, '-');
    bl_buffer_hex(&text, branch);
    (void)snprintf(xid, BL_XID_SIZE, "%s-%u", bl_buffer_terminated(&text), format);
    bl_status status = bl_buffer_check(&text, err);
    bl_buffer_clear(&text);
    return status;
}

bl_status bl_xid_from_event(const bl_event *event, char xid[BL_XID_SIZE], bool *one_phase,
                            bl_error *err)
{
    bl_reader in = bl_reader_over(event->body);
    *one_phase = bl_reader_u8(&in) != 0;
    uint32_t format = bl_reader_u32(&in);
    uint32_t global_size = bl_reader_u32(&in);
    uint32_t branch_size = bl_reader_u32(&in);
    bl_span global = bl_reader_bytes(&in, global_size);
    bl_span branch = bl_reader_bytes(&in, branch_size);
    if (bl_reader_overran(&in))
        return bl_fail(err, BL_CORRUPT, "it ends inside its XA transaction id");
    return bl_xid_from_parts(global, branch, format, xid, err);
}

static bool take_hex_literal(bl_span *text, bl_buffer *out)
{
    bl_span literal = bl_span_split(text, ',');
    bl_span_split(&literal, '\'');
    return bl_buffer_unhex(out, bl_span_split(&literal, '\''));
}

bl_status bl_xid_from_text(bl_span text, char xid[BL_XID_SIZE], bl_error *err)
{
    bl_buffer global = {0};
    bl_buffer branch = {0};
    uint64_t format = 0;
    bl_status status = BL_OK;
    if (!take_hex_literal(&text, &global) || !take_hex_literal(&text, &branch) ||
        !bl_span_to_u64(bl_span_split(&text, ' '), &format))
        status = bl_fail(err, BL_CORRUPT, "its XA transaction id cannot be read");
    else if (global.failed || branch.failed)
        status = bl_fail_memory(err);
    else
        status = bl_xid_from_parts(bl_buffer_view(&global), bl_buffer_view(&branch),
                                   (uint32_t)format, xid, err);
    bl_buffer_clear(&global);
    bl_buffer_clear(&branch);
    return status;
}
