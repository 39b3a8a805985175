/* --config: a file of NAME = VALUE lines, or a Debezium connector's configuration. */
#include "api/connector_options.h"
#include "api/options.h"
#include "base/config.h"
#include "base/key_value.h"
#include "base/reader.h"
#include "debezium/connector_file.h"
#include "os/expand.h"
#include "os/text_file.h"

enum {
    LONGEST_NAME = 128
};

static const bl_dialect config_dialect = {
    .comment_starts = "#;",
    .key_ends = "=: \t",
    .quoting = BL_QUOTING_SIMPLE,
    .groups = BL_GROUPS_IGNORED,
};

/* --ssl-mode and SSL_MODE both become ssl-mode. */
static void normalize_name(bl_span name, char out[LONGEST_NAME])
{
    bl_reader in = bl_reader_over(name);
    size_t size = 0;
    while (bl_reader_peek(&in) == '-')
        bl_reader_skip(&in, 1);
    while (bl_reader_left(&in) > 0 && size < LONGEST_NAME - 1) {
        uint8_t character = bl_reader_u8(&in);
        if (character >= 'A' && character <= 'Z')
            character += 'a' - 'A';
        out[size++] = (char)(character == '_' ? '-' : character);
    }
    out[size] = '\0';
}

/* ${NAME} and ${NAME:-default}, as in the shell. */
static bl_status resolve_variable(const bl_reference *reference, bl_buffer *out, bl_error *err)
{
    const char *value = bl_environment_get(reference->name);
    bl_reader argument = bl_reader_over(reference->argument);
    bool has_default = bl_reader_u8(&argument) == '-';
    if (has_default && (!value || !value[0]))
        bl_buffer_span(out, bl_reader_rest(&argument));
    else if (value)
        bl_buffer_text(out, value);
    else
        return bl_fail(err, BL_USAGE,
                       "the environment variable %.*s is not set; write $$ for a dollar sign",
                       BL_SPAN_ARGS(reference->name));
    return BL_OK;
}

static bl_status set_expanded(bl_config *config, const char *name, bl_span value, bl_error *err)
{
    static const bl_expansion rules = {.resolve = resolve_variable, .doubled_dollar = true};
    bl_buffer expanded = {0};
    bl_status status = bl_expand(&rules, value, &expanded, err);
    const char *text = bl_buffer_terminated(&expanded);
    if (status == BL_OK)
        status = expanded.failed ? bl_fail_memory(err) : bl_config_set(config, name, text, err);
    bl_secret_clear(&expanded);
    return status;
}

static bl_status set_option(void *config, const bl_entry *entry, bl_error *err)
{
    char name[LONGEST_NAME];
    normalize_name(entry->key, name);
    const bl_option_row *row = bl_option_find(name, err);
    if (!row)
        return BL_USAGE;
    if (strcmp(name, "config") == 0)
        return bl_fail(err, BL_USAGE, "one config file cannot name another");
    if (!entry->has_value && row->kind == BL_OPTION_SWITCH)
        return bl_config_set(config, name, "true", err);
    return set_expanded(config, name, entry->value, err);
}

static bl_status load_text(bl_config *config, const char *path, bl_span text, bl_error *err)
{
    if (bl_span_trim(text).size == 0)
        return bl_fail(err, BL_USAGE, "%s is empty", path);
    json_t *connector = NULL;
    if (bl_connector_read(path, text, &connector, err) != BL_OK)
        return bl_failure(err);
    if (!connector)
        return bl_key_values_parse(&config_dialect, path, text, set_option, config, err);
    bl_status status = bl_connector_apply(config, connector, err);
    bl_connector_free(connector);
    return status == BL_OK ? BL_OK : bl_error_wrap(err, "%s", path);
}

bl_status bl_config_load(bl_config *config, const char *path, bl_error *err)
{
    bl_buffer text = {0};
    bl_status status = bl_text_file_read(path, &text, err);
    if (status == BL_OK)
        status = load_text(config, path, bl_buffer_view(&text), err);
    bl_secret_clear(&text);
    return status;
}
