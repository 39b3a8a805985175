#include "debezium/connect/settings.h"

#include <stdarg.h>
#include <stdio.h>

enum {
    LONGEST_REASON = 512
};

bl_kc_settings bl_kc_settings_under(const bl_kc_settings *settings, const char *more)
{
    bl_kc_settings inner = *settings;
    inner.prefix = bl_kc_printf(settings->scope, "%s%s.", settings->prefix, more);
    return inner;
}

void bl_kc_refuse(const bl_kc_settings *settings, const char *name, const char *format, ...)
{
    char reason[LONGEST_REASON];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(reason, sizeof reason, format, arguments);
    va_end(arguments);
    bl_buffer *out = settings->findings->refusals;
    bl_buffer_printf(out, "%s%s%s: %s", out->size > 0 ? "; " : "", settings->prefix, name, reason);
}

/* The property without the prefix. Empty if it has another. */
static bl_span after_prefix(const bl_kc_settings *settings, size_t index)
{
    const char *property = settings->properties->items[index];
    bool matches = bl_span_starts_with(bl_span_text(property), settings->prefix);
    return bl_span_text(matches ? property + strlen(settings->prefix) : "");
}

const char *bl_kc_setting(const bl_kc_settings *settings, const char *name, const char *fallback)
{
    const char *found = fallback;
    for (size_t i = 0; i < settings->properties->count; i++) {
        bl_span value = after_prefix(settings, i);
        if (!bl_span_is(bl_span_split(&value, '='), name))
            continue;
        settings->findings->used[i] = true;
        found = bl_kc_copy_text(settings->scope, bl_span_trim(value));
    }
    return found;
}

const char *bl_kc_setting_if_any(const bl_kc_settings *settings, const char *name)
{
    const char *value = bl_kc_setting(settings, name, "");
    return value[0] ? value : NULL;
}

const char *bl_kc_setting_needed(const bl_kc_settings *settings, const char *name)
{
    const char *value = bl_kc_setting_if_any(settings, name);
    if (!value)
        bl_kc_refuse(settings, name, "it is missing");
    return value;
}

bool bl_kc_is_class(const char *given, const char *full_name)
{
    return strcmp(given, full_name) == 0 || strcmp(given, strrchr(full_name, '.') + 1) == 0;
}

int bl_kc_setting_choice(const bl_kc_settings *settings, const char *name, const char *choices)
{
    const char *value = bl_kc_setting_if_any(settings, name);
    int index = value ? bl_span_index_among(choices, bl_span_text(value)) : 0;
    if (index < 0)
        bl_kc_refuse(settings, name, "\"%s\" is not one of %s", value, choices);
    return index < 0 ? 0 : index;
}

bool bl_kc_setting_is_on(const bl_kc_settings *settings, const char *name, bool fallback)
{
    bool is_other = bl_kc_setting_choice(settings, name, fallback ? "true|false" : "false|true");
    return fallback != is_other;
}

bool bl_kc_settings_allow_defaults(const bl_kc_settings *settings, bool wanted)
{
    bool replaces = wanted && !settings->keeps_nulls;
    settings->findings->replaces_nulls |= replaces;
    return replaces;
}

bool bl_kc_setting_replaces_nulls(const bl_kc_settings *settings)
{
    return bl_kc_settings_allow_defaults(
        settings, bl_kc_setting_is_on(settings, "replace.null.with.default", true));
}

bl_kc_list bl_kc_list_split(bl_kc_scope *scope, const char *text, char separator)
{
    bl_kc_list list = {0};
    for (bl_span rest = bl_span_text(text); rest.size > 0;) {
        bl_span item = bl_span_trim(bl_span_split(&rest, separator));
        if (item.size == 0)
            continue;
        const char **items =
            (const char **)bl_kc_grow(scope, (void *)list.items, list.count, sizeof *items);
        if (!items)
            break;
        items[list.count++] = bl_kc_copy_text(scope, item);
        list.items = items;
    }
    return list;
}

bl_kc_list bl_kc_setting_list(const bl_kc_settings *settings, const char *name)
{
    return bl_kc_list_split(settings->scope, bl_kc_setting(settings, name, ""), ',');
}

bool bl_kc_list_has(bl_kc_list list, const char *item)
{
    for (size_t i = 0; i < list.count; i++) {
        if (strcmp(list.items[i], item) == 0)
            return true;
    }
    return false;
}

bl_span bl_kc_list_lookup(bl_kc_list list, const char *name)
{
    for (size_t i = list.count; i-- > 0;) {
        bl_span value = bl_span_text(list.items[i]);
        if (bl_span_is(bl_span_trim(bl_span_split(&value, ':')), name))
            return bl_span_trim(value);
    }
    return bl_span_of(NULL, 0);
}

void bl_kc_settings_accept(const bl_kc_settings *settings, const char *names)
{
    bl_kc_list list = bl_kc_list_split(settings->scope, names, '|');
    for (size_t i = 0; i < list.count; i++)
        bl_kc_setting(settings, list.items[i], NULL);
}

void bl_kc_settings_accept_all(const bl_kc_settings *settings)
{
    for (size_t i = 0; i < settings->properties->count; i++)
        settings->findings->used[i] |= after_prefix(settings, i).size > 0;
}

void bl_kc_setting_only(const bl_kc_settings *settings, const char *name, const char *values)
{
    const char *value = bl_kc_setting_if_any(settings, name);
    if (value && bl_span_index_among(values, bl_span_text(value)) < 0)
        bl_kc_refuse(settings, name, "%s%s is supported", values[0] ? "only " : "no value", values);
}
