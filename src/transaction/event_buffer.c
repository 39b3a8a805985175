#include "transaction/event_buffer.h"

#include "schema/names.h"

/*
 * A record is a header and a body. The first record's body is the binlog file's name. A savepoint's
 * body is its name, and it links to the previous savepoint, so savepoints need no memory.
 */
typedef enum record_kind {
    RECORD_FILE = 0,
    RECORD_ROWS = 1, /* any event that a rollback undoes */
    RECORD_STATEMENT = 2,
    RECORD_SAVEPOINT = 3,
    RECORD_ROLLED_BACK = 4
} record_kind;

enum {
    FLAG_IN_PAYLOAD = 1,
    FLAG_MARIADB = 2,
    FLAG_THREAD_SPECIFIC = BL_FLAG_THREAD_SPECIFIC
};

enum {
    MARIADB_WITH_ACCENT_SENSITIVE_SAVEPOINTS = 110500 /* MariaDB 11.5 */
};

/* Little-endian in the spool. */
typedef struct record {
    uint8_t kind;
    uint8_t type;
    uint8_t flags;
    uint8_t unused;
    uint32_t body_size;
    uint32_t timestamp;
    uint32_t server_id; /* RECORD_FILE: the server's version */
    uint64_t start;     /* RECORD_SAVEPOINT: the previous one's offset */
    uint64_t end;
    uint64_t anchor;
    uint64_t fingerprint; /* the event's, or for RECORD_FILE the file's */
} record;

_Static_assert(sizeof(record) == 48, "stored records have no padding");

void bl_event_buffer_clear(bl_event_buffer *buffer)
{
    bl_spool_release(buffer->spool);
    bl_buffer_clear(&buffer->scratch);
    memset(buffer, 0, sizeof *buffer);
}

void bl_event_buffer_reset(bl_event_buffer *buffer)
{
    bl_spool_truncate(buffer->spool, 0);
    buffer->last_savepoint = 0;
    buffer->last_statement = 0;
    buffer->read_offset = 0;
}

/* Converts between host and little-endian byte order, in either direction. */
static record swapped(record head)
{
    head.body_size = htole32(head.body_size);
    head.timestamp = htole32(head.timestamp);
    head.server_id = htole32(head.server_id);
    head.start = htole64(head.start);
    head.end = htole64(head.end);
    head.anchor = htole64(head.anchor);
    head.fingerprint = htole64(head.fingerprint);
    return head;
}

static bl_status append(bl_event_buffer *buffer, record head, bl_span body, bl_error *err)
{
    head.body_size = (uint32_t)body.size;
    head = swapped(head);
    return bl_spool_append(buffer->spool, bl_span_of(&head, sizeof head), body, err);
}

static bl_status ensure_file_record(bl_event_buffer *buffer, const bl_event *event, bl_error *err)
{
    if (bl_spool_size(buffer->spool) > 0)
        return BL_OK;
    record head = {.kind = RECORD_FILE,
                   .flags = event->format.mariadb ? FLAG_MARIADB : 0,
                   .server_id = event->format.server_version,
                   .fingerprint = event->resume_info.file_fingerprint};
    return append(buffer, head, bl_span_text(event->file), err);
}

bl_status bl_event_buffer_add(bl_event_buffer *buffer, const bl_event *event, bool is_statement,
                              bl_error *err)
{
    record head = {.kind = is_statement ? RECORD_STATEMENT : RECORD_ROWS,
                   .type = event->type,
                   .flags = (event->in_payload ? FLAG_IN_PAYLOAD : 0) |
                            (event->flags & FLAG_THREAD_SPECIFIC),
                   .timestamp = event->timestamp,
                   .server_id = event->server_id,
                   .start = event->start,
                   .end = event->end,
                   .anchor = event->resume_info.anchor,
                   .fingerprint = event->resume_info.event_fingerprint};
    if (ensure_file_record(buffer, event, err) != BL_OK)
        return bl_failure(err);
    if (is_statement)
        buffer->last_statement = bl_spool_size(buffer->spool);
    return append(buffer, head, event->body, err);
}

static bl_span unquoted(bl_span name)
{
    bool quoted = name.size >= 2 && (name.data[0] == '`' || name.data[0] == '"');
    return quoted ? bl_span_of(name.data + 1, name.size - 2) : name;
}

bl_status bl_event_buffer_add_savepoint(bl_event_buffer *buffer, const bl_event *event,
                                        bl_span name, bl_error *err)
{
    record head = {.kind = RECORD_SAVEPOINT, .start = buffer->last_savepoint};
    if (ensure_file_record(buffer, event, err) != BL_OK)
        return bl_failure(err);
    buffer->last_savepoint = bl_spool_size(buffer->spool);
    return append(buffer, head, unquoted(name), err);
}

