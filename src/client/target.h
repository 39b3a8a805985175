/* Where to connect and as whom, gathered from the options, the URL, files and the environment. */
#ifndef BL_CLIENT_TARGET_H
#define BL_CLIENT_TARGET_H

#include "base/config.h"
#include "client/settings.h"

typedef enum bl_ssl_mode {
    BL_SSL_DISABLED,
    BL_SSL_PREFERRED,
    BL_SSL_REQUIRED,
    BL_SSL_VERIFY_CA,
    BL_SSL_VERIFY_IDENTITY
} bl_ssl_mode;

typedef struct bl_target {
    bl_settings settings;        /* user, host and port are always set */
    const char *password_origin; /* for messages; NULL without a password */
    bl_ssl_mode ssl_mode;
    bool may_fetch_key;
    char name[320];
} bl_target;

/* Files are read on every call, so a reconnect picks up a rotated password. */
BL_MUST_USE bl_status bl_target_init(bl_target *target, const bl_config *config, bl_error *err);
void bl_target_clear(bl_target *target);

static inline const char *bl_target_get(const bl_target *target, bl_setting setting)
{
    return target->settings.values[setting];
}

#endif
