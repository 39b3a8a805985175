/* Stands in for curl.c in builds without libcurl's header. */
#include "http/http.h"

#ifndef BL_HAVE_CURL
#define NO_CURL \
    "this binlane was built without HTTP. Install libcurl4-openssl-dev and build it again"

bl_status bl_http_new(const bl_context *context, const bl_http_options *options, bl_http **out,
                      bl_error *err)
{
    (void)context;
    (void)options;
    (void)out;
    return bl_fail(err, BL_USAGE, NO_CURL);
}

void bl_http_free(bl_http *http)
{
    (void)http;
}

bl_status bl_http_post(bl_http *http, const bl_http_request *request, bl_http_reply *reply,
                       bl_error *err)
{
    (void)http;
    (void)request;
    (void)reply;
    return bl_fail(err, BL_USAGE, NO_CURL);
}
#endif
