/* mysql://user:password@host:port?name=value */
#ifndef BL_CLIENT_URL_H
#define BL_CLIENT_URL_H

#include "client/settings.h"

/* Error messages never quote a part of the URL that could belong to the password. */
BL_MUST_USE bl_status bl_url_parse(const char *url, bl_settings *settings, bl_error *err);

#endif
