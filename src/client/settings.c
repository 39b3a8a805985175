#include "client/settings.h"

#include "base/text_list.h"

static const char *const setting_names[BL_SETTING_COUNT] = {
    [BL_SET_USER] = "user",
    [BL_SET_PASSWORD] = "password",
    [BL_SET_HOST] = "host",
    [BL_SET_PORT] = "port",
    [BL_SET_SOCKET] = "socket",
    [BL_SET_SSL_MODE] = "ssl-mode",
    [BL_SET_SSL_CA] = "ssl-ca",
    [BL_SET_SSL_CERT] = "ssl-cert",
    [BL_SET_SSL_KEY] = "ssl-key",
    [BL_SET_SERVER_PUBLIC_KEY] = "server-public-key",
    [BL_SET_GET_SERVER_PUBLIC_KEY] = "get-server-public-key",
};

size_t bl_keyword_index(bl_span name, const char *const *names, size_t count)
{
    char dashed[32];
    if (!bl_span_copy(name, dashed, sizeof dashed))
        return count;
    for (char *at = dashed; (at = strchr(at, '_')) != NULL;)
        *at = '-';
    size_t index = 0;
    while (index < count && !bl_span_is_nocase(bl_span_text(dashed), names[index]))
        index++;
    return index;
}

bl_setting bl_setting_named(bl_span name)
{
    static const char *const mysql_spelling[] = {"server-public-key-path"};
    if (bl_keyword_index(name, mysql_spelling, 1) == 0)
        return BL_SET_SERVER_PUBLIC_KEY;
    return (bl_setting)bl_keyword_index(name, setting_names, BL_SETTING_COUNT);
}

void bl_settings_unset(bl_settings *settings, bl_setting setting)
{
    bl_text_wipe(settings->values[setting]);
    settings->values[setting] = NULL;
}

void bl_settings_clear(bl_settings *settings)
{
    for (bl_setting setting = 0; setting < BL_SETTING_COUNT; setting++)
        bl_settings_unset(settings, setting);
}

bl_status bl_settings_put(bl_settings *settings, bl_setting setting, bl_span value, bl_error *err)
{
    bl_settings_unset(settings, setting);
    if (value.size == 0 && setting != BL_SET_PASSWORD)
        return BL_OK;
    settings->values[setting] = bl_span_dup(value);
    return settings->values[setting] ? BL_OK : bl_fail_memory(err);
}
