/* A GTID set from text or from an event must print as text that reads back the same. */
#include <stdlib.h>

#include "binlog/gtid_set.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void check_round_trip(bl_gtid_set *set)
{
    bl_buffer text = {0};
    bl_gtid_set again = {0};
    bl_error err;
    bl_gtid_set_format(set, &text);
    if (bl_gtid_set_parse(&again, bl_buffer_view(&text), &err) != BL_OK ||
        !bl_gtid_set_covers(&again, set) || !bl_gtid_set_covers(set, &again))
        abort();
    bl_gtid_set_clear(&again);
    bl_gtid_set_clear(set);
    bl_buffer_clear(&text);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const uint8_t types[] = {BL_EVENT_PREVIOUS_GTIDS, BL_EVENT_GTID_LIST, BL_EVENT_GTID,
                                    BL_EVENT_TAGGED_GTID, BL_EVENT_MARIADB_GTID};
    bl_span bytes = bl_span_of(data, size);
    bl_gtid_set set = {0};
    bl_gtid_set skip = {0};
    bl_error err;
    (void)!bl_gtid_set_parse(&set, bytes, &err);
    check_round_trip(&set);
    for (size_t i = 0; i < BL_COUNT(types); i++) {
        bl_event event = {.type = types[i], .body = bytes};
        bl_gtid_event opening;
        if (i < 2)
            (void)!bl_gtid_set_read_event(&set, &event, &skip, &err);
        else if (bl_gtid_event_parse(&event, &opening, &err) == BL_OK)
            (void)!bl_gtid_set_add(&set, &opening.gtid, &err);
        check_round_trip(&set);
    }
    return 0;
}
