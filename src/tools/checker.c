#include "tools/checker.h"

#include <stdarg.h>
#include <stdio.h>

#include "database/target.h"

void bl_checker_report(bl_checker *checker, bl_severity severity, const char *name,
                       const char *format, ...)
{
    char message[BL_ERROR_SIZE];
    va_list args;
    va_start(args, format);
    (void)vsnprintf(message, sizeof message, format, args);
    va_end(args);
    const char *fix = checker->fix.size > 0 ? bl_buffer_terminated(&checker->fix) : NULL;
    checker->out_of_memory |= checker->fix.failed;
    bl_finding finding = {severity, name, message, checker->fix.failed ? NULL : fix};
    checker->report(checker->user, &finding);
    bl_buffer_reset(&checker->fix);
}

bool bl_checker_is_for_database(const bl_checker *checker)
{
    return bl_dialect_of(checker->context.config->to) != NULL;
}

const char *bl_checker_variable(const bl_checker *checker, const char *name)
{
    const char *value = bl_map_get(&checker->variables, bl_span_text(name));
    return value ? value : "";
}

bool bl_checker_variable_is(const bl_checker *checker, const char *name, const char *value)
{
    return bl_span_is_nocase(bl_span_text(bl_checker_variable(checker, name)), value);
}

bool bl_checker_since(const bl_checker *checker, uint32_t mysql, uint32_t mariadb)
{
    uint32_t least = bl_connection_is_mariadb(checker->connection) ? mariadb : mysql;
    return bl_connection_version(checker->connection) >= least;
}

const char *bl_checker_fix_variable(bl_checker *checker, const char *name, const char *value)
{
    bool persists = bl_checker_since(checker, 80000, UINT32_MAX);
    bl_buffer_printf(&checker->fix, "SET %s %s = %s", persists ? "PERSIST" : "GLOBAL", name, value);
    return persists ? "" : ". Set it in the server's option file too, or a restart undoes the fix";
}
