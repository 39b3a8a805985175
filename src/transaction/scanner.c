#include "transaction/scanner.h"

#include "binlog/row_events.h"

/* Work is measured in bytes, with a fixed cost added for each event. */
enum {
    WORK_PER_EVENT = 512,
    WORK_BEFORE_YIELD = 8 << 20
};

static const uint8_t roles[256] = {
    [BL_EVENT_QUERY] = BL_ROLE_STATEMENT,
    [BL_EVENT_QUERY_COMPRESSED] = BL_ROLE_STATEMENT,
    [BL_EVENT_EXECUTE_LOAD_QUERY] = BL_ROLE_STATEMENT,
    [BL_EVENT_FORMAT_DESCRIPTION] = BL_ROLE_NEW_FILE,
    [BL_EVENT_ROTATE] = BL_ROLE_ROTATE,
    [BL_EVENT_PREVIOUS_GTIDS] = BL_ROLE_EARLIER_GTIDS,
    [BL_EVENT_GTID_LIST] = BL_ROLE_EARLIER_GTIDS,
    [BL_EVENT_INCIDENT] = BL_ROLE_INCIDENT,
    [BL_EVENT_GTID] = BL_ROLE_GTID,
    [BL_EVENT_ANONYMOUS_GTID] = BL_ROLE_GTID,
    [BL_EVENT_TAGGED_GTID] = BL_ROLE_GTID,
    [BL_EVENT_MARIADB_GTID] = BL_ROLE_GTID,
    [BL_EVENT_XID] = BL_ROLE_COMMIT,
    [BL_EVENT_XA_PREPARE] = BL_ROLE_XA_PREPARE,
    [BL_EVENT_ROWS_QUERY] = BL_ROLE_ROWS_QUERY,
    [BL_EVENT_ANNOTATE_ROWS] = BL_ROLE_ROWS_QUERY,
    [BL_EVENT_TABLE_MAP] = BL_ROLE_TABLE_MAP,

    /* These only give context to the statement after them, which is handled on its own. */
    [BL_EVENT_INTVAR] = BL_ROLE_NOTHING,
    [BL_EVENT_RAND] = BL_ROLE_NOTHING,
    [BL_EVENT_USER_VAR] = BL_ROLE_NOTHING,
    [BL_EVENT_BEGIN_LOAD_QUERY] = BL_ROLE_NOTHING,
    [BL_EVENT_APPEND_BLOCK] = BL_ROLE_NOTHING,
    [BL_EVENT_DELETE_FILE] = BL_ROLE_NOTHING,

    [BL_EVENT_STOP] = BL_ROLE_NOTHING,
    [BL_EVENT_HEARTBEAT] = BL_ROLE_NOTHING,
    [BL_EVENT_IGNORABLE] = BL_ROLE_NOTHING,
    [BL_EVENT_TRANSACTION_CONTEXT] = BL_ROLE_NOTHING,
    [BL_EVENT_VIEW_CHANGE] = BL_ROLE_NOTHING,
    [BL_EVENT_BINLOG_CHECKPOINT] = BL_ROLE_NOTHING,
    [BL_EVENT_START_ENCRYPTION] = BL_ROLE_NOTHING,
};

/* Transaction control, exactly as servers log it. A trailing space means an argument follows. */
static const struct {
    const char *text;
    bl_role role;
} controls[] = {
    {"BEGIN", BL_ROLE_BEGIN},
    {"COMMIT", BL_ROLE_COMMIT},
    {"ROLLBACK", BL_ROLE_ROLLBACK},
    {"SAVEPOINT ", BL_ROLE_SAVEPOINT},
    {"ROLLBACK TO ", BL_ROLE_ROLLBACK_TO},
    {"XA START ", BL_ROLE_XA_START},
    {"XA END ", BL_ROLE_NOTHING},
    {"XA COMMIT ", BL_ROLE_XA_COMMIT},
    {"XA ROLLBACK ", BL_ROLE_XA_ROLLBACK},
};

