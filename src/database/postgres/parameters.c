/* Reads the URL as a source's is read, and leaves the hosts and its own parameters to libpq. */
#include "client/endpoint.h"
#include "client/url.h"
#include "database/postgres/postgres.h"

static const char *const presets[][2] = {
    {"fallback_application_name", "binlane"},
    {"keepalives_idle", "30"},
    {"keepalives_interval", "10"},
    {"keepalives_count", "6"},
};

/* For the parameters of a MySQL URL. */
static const char *const libpq_names[BL_SETTING_COUNT] = {
    [BL_SET_SSL_MODE] = "sslmode",
    [BL_SET_SSL_CA] = "sslrootcert",
    [BL_SET_SSL_CERT] = "sslcert",
    [BL_SET_SSL_KEY] = "sslkey",
};
static const char *const ssl_modes[] = {"disabled", "preferred", "required", "verify-ca",
                                        "verify-identity"};
static const char *const libpq_modes[] = {"disable", "prefer", "require", "verify-ca",
                                          "verify-full"};

/* Of two values for one key, libpq takes the later. */
static bl_status add(bl_postgres_parameters *parameters, const char *key, const char *value,
                     bl_error *err)
{
    bool ok = !value || (bl_text_list_add(&parameters->keys, key) &&
                         bl_text_list_add(&parameters->values, value));
    return ok ? BL_OK : bl_fail_memory(err);
}

static bl_status add_translated(bl_postgres_parameters *parameters, const char *key,
                                const char *value, bl_error *err)
{
    bl_setting setting = bl_setting_named(bl_span_text(key));
    if (setting < BL_SETTING_COUNT && libpq_names[setting])
        key = libpq_names[setting];
    size_t mode = bl_keyword_index(bl_span_text(value), ssl_modes, BL_COUNT(ssl_modes));
    if (strcmp(key, "sslmode") == 0 && mode < BL_COUNT(ssl_modes))
        value = libpq_modes[mode];
    /* As for the source, ssl-ca turns verification on. */
    if (setting == BL_SET_SSL_CA &&
        bl_find_name(&parameters->keys, "sslmode") == parameters->keys.count &&
        add(parameters, "sslmode", "verify-ca", err) != BL_OK)
        return bl_failure(err);
    return add(parameters, key, value, err);
}

static bl_status add_query(bl_postgres_parameters *parameters, bl_span query, bl_error *err)
{
    if (query.size > 0 && memchr(query.data, '@', query.size))
        return bl_fail(err, BL_USAGE,
                       "the URL has an @ after a ?. In a password, write ? as %%3F; in a "
                       "parameter, write @ as %%40");
    bl_status status = BL_OK;
    while (status == BL_OK && query.size > 0) {
        bl_span pair = bl_span_split(&query, '&');
        bl_buffer key = {0};
        bl_buffer value = {0};
        bl_buffer_span(&key, bl_span_split(&pair, '='));
        status = bl_url_decode(pair, &value, err);
        if (status == BL_OK && key.size > 0)
            status = add_translated(parameters, bl_buffer_terminated(&key),
                                    bl_buffer_terminated(&value), err);
        bl_buffer_clear(&key);
        bl_secret_clear(&value);
    }
    return status;
}

static bl_status add_place(bl_postgres_parameters *parameters, const bl_url_parts *parts,
                           bl_error *err)
{
    bl_buffer url = {0};
    bl_buffer_printf(&url, "postgresql://%.*s/%.*s", BL_SPAN_ARGS(parts->address),
                     BL_SPAN_ARGS(parts->path));
    bl_status status = add(parameters, "dbname", bl_buffer_terminated(&url), err);
    if (status == BL_OK)
        status = bl_buffer_check(&url, err);
    bl_buffer_clear(&url);
    for (size_t i = 0; status == BL_OK && i < BL_COUNT(presets); i++)
        status = add(parameters, presets[i][0], presets[i][1], err);
    return status;
}

bl_status bl_postgres_read_url(const char *address, const char *password_file,
                               bl_postgres_parameters *parameters, bl_error *err)
{
    bl_settings account = {0};
    bl_url_parts parts;
    bl_status status = bl_url_split(address, &account, &parts, err);
    if (status == BL_OK && password_file &&
        bl_password_file_read(password_file, &account, err) != BL_OK)
        status = bl_error_wrap(err, "--to-password-file");
    if (status == BL_OK)
        status = add_place(parameters, &parts, err);
    if (status == BL_OK)
        status = add_query(parameters, parts.query, err);
    if (status == BL_OK)
        status = add(parameters, "user", account.values[BL_SET_USER], err);
    if (status == BL_OK)
        status = add(parameters, "password", account.values[BL_SET_PASSWORD], err);
    bl_settings_clear(&account);
    return status == BL_OK ? add(parameters, "client_encoding", "UTF8", err) : status;
}
