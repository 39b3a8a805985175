#include "capture/hold.h"

#include "schema/text.h"

/*
 * A record is a header and a body. The first record's body is the file's name. A savepoint's is its
 * name, and it links to the savepoint before, so that any number of them costs no memory.
 */
typedef enum record_kind {
    RECORD_FILE = 0,
    RECORD_ROWS = 1, /* any event that a rollback undoes */
    RECORD_STATEMENT = 2,
    RECORD_SAVEPOINT = 3,
    RECORD_UNDONE = 4
} record_kind;

enum {
    FLAG_PACKED = 1,
    FLAG_MARIADB = 2,
    FLAG_THREAD_SPECIFIC = BL_FLAG_THREAD_SPECIFIC
};

enum {
    FIRST_MINDING_ACCENTS = 110500 /* in a savepoint's name */
};

/* Little-endian in the spool. */
typedef struct record {
    uint8_t kind;
    uint8_t type;
    uint8_t traits;
    uint8_t unused;
    uint32_t body_size;
    uint32_t timestamp;
    uint32_t server_id; /* RECORD_FILE: the server's version */
    uint64_t start;     /* RECORD_SAVEPOINT: the link */
    uint64_t end;
    uint64_t anchor;
    uint64_t mark; /* RECORD_FILE: the file's */
} record;

_Static_assert(sizeof(record) == 48, "stored records have no padding");

void bl_hold_clear(bl_hold *hold)
{
    bl_spool_release(hold->spool);
    bl_buffer_clear(&hold->scratch);
    memset(hold, 0, sizeof *hold);
}

void bl_hold_empty(bl_hold *hold)
{
    bl_spool_truncate(hold->spool, 0);
    hold->last_savepoint = 0;
    hold->last_statement = 0;
    hold->read_offset = 0;
}

/* Turns either byte order into the other. */
static record swapped(record head)
{
    head.body_size = htole32(head.body_size);
    head.timestamp = htole32(head.timestamp);
    head.server_id = htole32(head.server_id);
    head.start = htole64(head.start);
    head.end = htole64(head.end);
    head.anchor = htole64(head.anchor);
    head.mark = htole64(head.mark);
    return head;
}

static bl_status append(bl_hold *hold, record head, bl_span body, bl_error *err)
{
    head.body_size = (uint32_t)body.size;
    head = swapped(head);
    return bl_spool_append(hold->spool, bl_span_of(&head, sizeof head), body, err);
}

static bl_status name_file(bl_hold *hold, const bl_event *event, bl_error *err)
{
    if (bl_spool_size(hold->spool) > 0)
        return BL_OK;
    record head = {.kind = RECORD_FILE,
                   .traits = event->format.mariadb ? FLAG_MARIADB : 0,
                   .server_id = event->format.server_version,
                   .mark = event->trail.file_mark};
    return append(hold, head, bl_span_text(event->file), err);
}

bl_status bl_hold_add(bl_hold *hold, const bl_event *event, bool is_statement, bl_error *err)
{
    record head = {.kind = is_statement ? RECORD_STATEMENT : RECORD_ROWS,
                   .type = event->type,
                   .traits =
                       (event->packed ? FLAG_PACKED : 0) | (event->flags & FLAG_THREAD_SPECIFIC),
                   .timestamp = event->timestamp,
                   .server_id = event->server_id,
                   .start = event->start,
                   .end = event->end,
                   .anchor = event->trail.anchor,
                   .mark = event->trail.event_mark};
    if (name_file(hold, event, err) != BL_OK)
        return bl_failure(err);
    if (is_statement)
        hold->last_statement = bl_spool_size(hold->spool);
    return append(hold, head, event->body, err);
}

static bl_span unquoted(bl_span name)
{
    bool quoted = name.size >= 2 && (name.data[0] == '`' || name.data[0] == '"');
    return quoted ? bl_span_of(name.data + 1, name.size - 2) : name;
}

