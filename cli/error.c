#include <stdarg.h>

#include "cli.h"

bl_status fail(bl_error *err, bl_status status, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    *err = (bl_error){.status = status};
    (void)vsnprintf(err->message, sizeof err->message, format, args);
    va_end(args);
    return status;
}
