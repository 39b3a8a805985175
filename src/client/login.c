/* Connects, negotiates TLS and authenticates. */
#include "client/channel.h"
#include "os/text_file.h"
#include "wire/auth.h"
#include "wire/server_errors.h"

static bl_status receive_greeting(bl_channel *channel, bl_greeting *greeting, bl_error *err)
{
    bl_span payload = {0};
    bl_status status = bl_channel_receive(channel, BL_UNTIL_DEADLINE, &payload, err);
    if (status == BL_FAILED)
        return bl_error_advise(err, "Check that a MySQL or MariaDB server listens at this address");
    return status == BL_OK ? bl_packet_read_greeting(payload, greeting, err) : status;
}

/* The channel takes over `*tls` once it is in use. */
static bl_status negotiate_tls(bl_channel *channel, const bl_endpoint *endpoint,
                               const bl_greeting *greeting, bl_tls **tls, bl_error *err)
{
    if (!greeting->offers_tls && endpoint->ssl_mode < BL_SSL_REQUIRED)
        return BL_OK;
    if (!greeting->offers_tls)
        return bl_fail(err, BL_BLOCKED,
                       "ssl-mode requires TLS, but the server does not offer it. Give the server "
                       "a certificate, or on a trusted network use ssl-mode=preferred");
    /* Plaintext that is already buffered would be mistaken for data received over TLS. */
    if (bl_framer_has_bytes(&channel->framer))
        return bl_fail(err, BL_FAILED, "stray bytes arrived before the TLS handshake");

    bl_buffer request = {0};
    bl_packet_write_tls_request(&request, greeting);
    bl_status status = bl_buffer_check(&request, err);
    if (status == BL_OK)
        status = bl_channel_send(channel, bl_buffer_view(&request), err);
    bl_buffer_clear(&request);
    if (status != BL_OK)
        return status;
    const char *password = bl_endpoint_get(endpoint, BL_SET_PASSWORD);
    if (greeting->claims_mariadb && password && password[0] != '\0' &&
        !bl_endpoint_get(endpoint, BL_SET_SSL_CA))
        bl_tls_allow_proof_by_password(*tls);
    channel->tls = *tls;
    *tls = NULL;
    return bl_channel_start_tls(channel, err);
}

static bl_status connect_and_greet(bl_channel *channel, const bl_endpoint *endpoint, bool with_tls,
                                   bl_greeting *greeting, bl_error *err)
{
    bl_tls *tls = NULL;
    bl_status status = with_tls ? bl_tls_new(endpoint, &channel->socket, &tls, err) : BL_OK;
    if (status == BL_OK)
        status = bl_socket_connect(&channel->socket, endpoint, channel->idle_timeout_ms, err);
    if (status == BL_OK)
        status = receive_greeting(channel, greeting, err);
    greeting->wants_scripts = endpoint->wants_scripts;
    if (status == BL_OK && with_tls)
        status = negotiate_tls(channel, endpoint, greeting, &tls, err);
    bl_tls_free(tls);
    return status;
}

static bl_status exchange_auth_packets(bl_channel *channel, const bl_credentials *credentials,
                                       const bl_greeting *greeting, bl_error *err)
{
    bl_auth auth;
    bl_status status = bl_auth_start(&auth, credentials, greeting, err);
    if (status == BL_OK) {
        do {
            bl_span payload = {0};
            status =
                auth.has_reply ? bl_channel_send(channel, bl_buffer_view(&auth.reply), err) : BL_OK;
            if (status == BL_OK)
                status = bl_channel_receive(channel, BL_UNTIL_DEADLINE, &payload, err);
            if (status == BL_OK)
                status = bl_auth_step(&auth, payload, err);
        } while (status == BL_AGAIN);
    }
    bl_auth_clear(&auth);
    return status;
}

static bl_status authenticate(bl_channel *channel, const bl_endpoint *endpoint,
                              const bl_greeting *greeting, bl_error *err)
{
    const char *password = bl_endpoint_get(endpoint, BL_SET_PASSWORD);
    const char *key_path = bl_endpoint_get(endpoint, BL_SET_SERVER_PUBLIC_KEY);
    bl_buffer key = {0};
    bl_status status = key_path ? bl_text_file_read(key_path, &key, err) : BL_OK;
    if (status == BL_OK && key_path && key.size == 0)
        status = bl_fail(err, BL_USAGE, "the server-public-key file %s is empty", key_path);
    bl_credentials credentials = {
        .user = bl_endpoint_get(endpoint, BL_SET_USER),
        .password = bl_span_text(password ? password : ""),
        .server_key = bl_buffer_view(&key),
        .may_fetch_key = endpoint->may_fetch_key,
        .over_tls = channel->tls != NULL,
        .over_socket = bl_endpoint_get(endpoint, BL_SET_SOCKET) != NULL,
        .unproven_certificate =
            channel->tls ? bl_tls_unproven_fingerprint(channel->tls) : (bl_span){0},
    };
    if (status == BL_OK)
        status = exchange_auth_packets(channel, &credentials, greeting, err);
    bl_buffer_clear(&key);
    return status;
}

static bl_status add_advice(const bl_endpoint *endpoint, bl_error *err)
{
    switch (err->server_code) {
    case BL_ER_ACCESS_DENIED:
    case BL_ER_ACCESS_DENIED_NO_PASSWORD:
        if (!endpoint->password_origin)
            return bl_error_advise(
                err, "No password was given: put it in the URL, in MYSQL_PWD or in a %s",
                endpoint->password_option);
        return bl_error_advise(err,
                               "Check the user and the password, which came from %s, and whether "
                               "the account requires TLS or a client certificate",
                               endpoint->password_origin);
    case BL_ER_HOST_IS_BLOCKED:
        return bl_error_advise(err, "Clear the server's host cache");
    case BL_ER_HOST_NOT_PRIVILEGED:
        return bl_error_advise(err, "Create an account for this host with CREATE USER");
    case BL_ER_PASSWORD_EXPIRED:
        return bl_error_advise(err, "Set a new one with ALTER USER");
    case BL_ER_SECURE_TRANSPORT_REQUIRED:
        return bl_error_advise(err, "Use ssl-mode=required");
    default:
        return err->status;
    }
}

bl_status bl_channel_open(bl_channel *channel, const bl_endpoint *endpoint, bl_error *err)
{
    bl_greeting greeting = {0};
    const bl_context *context = channel->socket.context;
    bool optional = endpoint->ssl_mode == BL_SSL_PREFERRED;
    bool with_tls = optional ? !bl_endpoint_get(endpoint, BL_SET_SOCKET)
                             : endpoint->ssl_mode != BL_SSL_DISABLED;
    bl_status status = connect_and_greet(channel, endpoint, with_tls, &greeting, err);
    /* Old builds of MySQL 5.7 offer TLS, but only in versions that OpenSSL has dropped. */
    if (status == BL_BLOCKED && optional && channel->tls) {
        bl_log(context, BL_LOG_WARNING, "going on without TLS, as ssl-mode=preferred allows: %s",
               err->message);
        bl_channel_clear(channel);
        status = connect_and_greet(channel, endpoint, false, &greeting, err);
    }
    if (status == BL_OK)
        status = authenticate(channel, endpoint, &greeting, err);
    return bl_is_error(status) ? add_advice(endpoint, err) : status;
}