bl_status bl_hold_add_savepoint(bl_hold *hold, const bl_event *event, bl_span name, bl_error *err)
{
    record head = {.kind = RECORD_SAVEPOINT, .start = hold->last_savepoint};
    if (name_file(hold, event, err) != BL_OK)
        return bl_failure(err);
    hold->last_savepoint = bl_spool_size(hold->spool);
    return append(hold, head, unquoted(name), err);
}

/* Moves `offset` past the record. */
static bl_status read_record(bl_hold *hold, uint64_t *offset, record *head, bl_span *body,
                             bl_error *err)
{
    if (bl_spool_view(hold->spool, *offset, sizeof *head, &hold->scratch, body, err) != BL_OK)
        return bl_failure(err);
    memcpy(head, body->data, sizeof *head);
    *head = swapped(*head);
    uint64_t body_offset = *offset + sizeof *head;
    *offset = body_offset + head->body_size;
    return bl_spool_view(hold->spool, body_offset, head->body_size, &hold->scratch, body, err);
}

static bl_status undo_from(bl_hold *hold, uint64_t offset, bl_error *err)
{
    while (hold->last_statement > 0 && offset <= hold->last_statement) {
        uint64_t start = offset;
        record head;
        bl_span body;
        if (read_record(hold, &offset, &head, &body, err) != BL_OK)
            return bl_failure(err);
        if (head.kind == RECORD_ROWS &&
            bl_spool_set_byte(hold->spool, start, RECORD_UNDONE, err) != BL_OK)
            return bl_failure(err);
    }
    bl_spool_truncate(hold->spool, offset);
    return BL_OK;
}

bl_status bl_hold_roll_back(bl_hold *hold, bl_error *err)
{
    hold->last_savepoint = 0;
    return undo_from(hold, 0, err);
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

static bool same_name(const bl_log_format *format, bl_span first, bl_span second)
{
    bool minds_accents = format->mariadb && format->server_version >= FIRST_MINDING_ACCENTS;
    int32_t (*fold)(int32_t) = minds_accents ? bl_to_lower : bl_general_weight;
    while (first.size > 0 && second.size > 0) {
        if (fold(take_character(&first)) != fold(take_character(&second)))
            return false;
    }
    return first.size == second.size;
}

bl_status bl_hold_roll_back_to(bl_hold *hold, const bl_event *event, bl_span name, bl_error *err)
{
    name = unquoted(name);
    while (hold->last_savepoint > 0) {
        uint64_t offset = hold->last_savepoint;
        record head;
        bl_span found;
        if (read_record(hold, &offset, &head, &found, err) != BL_OK)
            return bl_failure(err);
        if (same_name(&event->format, found, name))
            return undo_from(hold, offset, err);
        hold->last_savepoint = head.start;
    }
    return bl_fail(err, BL_BLOCKED,
                   "it rolls back to the savepoint %.*s, which the transaction did not log. "
                   "`binlane state set` moves past the transaction",
                   BL_SPAN_ARGS(name));
}

static void restore_event(bl_event *event, const record *head, bl_span body)
{
    event->type = head->type;
    event->packed = head->traits & FLAG_PACKED;
    event->flags = head->traits & FLAG_THREAD_SPECIFIC;
    event->timestamp = head->timestamp;
    event->server_id = head->server_id;
    event->start = event->trail.event_start = head->start;
    event->end = head->end;
    event->trail.anchor = head->anchor;
    event->trail.event_mark = head->mark;
    event->body = body;
}

bl_status bl_hold_next(bl_hold *hold, bl_error *err)
{
    while (hold->read_offset < bl_spool_size(hold->spool)) {
        record head;
        bl_span body;
        if (read_record(hold, &hold->read_offset, &head, &body, err) != BL_OK)
            return bl_failure(err);
        if (head.kind == RECORD_ROWS || head.kind == RECORD_STATEMENT) {
            restore_event(&hold->event, &head, body);
            return BL_OK;
        }
        if (head.kind == RECORD_FILE) {
            bl_span_copy(body, hold->file, sizeof hold->file);
            hold->event.file = hold->file;
            hold->event.trail.file_mark = head.mark;
            hold->event.format.server_version = head.server_id;
            hold->event.format.mariadb = head.traits & FLAG_MARIADB;
        }
    }
    return BL_END;
}
