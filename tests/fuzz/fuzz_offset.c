/* An offset for `state import`: Kafka Connect's offsets file, JSON, or an Estuary cursor. */
#include "debezium/offset.h"
#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    json_t *offset = NULL;
    bl_error err;
    bl_status status = bl_import_read(bl_span_of(data, size), "shop", &offset, &err);
    require(status == BL_OK ? json_is_object(offset) : status == BL_USAGE && !offset);
    json_decref(offset);
    return 0;
}
