#include "binlog/tracker.h"

enum {
    POSITION_OFFSET = 13,
    HEARTBEAT_END = 0,
    HEARTBEAT_FILE = 1,
    HEARTBEAT_POSITION = 2
};

/* A heartbeat's position. Without `is_64_bit`, the offset is only the low 32 bits. */
typedef struct heartbeat {
    bl_span file;
    uint64_t offset;
    bool is_64_bit;
} heartbeat;

static uint32_t stated_end(bl_span header)
{
    bl_reader in = bl_reader_over(header);
    bl_reader_skip(&in, POSITION_OFFSET);
    return bl_reader_u32(&in);
}

static void move_to(bl_tracker *tracker, uint64_t offset)
{
    tracker->at.position.offset = offset;
    if (offset < BL_WRAP)
        tracker->at.resume_info.anchor = offset;
}

void bl_tracker_start(bl_tracker *tracker, const char *file, uint64_t offset)
{
    bl_position_set(&tracker->at.position, file, offset);
    tracker->at.resume_info = (bl_resume_info){0};
    tracker->next.file[0] = '\0';
    move_to(tracker, offset);
}

inline bool bl_tracker_matches_header(const bl_tracker *tracker, bl_span header, bool mariadb)
{
    uint32_t stated = stated_end(header);
    uint64_t counted = tracker->at.position.offset + bl_event_claimed_size(header);
    /* MariaDB 11.4 and later leave the position at zero inside a transaction. */
    return stated == (uint32_t)counted || (mariadb && stated == 0);
}

bl_status bl_rotate_parse(const bl_event *event, bl_position *target, bl_error *err)
{
    bl_reader in = bl_reader_over(event->body);
    target->offset = bl_reader_u64(&in);
    bl_span file = bl_base_name(bl_reader_rest(&in));
    if (file.size == 0 || memchr(file.data, 0, file.size) || target->offset > INT64_MAX ||
        !bl_span_copy(file, target->file, sizeof target->file))
        return bl_fail(err, BL_CORRUPT, "the rotate event names no usable position");
    return BL_OK;
}

static bl_status read_heartbeat(const bl_event *event, heartbeat *beat, bl_error *err)
{
    bl_reader in = bl_reader_over(event->body);
    *beat = (heartbeat){.offset = stated_end(event->bytes)};
    if (event->type == BL_EVENT_HEARTBEAT) {
        beat->is_64_bit = event->format.mariadb && beat->offset == 0;
        if (beat->is_64_bit)
            beat->offset = bl_reader_u64(&in);
        beat->file = bl_reader_rest(&in);
    }
    while (bl_reader_peek(&in) != HEARTBEAT_END) {
        uint64_t field = bl_reader_lenenc(&in);
        bl_reader value = bl_reader_over(bl_reader_lenenc_bytes(&in));
        if (field == HEARTBEAT_FILE) {
            beat->file = bl_reader_rest(&value);
        } else if (field == HEARTBEAT_POSITION) {
            beat->offset = bl_reader_lenenc(&value);
            beat->is_64_bit = !bl_reader_overran(&value);
        }
    }
    if (bl_reader_overran(&in) || beat->offset > INT64_MAX)
        return bl_fail(err, BL_CORRUPT, "the heartbeat is malformed");
    return BL_OK;
}

static bl_status track_heartbeat(bl_tracker *tracker, const bl_event *event,
                                 bl_track_result *result, bl_error *err)
{
    heartbeat beat;
    if (read_heartbeat(event, &beat, err) != BL_OK)
        return bl_failure(err);
    if (!bl_span_is(bl_base_name(beat.file), tracker->at.position.file))
        return BL_OK;
    /* Even equal low bits do not rule out a gap: it could be a multiple of 4 GiB. */
    if (tracker->allows_gaps && !beat.is_64_bit) {
        *result = BL_TRACK_UNKNOWN_GAP;
        return BL_OK;
    }

    uint64_t counted = tracker->at.position.offset;
    *result = BL_TRACK_HEARTBEAT;
    if (beat.offset == (beat.is_64_bit ? counted : (uint32_t)counted))
        return BL_OK;
    if (!tracker->allows_gaps || beat.offset < counted)
        return bl_fail(err, BL_CORRUPT,
                       "a heartbeat puts the server at offset %" PRIu64
                       ", which does not match the lengths of the events received",
                       beat.offset);
    move_to(tracker, beat.offset);
    tracker->at.resume_info.event_start = 0;
    tracker->at.resume_info.event_fingerprint = 0;
    return BL_OK;
}

/* The timestamp, and the last four bytes, which are the checksum if there is one. */
static uint64_t fingerprint_of(const bl_event *event)
{
    bl_reader in = bl_reader_over(event->bytes);
    bl_reader_skip(&in, event->bytes.size - BL_CHECKSUM_SIZE);
    return (uint64_t)event->timestamp << 32 | bl_reader_u32(&in);
}

