/*
 * Fetches tokens for SASL OAUTHBEARER with OAuth's client credentials. librdkafka has options for
 * this, but Debian's and Ubuntu's builds of it lack the code, so the same options are served here.
 */
#ifndef BL_SINK_KAFKA_OAUTH_H
#define BL_SINK_KAFKA_OAUTH_H

#include "base/context.h"
#include "sink/kafka/api.h"

/* The texts point into the config's `kafka_options`, and are NULL unless given. */
typedef struct bl_oauth {
    const char *url; /* http[s]://…, or file:PATH for a token that something else renews */
    const char *client_id;
    const char *client_secret;
    const char *scope;
    const char *extensions; /* NAME=VALUE,… */
    const char *method;
} bl_oauth;

/* False for an option that librdkafka must get. */
bool bl_oauth_take_option(bl_oauth *oauth, const char *name, const char *value);

/* Gives the handle a new token, or the reason for having none. */
void bl_oauth_refresh(const bl_oauth *oauth, const bl_context *context, const bl_kafka_api *api,
                      rd_kafka_t *handle);

#endif
