#include "client/target.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "client/text_file.h"
#include "wire/proof.h"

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

/* The place of `name` in `names`, or `count`. */
static size_t find_name(bl_span name, const char *const *names, size_t count)
{
    char dashed[32];
    if (!bl_span_copy(name, dashed, sizeof dashed))
        return count;
    for (char *at = dashed; (at = strchr(at, '_')) != NULL;)
        *at = '-';
    size_t place = 0;
    while (place < count && !bl_span_is_nocase(bl_span_text(dashed), names[place]))
        place++;
    return place;
}

bl_setting bl_setting_named(bl_span name)
{
    static const char *const mysql_spelling[] = {"server-public-key-path"};
    if (find_name(name, mysql_spelling, 1) == 0)
        return BL_SET_SERVER_PUBLIC_KEY;
    return (bl_setting)find_name(name, setting_names, BL_SETTING_COUNT);
}

static void forget(bl_settings *settings, bl_setting setting)
{
    char *text = settings->of[setting];
    if (text)
        explicit_bzero(text, strlen(text));
    free(text);
    settings->of[setting] = NULL;
}

void bl_settings_clear(bl_settings *settings)
{
    for (bl_setting setting = 0; setting < BL_SETTING_COUNT; setting++)
        forget(settings, setting);
}

bl_status bl_settings_put(bl_settings *settings, bl_setting setting, bl_span value, bl_error *err)
{
    forget(settings, setting);
    if (value.size == 0 && setting != BL_SET_PASSWORD)
        return BL_OK;
    settings->of[setting] = bl_span_dup(value);
    return settings->of[setting] ? BL_OK : bl_fail_memory(err);
}

/* Sources are taken strongest first, and each fills only what is still open. */
static bl_status fill(bl_target *target, const char *const *values, const char *origin,
                      bl_error *err)
{
    bl_status status = BL_OK;
    if (!target->password_origin && values[BL_SET_PASSWORD])
        target->password_origin = origin;
    for (bl_setting setting = 0; status == BL_OK && setting < BL_SETTING_COUNT; setting++) {
        if (values[setting] && !target->settings.of[setting])
            status =
                bl_settings_put(&target->settings, setting, bl_span_text(values[setting]), err);
    }
    return status;
}

static bl_status take_options(bl_target *target, const bl_config *config, bl_error *err)
{
    const char *values[BL_SETTING_COUNT] = {
        [BL_SET_PASSWORD] = config->password,
        [BL_SET_SOCKET] = config->socket,
        [BL_SET_SSL_MODE] = config->ssl_mode,
        [BL_SET_SSL_CA] = config->ssl_ca,
        [BL_SET_SSL_CERT] = config->ssl_cert,
        [BL_SET_SSL_KEY] = config->ssl_key,
        [BL_SET_SERVER_PUBLIC_KEY] = config->server_public_key,
        [BL_SET_GET_SERVER_PUBLIC_KEY] = config->get_server_public_key ? "true" : NULL,
    };
    return fill(target, values, "the password option", err);
}

static bl_status take_password(bl_target *target, const char *password, const char *origin,
                               bl_error *err)
{
    const char *values[BL_SETTING_COUNT] = {[BL_SET_PASSWORD] = password};
    return fill(target, values, origin, err);
}

/* The first line that is not empty. Spaces in it belong to the password. */
static bl_status take_password_file(bl_target *target, const char *path, bl_error *err)
{
    bl_buffer text = {0};
    bl_status status = bl_text_file_read(path, &text, err);
    bl_span rest = bl_buffer_view(&text);
    bl_span line = {0};
    while (line.size == 0 && rest.size > 0)
        line = bl_span_split(&rest, '\n');
    if (status == BL_OK && bl_span_trim(rest).size > 0)
        status = bl_fail(err, BL_USAGE,
                         "%s has several lines, and must hold the password alone. For an option "
                         "file with a [client] group, use --defaults-file",
                         path);
    if (status == BL_OK && !target->password_origin) {
        bool is_padded = bl_span_trim(line).size < line.size;
        target->password_origin =
            is_padded ? "--password-file and starts or ends with a space" : "--password-file";
        status = bl_settings_put(&target->settings, BL_SET_PASSWORD, line, err);
    }
    bl_secret_clear(&text);
    return status == BL_OK ? BL_OK : bl_error_wrap(err, "--password-file");
}

static bl_status take_url(bl_target *target, const char *url, bl_error *err)
{
    bl_settings found = {0};
    bl_status status = bl_url_parse(url, &found, err);
    if (status == BL_OK)
        status = fill(target, (const char *const *)found.of, "the URL", err);
    bl_settings_clear(&found);
    return status;
}

