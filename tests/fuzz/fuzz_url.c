/* Any text as a URL, and as a percent-encoded password, which must come back unchanged. */
#include "base/buffer.h"
#include "client/url.h"
#include "fuzz.h"

static void check_password_round_trip(const char *password)
{
    bl_settings settings = {0};
    bl_buffer url = {0};
    bl_error err;
    bl_buffer_text(&url, "mysql://user:");
    for (const char *at = password; *at; at++)
        bl_buffer_printf(&url, strchr("?%", *at) ? "%%%02x" : "%c", *at);
    bl_buffer_text(&url, "@host");
    require(bl_url_parse(bl_buffer_terminated(&url), &settings, &err) == BL_OK);
    require(strcmp(settings.values[BL_SET_PASSWORD], password) == 0);
    bl_settings_clear(&settings);
    bl_buffer_clear(&url);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    bl_settings settings = {0};
    bl_error err;
    char *text = bl_span_dup(bl_span_of(data, size));
    require(text);
    bl_status status = bl_url_parse(text, &settings, &err);
    require(status == BL_OK || status == BL_USAGE);
    check_password_round_trip(text);
    bl_settings_clear(&settings);
    free(text);
    return 0;
}
