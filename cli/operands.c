/* Turns a command's operands into options. */
#include <string.h>

#include "cli.h"

bl_status take_input(const invocation *call, size_t count, int allowed, bl_error *err)
{
    const command *chosen = call->command;
    bool server = count > 0 ? allowed == INPUT_SERVER || strstr(call->operands[0], "://") != NULL
                            : bl_config_get(call->config, "url") != NULL;
    if (!(allowed & (server ? INPUT_SERVER : INPUT_FILES)) || (server ? count > 1 : count == 0))
        return fail(err, BL_USAGE, "usage: binlane %s %s [options]; see `binlane %s --help`",
                    chosen->name, chosen->operands, chosen->name);
    bl_status status = BL_OK;
    for (size_t i = 0; status == BL_OK && i < count; i++)
        status = bl_config_set(call->config, server ? "url" : "file", call->operands[i], err);
    return status;
}

bl_status take_state_name(const invocation *call, const char *operand, bl_error *err)
{
    return bl_config_set(call->config, strstr(operand, "://") ? "to" : "state", operand, err);
}
