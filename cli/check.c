#include "cli.h"

static const char *const severity_names[] = {
    [BL_SEVERITY_OK] = "ok", [BL_SEVERITY_WARNING] = "warning", [BL_SEVERITY_ERROR] = "error"};

typedef struct tally {
    bool json;
    size_t errors;
} tally;

static void print_json(const bl_finding *finding)
{
    printf("{\"severity\":\"%s\",\"name\":\"%s\",\"message\":", severity_names[finding->severity],
           finding->name);
    put_json_string(stdout, finding->message);
    fputs(",\"fix\":", stdout);
    put_json_string(stdout, finding->fix);
    fputs("}\n", stdout);
}

static void print_text(const bl_finding *finding)
{
    printf("%-7s %s: ", severity_names[finding->severity], finding->name);
    put_text(stdout, finding->message);
    if (finding->fix) {
        fputs("\n        fix: ", stdout);
        put_text(stdout, finding->fix);
        putchar(';');
    }
    putchar('\n');
}

static void print_finding(void *user, const bl_finding *finding)
{
    tally *found = user;
    if (finding->severity == BL_SEVERITY_ERROR)
        found->errors++;
    if (found->json)
        print_json(finding);
    else
        print_text(finding);
}

bl_status run_check(const invocation *call, bl_error *err)
{
    tally found = {.json = call->json};
    bl_status status = take_input(call, call->operand_count, INPUT_SERVER, err);
    if (status == BL_OK)
        status = bl_check(call->config, print_finding, &found, err);
    if (status == BL_OK)
        status = flush_output(err);
    if (status == BL_OK && found.errors > 0)
        return fail(err, BL_BLOCKED, "%s is not ready: %zu %s to fix",
                    bl_config_get(call->config, "to") ? "the server or the target" : "the server",
                    found.errors, found.errors == 1 ? "error" : "errors");
    return status;
}
