/* A --config file in binlane's own format, or a connector's in JSON or Java properties. */
#include "binlane/config.h"
#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    bl_config *config = bl_config_new();
    bl_error err;
    fake_files_set(bl_span_of(data, size));
    bl_status status = bl_config_load(config, "main", &err);
    require(status == BL_OK || (status == BL_USAGE && strstr(err.message, "main")));
    bl_config_free(config);
    return 0;
}