/* Moves `offset` past the record. */
static bl_status read_record(bl_event_buffer *buffer, uint64_t *offset, record *head, bl_span *body,
                             bl_error *err)
{
    if (bl_spool_view(buffer->spool, *offset, sizeof *head, &buffer->scratch, body, err) != BL_OK)
        return bl_failure(err);
    memcpy(head, body->data, sizeof *head);
    *head = swapped(*head);
    uint64_t body_offset = *offset + sizeof *head;
    *offset = body_offset + head->body_size;
    return bl_spool_view(buffer->spool, body_offset, head->body_size, &buffer->scratch, body, err);
}

static bl_status undo_from(bl_event_buffer *buffer, uint64_t offset, bl_error *err)
{
    while (buffer->last_statement > 0 && offset <= buffer->last_statement) {
        uint64_t start = offset;
        record head;
        bl_span body;
        if (read_record(buffer, &offset, &head, &body, err) != BL_OK)
            return bl_failure(err);
        if (head.kind == RECORD_ROWS &&
            bl_spool_set_byte(buffer->spool, start, RECORD_ROLLED_BACK, err) != BL_OK)
            return bl_failure(err);
    }
    bl_spool_truncate(buffer->spool, offset);
    return BL_OK;
}

bl_status bl_event_buffer_roll_back(bl_event_buffer *buffer, bl_error *err)
{
    buffer->last_savepoint = 0;
    return undo_from(buffer, 0, err);
}

/* MySQL doubles a quote within the name for SAVEPOINT, but not for ROLLBACK TO. */
static int32_t take_character(bl_span *name)
{
    int32_t character = bl_text_next(name);
    while ((character == '`' && bl_span_starts_with(*name, "`")) ||
           (character == '"' && bl_span_starts_with(*name, "\"")))
        bl_text_next(name);
    return character;
}

static bool same_savepoint_name(const bl_log_format *format, bl_span first, bl_span second)
{
    bool accent_sensitive =
        format->mariadb && format->server_version >= MARIADB_WITH_ACCENT_SENSITIVE_SAVEPOINTS;
    int32_t (*fold)(int32_t) = accent_sensitive ? bl_to_lower : bl_general_weight;
    while (first.size > 0 && second.size > 0) {
        if (fold(take_character(&first)) != fold(take_character(&second)))
            return false;
    }
    return first.size == second.size;
}

bl_status bl_event_buffer_roll_back_to(bl_event_buffer *buffer, const bl_event *event, bl_span name,
                                       bl_error *err)
{
    name = unquoted(name);
    while (buffer->last_savepoint > 0) {
        uint64_t offset = buffer->last_savepoint;
        record head;
        bl_span found;
        if (read_record(buffer, &offset, &head, &found, err) != BL_OK)
            return bl_failure(err);
        if (same_savepoint_name(&event->format, found, name))
            return undo_from(buffer, offset, err);
        buffer->last_savepoint = head.start;
    }
    return bl_fail(err, BL_BLOCKED,
                   "it rolls back to the savepoint %.*s, which the transaction did not log. "
                   "`binlane state set` moves past the transaction",
                   BL_SPAN_ARGS(name));
}

static void restore_event(bl_event *event, const record *head, bl_span body)
{
    event->type = head->type;
    event->in_payload = head->flags & FLAG_IN_PAYLOAD;
    event->flags = head->flags & FLAG_THREAD_SPECIFIC;
    event->timestamp = head->timestamp;
    event->server_id = head->server_id;
    event->start = event->resume_info.event_start = head->start;
    event->end = head->end;
    event->resume_info.anchor = head->anchor;
    event->resume_info.event_fingerprint = head->fingerprint;
    event->body = body;
}

bl_status bl_event_buffer_next(bl_event_buffer *buffer, bl_error *err)
{
    while (buffer->read_offset < bl_spool_size(buffer->spool)) {
        record head;
        bl_span body;
        if (read_record(buffer, &buffer->read_offset, &head, &body, err) != BL_OK)
            return bl_failure(err);
        if (head.kind == RECORD_ROWS || head.kind == RECORD_STATEMENT) {
            restore_event(&buffer->event, &head, body);
            return BL_OK;
        }
        if (head.kind == RECORD_FILE) {
            bl_span_copy(body, buffer->file, sizeof buffer->file);
            buffer->event.file = buffer->file;
            buffer->event.resume_info.file_fingerprint = head.fingerprint;
            buffer->event.format.server_version = head.server_id;
            buffer->event.format.mariadb = head.flags & FLAG_MARIADB;
        }
    }
    return BL_END;
}
