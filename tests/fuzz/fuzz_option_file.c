/* A MySQL option file, and a second one that it can include. */
#include "client/option_file.h"
#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    bl_settings settings = {0};
    bl_error err;
    fake_files_set(bl_span_of(data, size));
    bl_status status = bl_option_file_read("main", &settings, &err);
    require(status == BL_OK || (status == BL_USAGE && strstr(err.message, "main")));
    bl_settings_clear(&settings);
    return 0;
}
