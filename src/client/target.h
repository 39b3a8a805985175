/* Where to connect and as whom, gathered from the options, the URL, files and the environment. */
#ifndef BL_CLIENT_TARGET_H
#define BL_CLIENT_TARGET_H

#include "base/config.h"
#include "base/span.h"

typedef enum bl_setting {
    BL_SET_USER,
    BL_SET_PASSWORD,
    BL_SET_HOST,
    BL_SET_PORT,
    /* From here on, a URL can have them after its question mark. */
    BL_SET_SOCKET,
    BL_SET_SSL_MODE,
    BL_SET_SSL_CA,
    BL_SET_SSL_CERT,
    BL_SET_SSL_KEY,
    BL_SET_SERVER_PUBLIC_KEY,
    BL_SET_GET_SERVER_PUBLIC_KEY,
    BL_SETTING_COUNT
} bl_setting;

/* What one source says, as text. NULL where it says nothing. */
typedef struct bl_settings {
    char *of[BL_SETTING_COUNT];
} bl_settings;

void bl_settings_clear(bl_settings *settings);
BL_MUST_USE bl_status bl_settings_put(bl_settings *settings, bl_setting setting, bl_span value,
                                      bl_error *err);

/* In any letter case, with dashes or underscores. BL_SETTING_COUNT for an unknown name. */
bl_setting bl_setting_named(bl_span name);

/* No error repeats any part of the URL that could belong to its password. */
BL_MUST_USE bl_status bl_url_parse(const char *url, bl_settings *settings, bl_error *err);

/* Reads the [client] group of a MySQL option file, and of the files that it includes. */
BL_MUST_USE bl_status bl_option_file_read(const char *path, bl_settings *settings, bl_error *err);

typedef enum bl_ssl_mode {
    BL_SSL_DISABLED,
    BL_SSL_PREFERRED,
    BL_SSL_REQUIRED,
    BL_SSL_VERIFY_CA,
    BL_SSL_VERIFY_IDENTITY
} bl_ssl_mode;

typedef struct bl_target {
    bl_settings settings;        /* user, host and port are always there */
    const char *password_origin; /* for messages; NULL without a password */
    bl_ssl_mode ssl_mode;
    bool may_fetch_key;
    char name[320];
} bl_target;

/* Files are read anew each time, so a reconnect picks up a rotated password. */
BL_MUST_USE bl_status bl_target_init(bl_target *target, const bl_config *config, bl_error *err);
void bl_target_clear(bl_target *target);

static inline const char *bl_target_get(const bl_target *target, bl_setting setting)
{
    return target->settings.of[setting];
}

#endif
