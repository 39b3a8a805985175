#include "debezium/connect/regex.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

enum {
    MESSAGE_SIZE = 256,
    LONGEST_RESULT = 1024 /* four times Kafka's longest topic name */
};

struct bl_kc_regex {
    pcre2_code *code;
    pcre2_match_data *match;
    bl_span replacement; /* in PCRE2's syntax */
};

static void free_regex(void *object)
{
    bl_kc_regex *regex = object;
    pcre2_match_data_free(regex->match);
    pcre2_code_free(regex->code);
}

bl_kc_regex *bl_kc_regex_new(const bl_kc_settings *settings, const char *name, const char *pattern)
{
    bl_kc_regex *regex = pattern ? bl_kc_new(settings->scope, 1, sizeof *regex) : NULL;
    if (!regex || !bl_kc_own(settings->scope, regex, free_regex))
        return NULL;
    int code = 0;
    PCRE2_SIZE offset = 0;
    regex->code =
        pcre2_compile((PCRE2_SPTR)pattern, strlen(pattern), PCRE2_UTF, &code, &offset, NULL);
    if (!regex->code) {
        PCRE2_UCHAR why[MESSAGE_SIZE];
        pcre2_get_error_message(code, why, sizeof why);
        bl_kc_refuse(settings, name, "\"%s\" is not a valid regular expression: %s", pattern,
                     (const char *)why);
        return NULL;
    }
    regex->match = pcre2_match_data_create_from_pattern(regex->code, NULL);
    settings->scope->failed |= !regex->match;
    return regex->match ? regex : NULL;
}

/* Reads what follows a $. Java takes as many digits as still name a group. Negative for none. */
static int take_group(const bl_kc_regex *regex, const char **at, bl_kc_scope *scope)
{
    uint32_t count = 0;
    pcre2_pattern_info(regex->code, PCRE2_INFO_CAPTURECOUNT, &count);
    const char *end = strchr(*at, '}');
    if (**at == '{' && end) {
        const char *name = bl_kc_copy_text(scope, bl_span_of(*at + 1, (size_t)(end - *at) - 1));
        *at = end + 1;
        return pcre2_substring_number_from_name(regex->code, (PCRE2_SPTR)name);
    }
    if (!bl_is_digit(**at))
        return -1;
    int group = *(*at)++ - '0';
    while (bl_is_digit(**at) && group * 10 + **at - '0' <= (int)count)
        group = group * 10 + *(*at)++ - '0';
    return group <= (int)count ? group : -1;
}

void bl_kc_regex_set_replacement(bl_kc_regex *regex, const bl_kc_settings *settings,
                                 const char *name, const char *replacement)
{
    if (!regex || !replacement)
        return;
    bl_buffer *out = bl_kc_text_start(settings->scope);
    int group = 0;
    for (const char *at = replacement; *at && group >= 0;) {
        char character = *at++;
        if (character == '$') {
            group = take_group(regex, &at, settings->scope);
            bl_buffer_printf(out, "${%d}", group);
            continue;
        }
        if (character == '\\' && *at)
            character = *at++;
        bl_buffer_printf(out, character == '$' ? "$%c" : "%c", character);
    }
    regex->replacement = bl_kc_text_end(settings->scope);
    if (group < 0)
        bl_kc_refuse(settings, name, "a $ in \"%s\" names no group of the expression", replacement);
}

static bl_status fail_match(int code, bl_error *err)
{
    PCRE2_UCHAR why[MESSAGE_SIZE];
    pcre2_get_error_message(code, why, sizeof why);
    return bl_fail(err, BL_BLOCKED, "the regular expression fails: %s", (const char *)why);
}

bl_status bl_kc_regex_replace(const bl_kc_regex *regex, bl_span text, bl_kc_scope *scope,
                              bl_span *out, bl_error *err)
{
    int code = pcre2_match(regex->code, text.data, text.size, 0, PCRE2_ANCHORED | PCRE2_ENDANCHORED,
                           regex->match, NULL);
    *out = code >= 0 ? text : bl_span_of(NULL, 0);
    if (code < 0 || !regex->replacement.data)
        return code >= PCRE2_ERROR_NOMATCH ? BL_OK : fail_match(code, err);
    PCRE2_UCHAR result[LONGEST_RESULT];
    PCRE2_SIZE size = sizeof result;
    code = pcre2_substitute(regex->code, text.data, text.size, 0, PCRE2_SUBSTITUTE_UNSET_EMPTY,
                            regex->match, NULL, regex->replacement.data, regex->replacement.size,
                            result, &size);
    if (code == PCRE2_ERROR_NOMEMORY)
        return bl_fail(err, BL_BLOCKED, "the new name would have over %d bytes", LONGEST_RESULT);
    if (code < 0)
        return fail_match(code, err);
    *out = bl_span_of(bl_kc_copy_text(scope, bl_span_of(result, size)), size);
    return bl_kc_scope_check(scope, err);
}

bl_status bl_kc_regex_on_topic(const bl_kc_regex *regex, const bl_kc_record *record, bl_span *out,
                               bl_error *err)
{
    if (record->topic_varies)
        return bl_kc_regex_replace(regex, record->topic, record->scratch, out, err);
    bl_span *known = bl_kc_cache_get(record->scope, regex, record->topic.data);
    if (!known) {
        if (!(known = bl_kc_take(record->scope, sizeof *known)))
            return bl_fail_memory(err);
        if (bl_kc_regex_replace(regex, record->topic, record->scope, known, err) != BL_OK)
            return bl_failure(err);
        bl_kc_cache_put(record->scope, regex, record->topic.data, known);
    }
    *out = *known;
    return BL_OK;
}

bl_status bl_kc_regex_route(const bl_kc_regex *regex, bl_kc_record *record, bl_error *err)
{
    bl_span topic = {0};
    bl_status status = bl_kc_regex_on_topic(regex, record, &topic, err);
    if (topic.data)
        record->topic = topic;
    return status;
}

static bl_kc_regex *read_pair(const bl_kc_settings *settings, const char *name,
                              const char *replacement_name, const char *pattern)
{
    bl_kc_regex *regex = bl_kc_regex_new(settings, name, pattern);
    if (pattern)
        bl_kc_regex_set_replacement(regex, settings, replacement_name,
                                    bl_kc_setting_needed(settings, replacement_name));
    return regex;
}

bl_kc_sharding bl_kc_sharding_read(const bl_kc_settings *settings, const bl_kc_settings *of_key,
                                   const char *key_field)
{
    bl_kc_sharding made = {.key_field = bl_kc_setting(of_key, "key.field.name", key_field)};
    made.topic = read_pair(settings, "topic.regex", "topic.replacement",
                           bl_kc_setting_needed(settings, "topic.regex"));
    made.identifier = read_pair(of_key, "key.field.regex", "key.field.replacement",
                                bl_kc_setting_if_any(of_key, "key.field.regex"));
    if (!bl_kc_setting_is_on(of_key, "key.enforce.uniqueness", true))
        made.key_field = NULL;
    return made;
}