/* Both copies are made from registers. Reading back what was just written would stall the CPU. */
static inline void count_event(bl_tracker *tracker, bl_event *event, uint64_t fingerprint)
{
    uint64_t start = tracker->at.position.offset;
    uint64_t end = start + event->bytes.size;
    bl_resume_info info = {.anchor = end < BL_WRAP ? end : tracker->at.resume_info.anchor,
                           .file_fingerprint = tracker->at.resume_info.file_fingerprint,
                           .event_start = start,
                           .event_fingerprint = fingerprint};
    event->file = tracker->at.position.file;
    event->start = start;
    event->end = tracker->at.position.offset = end;
    event->resume_info = info;
    tracker->at.resume_info = info;
}

static bl_status track_real(bl_tracker *tracker, bl_event *event, bl_error *err)
{
    uint64_t end = tracker->at.position.offset + event->bytes.size;
    if (tracker->at.position.file[0] == '\0')
        return bl_fail(err, BL_CORRUPT,
                       "an event arrived before the rotate event that names its file");
    if (!bl_tracker_matches_header(tracker, event->bytes, event->format.mariadb))
        return bl_fail(err, BL_CORRUPT,
                       "by the lengths of the events so far, this one ends at %" PRIu64
                       " (%u in 32 bits), but its header says %u",
                       end, (uint32_t)end, stated_end(event->bytes));
    if (event->type == BL_EVENT_ROTATE && bl_rotate_parse(event, &tracker->next, err) != BL_OK)
        return bl_failure(err);

    /* The server alters a format description as it sends it, so its checksum is not stable. */
    bool altered = event->type == BL_EVENT_FORMAT_DESCRIPTION;
    count_event(tracker, event,
                altered ? tracker->at.resume_info.file_fingerprint : fingerprint_of(event));
    return BL_OK;
}

static bl_status track_artificial(bl_tracker *tracker, const bl_event *event,
                                  bl_track_result *result, bl_error *err)
{
    if (event->type == BL_EVENT_ROTATE) {
        bl_position target;
        if (bl_rotate_parse(event, &target, err) != BL_OK)
            return bl_failure(err);
        bl_tracker_start(tracker, target.file, target.offset);
    } else if (event->type == BL_EVENT_GTID_LIST && tracker->allows_gaps) {
        *result = BL_TRACK_UNKNOWN_GAP;
    }
    return BL_OK;
}

/* A dump that starts in the middle of a file is first sent copies of the events that open it. */
static bool is_resent_file_header(const bl_tracker *tracker, const bl_event *event)
{
    if (event->type == BL_EVENT_FORMAT_DESCRIPTION)
        return tracker->at.position.offset != BL_FIRST_OFFSET;
    return event->type == BL_EVENT_START_ENCRYPTION &&
           !bl_tracker_matches_header(tracker, event->bytes, false);
}

static void place_between_events(const bl_tracker *tracker, bl_event *event)
{
    event->file = tracker->at.position.file;
    event->start = event->end = tracker->at.position.offset;
    event->resume_info = tracker->at.resume_info;
}

void bl_tracker_count(bl_tracker *tracker, bl_event *event)
{
    count_event(tracker, event, fingerprint_of(event));
}

__attribute__((noinline)) static bl_status track_any(bl_tracker *tracker, bl_event *event,
                                                     bl_track_result *result, bl_error *err)
{
    if (tracker->next.file[0] != '\0')
        bl_tracker_start(tracker, tracker->next.file, tracker->next.offset);
    if (event->type == BL_EVENT_FORMAT_DESCRIPTION)
        tracker->at.resume_info.file_fingerprint =
            bl_file_fingerprint(event->timestamp, event->server_id);

    bl_status status = BL_OK;
    *result = BL_TRACK_ARTIFICIAL;
    if (event->type == BL_EVENT_HEARTBEAT || event->type == BL_EVENT_HEARTBEAT_V2) {
        status = track_heartbeat(tracker, event, result, err);
    } else if (event->flags & BL_FLAG_ARTIFICIAL) {
        status = track_artificial(tracker, event, result, err);
    } else if (!is_resent_file_header(tracker, event)) {
        status = track_real(tracker, event, err);
        *result = BL_TRACK_IN_FILE;
    }
    if (status != BL_OK || *result != BL_TRACK_IN_FILE)
        place_between_events(tracker, event);
    return status;
}

/* Whether there is nothing to do but add its length. */
static inline bool is_ordinary(const bl_tracker *tracker, const bl_event *event)
{
    static const bool is_special[256] = {[BL_EVENT_ROTATE] = true,
                                         [BL_EVENT_FORMAT_DESCRIPTION] = true,
                                         [BL_EVENT_HEARTBEAT] = true,
                                         [BL_EVENT_HEARTBEAT_V2] = true};
    return event->bytes.size >= BL_EVENT_HEADER_SIZE && !is_special[event->type] &&
           !(event->flags & BL_FLAG_ARTIFICIAL) && tracker->next.file[0] == '\0' &&
           tracker->at.position.file[0] != '\0' &&
           stated_end(event->bytes) == (uint32_t)(tracker->at.position.offset + event->bytes.size);
}

bl_status bl_tracker_update(bl_tracker *tracker, bl_event *event, bl_track_result *result,
                            bl_error *err)
{
    if (!is_ordinary(tracker, event))
        return track_any(tracker, event, result, err);
    count_event(tracker, event, fingerprint_of(event));
    *result = BL_TRACK_IN_FILE;
    return BL_OK;
}
