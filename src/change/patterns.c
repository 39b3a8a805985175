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
    pcre2_code *codes[];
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

static size_t count_patterns(bl_span list)
{
    size_t count = 0;
    for (; list.size > 0; count++)
        bl_patterns_next(&list);
    return count;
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

static bl_status compile(bl_span pattern, pcre2_code **out, bl_error *err)
{
    const uint32_t options = PCRE2_ANCHORED | PCRE2_CASELESS | PCRE2_UTF | PCRE2_MATCH_INVALID_UTF;
    bl_buffer text = {0};
    unescape_commas(pattern, &text);
    PCRE2_SPTR source = (PCRE2_SPTR)bl_buffer_terminated(&text);
    int code = PCRE2_ERROR_HEAP_FAILED;
    PCRE2_SIZE offset = 0;
    if (!text.failed)
        *out = pcre2_compile(source, PCRE2_ZERO_TERMINATED, options, &code, &offset, NULL);
    bl_buffer_clear(&text);
    return *out ? BL_OK : fail_compile(pattern, code, err);
}

bl_status bl_patterns_compile(bl_span list, bl_patterns **out, bl_error *err)
{
    size_t count = count_patterns(list);
    bl_patterns *patterns = calloc(1, sizeof *patterns + count * sizeof(pcre2_code *));
    if (!patterns)
        return bl_fail_memory(err);
    patterns->match_data = pcre2_match_data_create(1, NULL);
    bl_status status = patterns->match_data ? BL_OK : bl_fail_memory(err);
    while (status == BL_OK && patterns->count < count)
        status = compile(bl_patterns_next(&list), &patterns->codes[patterns->count++], err);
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
    pcre2_match_data_free(patterns->match_data);
    free(patterns);
}

static bool any_matches(bl_patterns *patterns, const char *name, uint32_t options, int least_result)
{
    for (size_t i = 0; i < patterns->count; i++) {
        int result = pcre2_match(patterns->codes[i], (PCRE2_SPTR)name, strlen(name), 0, options,
                                 patterns->match_data, NULL);
        if (result < PCRE2_ERROR_PARTIAL)
            patterns->failure = result;
        else if (result != PCRE2_ERROR_NOMATCH && result >= least_result)
            return true;
    }
    return false;
}

bool bl_patterns_match(bl_patterns *patterns, const char *name)
{
    return any_matches(patterns, name, PCRE2_ENDANCHORED, 0);
}

bool bl_patterns_match_prefix(bl_patterns *patterns, const char *prefix)
{
    return any_matches(patterns, prefix, PCRE2_PARTIAL_HARD, PCRE2_ERROR_PARTIAL);
}

bl_status bl_patterns_status(const bl_patterns *patterns, bl_error *err)
{
    if (patterns->failure == 0)
        return BL_OK;
    PCRE2_UCHAR why[PCRE2_MESSAGE_SIZE];
    pcre2_get_error_message(patterns->failure, why, sizeof why);
    return bl_fail(err, BL_FAILED, "cannot match a name against a regular expression: %s",
                   (const char *)why);
}
