/* Records that belong together, such as a begin and its first change. No checkpoint splits them. */
#include "capture/internal.h"

static bl_change *items_of(const bl_capture *capture)
{
    return (bl_change *)capture->queue.data;
}

void bl_capture_queue(bl_capture *capture, const bl_change *change)
{
    size_t size = capture->queue.size;
    bl_buffer_append(&capture->queue, change, sizeof *change);
    if (capture->queue.size > size) {
        bl_table_retain(change->table);
        capture->queued_count++;
    }
}

bl_status bl_capture_queue_change(bl_capture *capture, bl_error *err)
{
    bl_capture_queue(capture, &capture->change);
    return bl_buffer_check(&capture->queue, err);
}

bl_change *bl_capture_take_queued(bl_capture *capture)
{
    return &items_of(capture)[capture->queue.size / sizeof(bl_change) - capture->queued_count--];
}

void bl_capture_empty_queue(bl_capture *capture)
{
    for (size_t i = 0; i < capture->queue.size / sizeof(bl_change); i++)
        bl_table_release(items_of(capture)[i].table);
    capture->queue.size = 0;
    capture->queued_count = 0;
}
