#include "base/error.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

BL_PRINTF(2, 0) static void append_list(bl_error *err, const char *format, va_list args)
{
    size_t used = strlen(err->message);
    (void)vsnprintf(err->message + used, sizeof err->message - used, format, args);
}

BL_PRINTF(2, 3) static void append(bl_error *err, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    append_list(err, format, args);
    va_end(args);
}

static void reset(bl_error *err, bl_status status)
{
    err->status = status;
    err->server_code = 0;
    err->message[0] = '\0';
}

void bl_error_set(bl_error *err, bl_status status, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    reset(err, status);
    append_list(err, format, args);
    va_end(args);
}

void bl_error_set_errno(bl_error *err, bl_status status, int number, const char *format, ...)
{
    char reason[128];
    va_list args;
    va_start(args, format);
    reset(err, status);
    append_list(err, format, args);
    va_end(args);
    append(err, ": %s", strerror_r(number, reason, sizeof reason));
}

void bl_error_prepend(bl_error *err, const char *format, ...)
{
    bl_error cause = *err;
    va_list args;
    va_start(args, format);
    err->message[0] = '\0';
    append_list(err, format, args);
    va_end(args);
    append(err, ": %s", cause.message);
}

void bl_error_append(bl_error *err, const char *format, ...)
{
    size_t used = strlen(err->message);
    va_list args;
    append(err, used > 0 && err->message[used - 1] == '.' ? " " : ". ");
    va_start(args, format);
    append_list(err, format, args);
    va_end(args);
}
