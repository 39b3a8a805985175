/* GTID sets as text, in events and in dump requests. */
#include <stdio.h>

#include "binlog/gtid_set.h"

#define TAGGED_FORMAT UINT64_C(1)
#define ORIGIN_COUNT_MASK ((UINT64_C(1) << 48) - 1)
#define GTID_LIST_COUNT_MASK ((UINT32_C(1) << 28) - 1)

static bool is_valid(bl_gtid_range range)
{
    return range.first > 0 && range.first <= range.last && range.last < INT64_MAX;
}

static bool parse_uuid(bl_span text, uint8_t uuid[BL_UUID_SIZE])
{
    bl_reader in = bl_reader_over(text);
    for (size_t i = 0; i < BL_UUID_SIZE; i++) {
        if (bl_reader_peek(&in) == '-')
            bl_reader_skip(&in, 1);
        int high = bl_hex_digit(bl_reader_u8(&in));
        int low = bl_hex_digit(bl_reader_u8(&in));
        if (high < 0 || low < 0)
            return false;
        uuid[i] = (uint8_t)(high << 4 | low);
    }
    return bl_reader_left(&in) == 0;
}

static bool parse_range(bl_span text, bl_gtid_range *range)
{
    bool single = memchr(text.data, '-', text.size) == NULL;
    if (!bl_span_to_u64(bl_span_trim(bl_span_split(&text, '-')), &range->first))
        return false;
    range->last = range->first;
    return (single || bl_span_to_u64(bl_span_trim(text), &range->last)) && is_valid(*range);
}

static bool parse_mariadb(bl_span text, bl_gtid *gtid)
{
    uint64_t domain = 0;
    uint64_t server_id = 0;
    *gtid = (bl_gtid){.kind = BL_GTID_MARIADB};
    bool valid = bl_span_to_u64(bl_span_split(&text, '-'), &domain) &&
                 bl_span_to_u64(bl_span_split(&text, '-'), &server_id) &&
                 bl_span_to_u64(text, &gtid->number);
    gtid->domain = (uint32_t)domain;
    gtid->server_id = (uint32_t)server_id;
    return valid && domain <= UINT32_MAX && server_id <= UINT32_MAX;
}

static bl_status fail_syntax(bl_span item, bl_error *err)
{
    item.size = item.size < 120 ? item.size : 120;
    return bl_fail(err, BL_USAGE,
                   "\"%.*s\" is neither UUID:1-5 (MySQL) nor DOMAIN-SERVER-NUMBER (MariaDB)",
                   BL_SPAN_ARGS(item));
}

static bl_status parse_item(bl_gtid_set *set, bl_span item, bl_error *err)
{
    bl_gtid gtid;
    if (parse_mariadb(item, &gtid))
        return bl_gtid_set_add(set, &gtid, err);

    bl_span rest = item;
    bl_gtid_origin origin = {0};
    bool has_range = false;
    if (!parse_uuid(bl_span_trim(bl_span_split(&rest, ':')), origin.uuid))
        return fail_syntax(item, err);
    while (rest.size > 0) {
        bl_span part = bl_span_trim(bl_span_split(&rest, ':'));
        bl_gtid_range range;
        has_range = parse_range(part, &range);
        if (has_range && bl_gtid_set_add_range(set, &origin, range, err) != BL_OK)
            return bl_failure(err);
        if (!has_range && (part.size == 0 || !bl_gtid_origin_set_tag(&origin, part)))
            return fail_syntax(item, err);
    }
    return has_range ? BL_OK : fail_syntax(item, err);
}

bl_status bl_gtid_set_parse(bl_gtid_set *set, bl_span text, bl_error *err)
{
    while (text.size > 0) {
        bl_span item = bl_span_trim(bl_span_split(&text, ','));
        /* The mysql client prints the line break after each comma as an escape. */
        if (bl_span_starts_with(item, "\\n"))
            item = bl_span_of(item.data + 2, item.size - 2);
        if (item.size > 0 && parse_item(set, item, err) != BL_OK)
            return bl_failure(err);
    }
    return BL_OK;
}

bl_status bl_gtid_parse(bl_span text, bl_gtid *gtid, bl_error *err)
{
    bl_gtid_set set = {0};
    bl_status status = bl_gtid_set_parse(&set, text, err);
    *gtid = (bl_gtid){0};
    if (status == BL_OK && set.domain_count > 0) {
        *gtid = set.domains[0];
    } else if (status == BL_OK && set.origin_count > 0) {
        gtid->kind = BL_GTID_MYSQL;
        gtid->origin = set.origins[0].origin;
        gtid->number = set.origins[0].ranges[0].first;
    }
    bl_gtid_set_clear(&set);
    return status;
}

static void format_origin(const bl_gtid_ranges *list, bool with_uuid, bl_buffer *out)
{
    if (with_uuid) {
        char uuid[36];
        bl_uuid_format(list->origin.uuid, uuid);
        bl_buffer_append(out, uuid, sizeof uuid);
    }
    if (list->origin.tag[0] != '\0')
        bl_buffer_printf(out, ":%s", list->origin.tag);
    for (size_t i = 0; i < list->count; i++) {
        bl_buffer_printf(out, ":%" PRIu64, list->ranges[i].first);
        if (list->ranges[i].last > list->ranges[i].first)
            bl_buffer_printf(out, "-%" PRIu64, list->ranges[i].last);
    }
}

