/* Names and messages can come from a server, so they are escaped wherever they are shown. */
#include <errno.h>
#include <string.h>
#include <time.h>

#include "cli.h"

/* The length of the printable UTF-8 character at `text`, or 0. */
static size_t printable_size(const unsigned char *text)
{
    unsigned char first = text[0];
    if (first < 0x80)
        return first >= 0x20 && first != 0x7f;
    size_t size = first >= 0xf0 ? 4 : 2 + (first >= 0xe0);
    uint32_t code = first & (0x7fU >> size);
    for (size_t i = 1; i < size; i++) {
        if ((text[i] & 0xc0) != 0x80)
            return 0;
        code = code << 6 | (text[i] & 0x3fU);
    }
    static const uint32_t least[] = {0, 0, 0xa0, 0x800, 0x10000};
    bool surrogate = code >= 0xd800 && code < 0xe000;
    return first >= 0xc2 && first <= 0xf4 && code >= least[size] && code <= 0x10ffff && !surrogate
               ? size
               : 0;
}

static void put_escaped(FILE *out, const char *text, bool json)
{
    for (const unsigned char *at = (const unsigned char *)text; *at;) {
        size_t size = printable_size(at);
        if (size == 0) {
            fprintf(out, json ? "\\u%04x" : "\\x%02x", *at++);
            continue;
        }
        if (json && (*at == '"' || *at == '\\'))
            putc('\\', out);
        fwrite(at, 1, size, out);
        at += size;
    }
}

void put_text(FILE *out, const char *text)
{
    put_escaped(out, text, false);
}

void put_json_string(FILE *out, const char *text)
{
    if (!text) {
        fputs("null", out);
        return;
    }
    putc('"', out);
    put_escaped(out, text, true);
    putc('"', out);
}

void put_time(FILE *out, uint64_t seconds)
{
    time_t time = (time_t)seconds;
    struct tm parts;
    char text[32];
    if (gmtime_r(&time, &parts) && strftime(text, sizeof text, "%Y-%m-%dT%H:%M:%SZ", &parts))
        fputs(text, out);
}

const char *plural(uint64_t count)
{
    return count == 1 ? "" : "s";
}

bl_status flush_output(bl_error *err)
{
    if (fflush(stdout) == 0 && !ferror(stdout))
        return BL_OK;
    int number = errno;
    clearerr(stdout);
    if (number == EPIPE)
        return BL_STOPPED;
    return fail(err, BL_FAILED, "cannot write to standard output: %s", strerror(number));
}
