#include "source/look_ahead.h"

#include "binlog/query.h"

enum {
    MAX_ENDING_SIZE = 4096, /* the query events that end a transaction are short */
    XID_EVENT_SIZE = BL_EVENT_HEADER_SIZE + 8 + BL_CHECKSUM_SIZE
};

static bool may_end_transaction(uint8_t type, size_t size)
{
    if (type == BL_EVENT_QUERY)
        return size <= MAX_ENDING_SIZE;
    return type == BL_EVENT_XID || type == BL_EVENT_XA_PREPARE || type == BL_EVENT_ROTATE ||
           type == BL_EVENT_STOP || type == BL_EVENT_FORMAT_DESCRIPTION || bl_is_gtid_event(type);
}

/* BL_AGAIN if the transaction goes on. */
static bl_status judge(const bl_event *event, bl_error *err)
{
    if (event->type != BL_EVENT_QUERY)
        return event->type == BL_EVENT_XID ? BL_OK : BL_END;
    bl_buffer scratch = {0};
    bl_query query;
    bl_status status = bl_query_parse(event, &scratch, &query, err);
    if (status == BL_OK && !bl_span_is(query.sql, "COMMIT"))
        status = bl_span_is(query.sql, "ROLLBACK") ? BL_END : BL_AGAIN;
    bl_buffer_clear(&scratch);
    return status;
}

static bl_status judge_in_file(bl_log_file *ahead, bl_log_format format, size_t size, bl_error *err)
{
    bl_span bytes;
    bl_event event;
    bl_status status = size > MAX_ENDING_SIZE ? BL_END : bl_log_file_peek(ahead, size, &bytes, err);
    if (status == BL_OK)
        status = bl_event_parse(&format, bytes, &event, err);
    return status == BL_OK ? judge(&event, err) : status;
}

bl_status bl_find_commit_in_file(bl_log_file *ahead, bl_log_format format, bl_error *err)
{
    bl_status status = BL_AGAIN;
    while (status == BL_AGAIN) {
        bl_span header;
        status = bl_log_file_peek(ahead, BL_EVENT_HEADER_SIZE, &header, err);
        size_t size = bl_event_claimed_size(header);
        if (status != BL_OK || size < BL_EVENT_HEADER_SIZE)
            break;
        bool may_end = may_end_transaction(bl_event_claimed_type(header), size);
        status = may_end ? judge_in_file(ahead, format, size, err) : BL_AGAIN;
        if (status != BL_AGAIN)
            return status == BL_CORRUPT ? BL_END : status;
        status = bl_log_file_seek(ahead, bl_log_file_offset(ahead) + size, err);
        if (status == BL_OK)
            status = bl_stop_requested(ahead->context) ? BL_STOPPED : BL_AGAIN;
    }
    return status == BL_OK || status == BL_CORRUPT ? BL_END : status;
}

/* Only the checksum shows that an event starts there. */
bl_status bl_find_commit_ending_at(bl_log_file *ahead, bl_log_format format, uint64_t end,
                                   bl_error *err)
{
    if (!format.checksums || end < bl_log_file_offset(ahead) + XID_EVENT_SIZE ||
        end > ahead->stored_size)
        return BL_END;
    bl_span header;
    if (bl_log_file_seek(ahead, end - XID_EVENT_SIZE, err) != BL_OK ||
        bl_log_file_peek(ahead, BL_EVENT_HEADER_SIZE, &header, err) != BL_OK)
        return bl_failure(err);
    if (bl_event_claimed_type(header) != BL_EVENT_XID)
        return BL_END;
    bl_status status = judge_in_file(ahead, format, XID_EVENT_SIZE, err);
    return status == BL_CORRUPT ? BL_END : status;
}

bl_status bl_find_commit_in_source(bl_source *ahead, bl_error *err)
{
    bl_status status = BL_AGAIN;
    uint64_t marker_at = 0;
    while (status == BL_AGAIN) {
        const bl_event *event = NULL;
        if ((status = ahead->next(ahead, BL_STOP_CHECK_MS, &event, err)) != BL_OK)
            continue;
        /* A second marker at one place is a heartbeat: the log ends there. */
        if (bl_event_is_marker(event) && marker_at == event->end)
            return BL_END;
        marker_at = bl_event_is_marker(event) ? event->end : 0;
        status = may_end_transaction(event->type, event->bytes.size) ? judge(event, err) : BL_AGAIN;
    }
    return status;
}
