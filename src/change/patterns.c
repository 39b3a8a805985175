#include "change/patterns.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>
#include <stdlib.h>

#include "base/buffer.h"
#include "base/reader.h"

enum {
    PCRE2_MESSAGE_SIZE = 256
};

struct bl_patterns {
    pcre2_match_data *match_data;
    int failure; /* the last PCRE2 matching error, or 0 */
    size_t count;
    pcre2_code **codes;
};

bl_span bl_patterns_next(bl_span *rest)
{
    bl_reader in = bl_reader_over(*rest);
    bool in_braces = false;
    while (bl_reader_left(&in) > 0 && (in_braces || bl_reader_peek(&in) != ',')) {
        uint8_t character = bl_reader_u8(&in);
        if (character == '\\' && bl_reader_left(&in) > 0)
            bl_reader_skip(&in, 1);
        in_braces = character == '{' || (in_braces && character != '}');
    }
    bl_span pattern = bl_span_of(rest->data, rest->size - bl_reader_left(&in));
    bl_reader_skip(&in, bl_reader_left(&in) > 0);
    *rest = bl_reader_rest(&in);
    return bl_span_trim(pattern);
}

/* The list escapes a comma with a backslash, as in a{1\,2}. */
static void unescape_commas(bl_span pattern, bl_buffer *out)
{
    for (bl_reader in = bl_reader_over(pattern); bl_reader_left(&in) > 0;) {
        uint8_t character = bl_reader_u8(&in);
        if (character != '\\' || bl_reader_peek(&in) != ',')
            bl_buffer_byte(out, character);
    }
}

static bl_status fail_compile(bl_span pattern, int code, bl_error *err)
{
    if (code == PCRE2_ERROR_HEAP_FAILED)
        return bl_fail_memory(err);
    PCRE2_UCHAR why[PCRE2_MESSAGE_SIZE];
    pcre2_get_error_message(code, why, sizeof why);
    return bl_fail(err, BL_USAGE, "\"%.*s\" is not a valid regular expression: %s",
                   BL_SPAN_ARGS(pattern), (const char *)why);
}

static bl_patterns *new_patterns(void)
{
    bl_patterns *patterns = calloc(1, sizeof *patterns);
    if (patterns && (patterns->match_data = pcre2_match_data_create(1, NULL)))
        return patterns;
    free(patterns);
    return NULL;
}

bl_status bl_patterns_add(bl_patterns **patterns, bl_span expression, bool any_case, bl_error *err)
{
    if (!*patterns && !(*patterns = new_patterns()))
        return bl_fail_memory(err);
    bl_patterns *list = *patterns;
    pcre2_code **codes = reallocarray(list->codes, list->count + 1, sizeof(pcre2_code *));
    if (!codes)
        return bl_fail_memory(err);
    list->codes = codes;

    uint32_t options = PCRE2_ANCHORED | PCRE2_UTF | PCRE2_MATCH_INVALID_UTF;
    int code = 0;
    PCRE2_SIZE offset = 0;
    codes[list->count] =
        pcre2_compile(expression.size > 0 ? expression.data : (PCRE2_SPTR) "", expression.size,
                      any_case ? options | PCRE2_CASELESS : options, &code, &offset, NULL);
    if (!codes[list->count])
        return fail_compile(expression, code, err);
    list->count++;
    return BL_OK;
}

bl_status bl_patterns_compile(bl_span list, bl_patterns **out, bl_error *err)
{
    bl_patterns *patterns = new_patterns();
    bl_buffer text = {0};
    bl_status status = patterns ? BL_OK : bl_fail_memory(err);
    while (status == BL_OK && list.size > 0) {
        bl_buffer_reset(&text);
        unescape_commas(bl_patterns_next(&list), &text);
        status = text.failed ? bl_fail_memory(err)
                             : bl_patterns_add(&patterns, bl_buffer_view(&text), true, err);
    }
    bl_buffer_clear(&text);
    if (status == BL_OK)
        *out = patterns;
    else
        bl_patterns_free(patterns);
    return status;
}

void bl_patterns_free(bl_patterns *patterns)
{
    if (!patterns)
        return;
    for (size_t i = 0; i < patterns->count; i++)
        pcre2_code_free(patterns->codes[i]);
    free((void *)patterns->codes);
    pcre2_match_data_free(patterns->match_data);
    free(patterns);
}

static bool matches(bl_patterns *patterns, size_t index, const char *name, uint32_t options)
{
    int result = pcre2_match(patterns->codes[index], (PCRE2_SPTR)name, strlen(name), 0, options,
                             patterns->match_data, NULL);
    if (result < PCRE2_ERROR_PARTIAL)
        patterns->failure = result;
    return result >= 0 || result == PCRE2_ERROR_PARTIAL;
}

static bool any_matches(bl_patterns *patterns, const char *name, uint32_t options)
{
    for (size_t i = 0; i < patterns->count; i++) {
        if (matches(patterns, i, name, options))
            return true;
    }
    return false;
}

bool bl_patterns_match(bl_patterns *patterns, const char *name)
{
    return any_matches(patterns, name, PCRE2_ENDANCHORED);
}

bool bl_patterns_match_one(bl_patterns *patterns, size_t index, const char *name)
{
    return matches(patterns, index, name, PCRE2_ENDANCHORED);
}

bool bl_patterns_match_prefix(bl_patterns *patterns, const char *prefix)
{
    return any_matches(patterns, prefix, PCRE2_PARTIAL_HARD);
}

bl_status bl_patterns_status(const bl_patterns *patterns, bl_error *err)
{
    if (!patterns || patterns->failure == 0)
        return BL_OK;
    PCRE2_UCHAR why[PCRE2_MESSAGE_SIZE];
    pcre2_get_error_message(patterns->failure, why, sizeof why);
    return bl_fail(err, BL_FAILED, "cannot match a name against a regular expression: %s",
                   (const char *)why);
}
