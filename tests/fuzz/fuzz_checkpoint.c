/* A stored checkpoint that decodes must encode to a record that reads back the same. */
#include "fuzz.h"
#include "resume/checkpoint.h"

/* Decodes `stored`, and appends it encoded again. False if it is refused. */
static bool reencode(bl_span stored, bl_buffer *out)
{
    bl_checkpoint checkpoint = {0};
    bl_error err;
    bl_status status = bl_checkpoint_decode(&checkpoint, stored, &err);
    require(status == BL_OK || status == BL_CORRUPT);
    if (status == BL_OK)
        bl_buffer_json(out, bl_checkpoint_encode(&checkpoint));
    require(!out->failed);
    bl_checkpoint_clear(&checkpoint);
    return status == BL_OK;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    bl_buffer first = {0};
    bl_buffer second = {0};
    if (reencode(bl_span_of(data, size), &first)) {
        require(reencode(bl_buffer_view(&first), &second));
        require(bl_span_equal(bl_buffer_view(&first), bl_buffer_view(&second)));
    }
    bl_buffer_clear(&first);
    bl_buffer_clear(&second);
    return 0;
}