void bl_scanner_clear(bl_scanner *scanner)
{
    bl_source_free(scanner->source);
    bl_payload_clear(&scanner->payload);
    bl_buffer_clear(&scanner->scratch);
    *scanner = (bl_scanner){0};
}

bl_role bl_role_of(const bl_event *event)
{
    bl_role role = roles[event->type];
    /* In a relay log these say nothing about the file, and can come inside a transaction. */
    if (event->format.relay_log && role >= BL_ROLE_NEW_FILE && role <= BL_ROLE_EARLIER_GTIDS)
        return BL_ROLE_NOTHING;
    if (role != BL_ROLE_UNKNOWN)
        return role;
    if (bl_is_rows_event(event->type))
        return BL_ROLE_ROWS;
    return event->flags & BL_FLAG_IGNORABLE ? BL_ROLE_NOTHING : BL_ROLE_UNKNOWN;
}

static bl_status classify_query(bl_scanner *scanner, bl_step *step, bl_error *err)
{
    bl_query query;
    if (bl_query_parse(step->event, &scanner->scratch, &query, err) != BL_OK)
        return bl_failure(err);
    step->thread_id = query.thread_id;
    for (size_t i = 0; i < BL_COUNT(controls); i++) {
        bl_span text = bl_span_text(controls[i].text);
        bl_reader in = bl_reader_over(query.sql);
        bool takes_argument = text.data[text.size - 1] == ' ';
        if (bl_span_equal(bl_reader_bytes(&in, text.size), text) &&
            (takes_argument || bl_reader_left(&in) == 0)) {
            step->role = controls[i].role;
            step->argument = bl_reader_rest(&in);
            break;
        }
    }
    return BL_OK;
}

static bl_status next_event(bl_scanner *scanner, int timeout_ms, const bl_event **event,
                            bl_error *err)
{
    if (!bl_payload_has_more(&scanner->payload)) {
        bl_status status = scanner->source->next(scanner->source, timeout_ms, event, err);
        if (status == BL_OK && scanner->wrap_check.context && (*event)->end >= BL_WRAP)
            status = bl_wrap_check_event(&scanner->wrap_check, *event, err);
        if (status != BL_OK || (*event)->type != BL_EVENT_TRANSACTION_PAYLOAD)
            return status;
        if (bl_payload_open(&scanner->payload, *event, err) != BL_OK)
            return bl_event_wrap_error(*event, err);
    }
    *event = &scanner->inner;
    if (bl_payload_next(&scanner->payload, &scanner->inner, err) != BL_OK)
        return bl_event_wrap_error(&scanner->payload.outer, err);
    return BL_OK;
}

bl_status bl_scanner_next(bl_scanner *scanner, int timeout_ms, bl_step *step, bl_error *err)
{
    const bl_event *event = NULL;
    bl_status status =
        scanner->work > WORK_BEFORE_YIELD ? BL_AGAIN : next_event(scanner, timeout_ms, &event, err);
    if (status != BL_OK) {
        scanner->work = 0;
        return status;
    }
    scanner->work += WORK_PER_EVENT + event->bytes.size;
    *step = (bl_step){.role = bl_role_of(event), .event = event, .cursor_offset = event->start};
    if (step->role == BL_ROLE_STATEMENT) {
        status = classify_query(scanner, step, err);
    } else if (step->role == BL_ROLE_GTID) {
        step->gtid = &scanner->gtid;
        status = bl_gtid_event_parse(event, &scanner->gtid, err);
    }
    return status == BL_OK ? BL_OK : bl_event_wrap_error(event, err);
}

bl_status bl_scanner_wait(bl_scanner *scanner, bl_step *step, bl_error *err)
{
    bl_status status = BL_AGAIN;
    while (status == BL_AGAIN)
        status = bl_scanner_next(scanner, BL_STOP_CHECK_MS, step, err);
    return status;
}
