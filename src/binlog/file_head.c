#include "binlog/file_head.h"

enum {
    START_TIME_OFFSET = 52 /* in a format description's body */
};

static void read_description(bl_file_head *head, const bl_event *event)
{
    bl_reader in = bl_reader_over(event->body);
    bl_reader_skip(&in, START_TIME_OFFSET);
    head->after_restart = bl_reader_u32(&in) != 0;
    head->is_read = true;
    head->format = event->format;
    head->format.relay_log = event->flags & BL_FLAG_RELAY_LOG;
    head->time = event->timestamp;
    head->server_id = event->server_id;
    head->in_use = event->flags & BL_FLAG_FILE_IN_USE;
}

bl_status bl_file_head_add(bl_file_head *head, const bl_event *event, bl_error *err)
{
    if (event->type == BL_EVENT_FORMAT_DESCRIPTION && !head->is_read) {
        read_description(head, event);
        return head->format.relay_log ? BL_OK : BL_AGAIN;
    }
    if (event->type == BL_EVENT_START_ENCRYPTION)
        return BL_AGAIN;
    if (event->type != BL_EVENT_PREVIOUS_GTIDS && event->type != BL_EVENT_GTID_LIST)
        return BL_OK;
    bl_status status = bl_gtid_set_read_event(&head->earlier, event, &(bl_gtid_set){0}, err);
    head->lists_gtids = status == BL_OK;
    return status;
}

void bl_file_head_clear(bl_file_head *head)
{
    bl_gtid_set_clear(&head->earlier);
    *head = (bl_file_head){0};
}
