#include "source/relay_log.h"

static bool is_outside_transactions(uint8_t type)
{
    return type == BL_EVENT_FORMAT_DESCRIPTION || type == BL_EVENT_ROTATE ||
           type == BL_EVENT_STOP || type == BL_EVENT_PREVIOUS_GTIDS || type == BL_EVENT_GTID_LIST ||
           type == BL_EVENT_BINLOG_CHECKPOINT || type == BL_EVENT_START_ENCRYPTION ||
           type == BL_EVENT_INCIDENT;
}

bool bl_relay_log_track(bl_relay_log *relay, bl_tracker *tracker, bl_event *event)
{
    bl_tracker_count(tracker, event);
    if (is_outside_transactions(event->type))
        return true;
    relay->has_seen_gtid |= bl_is_gtid_event(event->type);
    relay->may_be_in_transaction = relay->has_seen_gtid && event->type != BL_EVENT_XID &&
                                   event->type != BL_EVENT_TRANSACTION_PAYLOAD;
    return relay->has_seen_gtid;
}