static bool is_local(const char *host)
{
    return !host || strcmp(host, "localhost") == 0;
}

static bl_status take_option_file(bl_target *target, const char *path, const char *origin,
                                  bl_error *err)
{
    bl_settings found = {0};
    bl_status status = bl_option_file_read(path, &found, err);
    /* A socket in the file must not lead away from the server that is named elsewhere. */
    const char *host = bl_target_get(target, BL_SET_HOST);
    if (!is_local(host ? host : found.of[BL_SET_HOST]) || bl_target_get(target, BL_SET_PORT))
        forget(&found, BL_SET_SOCKET);
    if (status == BL_OK)
        status = fill(target, (const char *const *)found.of, origin, err);
    bl_settings_clear(&found);
    return status;
}

static bl_status take_home_file(bl_target *target, bl_error *err)
{
    char path[4096];
    const char *home = getenv("HOME");
    if (!home || snprintf(path, sizeof path, "%s/.my.cnf", home) >= (int)sizeof path ||
        access(path, R_OK) != 0)
        return BL_OK;
    return take_option_file(target, path, "~/.my.cnf", err);
}

static bl_status take_defaults(bl_target *target, bl_error *err)
{
    const char *user = getenv("USER");
    const char *values[BL_SETTING_COUNT] = {
        [BL_SET_USER] = user && *user ? user : "root",
        [BL_SET_HOST] = "localhost",
        [BL_SET_PORT] = "3306",
        /* As in MySQL's own clients, naming an authority asks for the check. */
        [BL_SET_SSL_MODE] = bl_target_get(target, BL_SET_SSL_CA) ? "verify_ca" : "preferred",
        [BL_SET_GET_SERVER_PUBLIC_KEY] = "false",
    };
    return fill(target, values, NULL, err);
}

static bl_status gather(bl_target *target, const bl_config *config, bl_error *err)
{
    bl_status status = take_options(target, config, err);
    if (status == BL_OK && config->password_file)
        status = take_password_file(target, config->password_file, err);
    if (status == BL_OK && config->url)
        status = take_url(target, config->url, err);
    if (status == BL_OK && config->defaults_file)
        status = take_option_file(target, config->defaults_file, "--defaults-file", err);
    if (status == BL_OK)
        status = take_password(target, getenv("MYSQL_PWD"), "MYSQL_PWD", err);
    if (status == BL_OK && !target->password_origin && !config->defaults_file)
        status = take_home_file(target, err);
    return status == BL_OK ? take_defaults(target, err) : status;
}

static bl_status interpret(bl_target *target, bl_error *err)
{
    static const char *const modes[] = {"disabled", "preferred", "required", "verify-ca",
                                        "verify-identity"};
    static const char *const no_then_yes[] = {"false", "true", "0", "1", "off", "on", "no", "yes"};
    char *const *text = target->settings.of;

    size_t mode = find_name(bl_span_text(text[BL_SET_SSL_MODE]), modes, BL_COUNT(modes));
    if (mode == BL_COUNT(modes))
        return bl_fail(err, BL_USAGE,
                       "ssl-mode must be disabled, preferred, required, verify_ca or "
                       "verify_identity");
    target->ssl_mode = (bl_ssl_mode)mode;

    size_t answer = find_name(bl_span_text(text[BL_SET_GET_SERVER_PUBLIC_KEY]), no_then_yes,
                              BL_COUNT(no_then_yes));
    if (answer == BL_COUNT(no_then_yes))
        return bl_fail(err, BL_USAGE, "get-server-public-key must be true or false");
    target->may_fetch_key = answer % 2 == 1;

    uint64_t port = 0;
    if (!bl_span_to_u64(bl_span_text(text[BL_SET_PORT]), &port) || port == 0 || port > UINT16_MAX)
        return bl_fail(err, BL_USAGE, "the port must be a number from 1 to 65535");
    if (text[BL_SET_SOCKET])
        (void)snprintf(target->name, sizeof target->name, "%s", text[BL_SET_SOCKET]);
    else
        (void)snprintf(target->name, sizeof target->name,
                       strchr(text[BL_SET_HOST], ':') ? "[%s]:%u" : "%s:%u", text[BL_SET_HOST],
                       (unsigned)port);
    return BL_OK;
}

bl_status bl_target_init(bl_target *target, const bl_config *config, bl_error *err)
{
    *target = (bl_target){0};
    if (!config->url && !config->socket && !config->defaults_file)
        return bl_fail(err, BL_USAGE, "no server is named. Give a URL, as in mysql://user@host");
    bl_status status = gather(target, config, err);
    return status == BL_OK ? interpret(target, err) : status;
}

void bl_target_clear(bl_target *target)
{
    bl_settings_clear(&target->settings);
}
