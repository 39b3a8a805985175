#include "os/expand.h"

#include <stdlib.h>

#include "base/reader.h"

enum {
    LONGEST_VARIABLE_NAME = 512
};

const char *bl_environment_get(bl_span name)
{
    char terminated[LONGEST_VARIABLE_NAME];
    return bl_span_copy(name, terminated, sizeof terminated) ? getenv(terminated) : NULL;
}

/* False, with nothing consumed, unless a reference comes next. */
static bool take_reference(bl_reader *in, bl_reference *out)
{
    bl_reader ahead = *in;
    if (!bl_span_is(bl_reader_bytes(&ahead, 2), "${"))
        return false;
    bl_span rest = bl_reader_rest(&ahead);
    out->argument = bl_span_split(&rest, '}');
    size_t size = out->argument.size + strlen("${}");
    if (size > bl_reader_left(in))
        return false;
    out->whole = bl_reader_bytes(in, size);
    out->name = bl_span_split(&out->argument, ':');
    return true;
}

bl_status bl_expand(const bl_expansion *rules, bl_span text, bl_buffer *out, bl_error *err)
{
    /* Room now saves growing, which would leave copies of a password in freed memory. */
    bl_buffer_reserve(out, text.size);
    for (bl_reader in = bl_reader_over(text); bl_reader_left(&in) > 0;) {
        bl_reference reference;
        if (take_reference(&in, &reference)) {
            if (rules->resolve(&reference, out, err) != BL_OK)
                return bl_failure(err);
            continue;
        }
        uint8_t character = bl_reader_u8(&in);
        if (rules->doubled_dollar && character == '$' && bl_reader_peek(&in) == '$')
            bl_reader_skip(&in, 1);
        bl_buffer_byte(out, character);
    }
    return bl_buffer_check(out, err);
}