void bl_gtid_set_format(const bl_gtid_set *set, bl_buffer *out)
{
    for (size_t i = 0; i < set->origin_count; i++) {
        const bl_gtid_ranges *list = &set->origins[i];
        bool new_uuid =
            i == 0 || memcmp(list->origin.uuid, list[-1].origin.uuid, BL_UUID_SIZE) != 0;
        if (new_uuid && i > 0)
            bl_buffer_byte(out, ',');
        format_origin(list, new_uuid, out);
    }
    for (size_t i = 0; i < set->domain_count; i++) {
        char text[BL_GTID_TEXT_SIZE];
        bl_gtid_format(&set->domains[i], text);
        bl_buffer_printf(out, "%s%s", i + set->origin_count > 0 ? "," : "", text);
    }
}

bl_gtid_summary bl_gtid_set_summary(const bl_gtid_set *set)
{
    bl_gtid_summary summary;
    bl_buffer text = {0};
    int room = (int)(sizeof summary.text - sizeof "...");
    bl_gtid_set_format(set, &text);
    (void)snprintf(summary.text, sizeof summary.text, "%.*s%s", room, bl_buffer_terminated(&text),
                   text.size > (size_t)room ? "..." : "");
    bl_buffer_clear(&text);
    return summary;
}

void bl_gtid_set_encode(const bl_gtid_set *set, bl_buffer *out)
{
    bool tagged = false;
    for (size_t i = 0; i < set->origin_count; i++)
        tagged |= set->origins[i].origin.tag[0] != '\0';
    uint64_t count = set->origin_count;
    bl_buffer_le(out, tagged ? TAGGED_FORMAT << 56 | count << 8 | TAGGED_FORMAT : count, 8);

    for (size_t i = 0; i < set->origin_count; i++) {
        const bl_gtid_ranges *list = &set->origins[i];
        bl_buffer_append(out, list->origin.uuid, BL_UUID_SIZE);
        if (tagged) {
            bl_buffer_byte(out, (uint8_t)(strlen(list->origin.tag) << 1));
            bl_buffer_text(out, list->origin.tag);
        }
        bl_buffer_le(out, list->count, 8);
        for (size_t range = 0; range < list->count; range++) {
            bl_buffer_le(out, list->ranges[range].first, 8);
            bl_buffer_le(out, list->ranges[range].last + 1, 8);
        }
    }
}

static bl_status read_origin(bl_gtid_set *set, bl_reader *in, bool tagged, bl_error *err)
{
    bl_gtid_origin origin = {0};
    bl_span uuid = bl_reader_bytes(in, BL_UUID_SIZE);
    memcpy(origin.uuid, uuid.data, uuid.size);
    if (tagged && !bl_gtid_origin_set_tag(&origin, bl_reader_bytes(in, bl_reader_varint(in))))
        bl_reader_invalidate(in);
    for (uint64_t left = bl_reader_u64(in); left > 0 && !bl_reader_overran(in); left--) {
        bl_gtid_range range;
        range.first = bl_reader_u64(in);
        range.last = bl_reader_u64(in) - 1;
        if (!is_valid(range))
            bl_reader_invalidate(in);
        else if (bl_gtid_set_add_range(set, &origin, range, err) != BL_OK)
            return bl_failure(err);
    }
    return BL_OK;
}

static bl_status read_previous_gtids(bl_gtid_set *set, bl_reader *in, bl_error *err)
{
    /* With GTIDs off, MySQL 5.7 may write the event with nothing in it. */
    uint64_t left = bl_reader_left(in) > 0 ? bl_reader_u64(in) : 0;
    bool tagged = left >> 56 == TAGGED_FORMAT;
    if (tagged)
        left = left >> 8 & ORIGIN_COUNT_MASK;
    bl_status status = BL_OK;
    for (; status == BL_OK && left > 0 && !bl_reader_overran(in); left--)
        status = read_origin(set, in, tagged, err);
    return status;
}

/* The list has a GTID for each server of each domain, and a domain's newest comes last. */
static bl_status read_gtid_list(bl_gtid_set *set, bl_reader *in, bl_gtid_set *to_skip,
                                bl_error *err)
{
    bl_status status = BL_OK;
    for (uint32_t left = bl_reader_u32(in) & GTID_LIST_COUNT_MASK; left > 0; left--) {
        bl_gtid gtid = {.kind = BL_GTID_MARIADB};
        gtid.domain = bl_reader_u32(in);
        gtid.server_id = bl_reader_u32(in);
        gtid.number = bl_reader_u64(in);
        if (bl_reader_overran(in) || (status = bl_gtid_set_add(set, &gtid, err)) != BL_OK)
            break;
        bl_gtid_set_note_reached(to_skip, &gtid);
    }
    return status;
}

bl_status bl_gtid_set_read_event(bl_gtid_set *set, const bl_event *event, bl_gtid_set *to_skip,
                                 bl_error *err)
{
    bl_reader in = bl_reader_over(event->body);
    bl_status status = event->type == BL_EVENT_GTID_LIST ? read_gtid_list(set, &in, to_skip, err)
                                                         : read_previous_gtids(set, &in, err);
    if (status == BL_OK && bl_reader_overran(&in))
        return bl_fail(err, BL_CORRUPT, "its list of GTIDs is malformed");
    return status;
}
