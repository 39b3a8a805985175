#include <jansson.h>
#include <stdlib.h>
#include <string.h>

#include "cli.h"

/* Parses [STATE] and, if `last` is not NULL, the command's own operand after it. */
static bl_status take_state(const invocation *call, const char **last, bl_error *err)
{
    size_t count = call->operand_count;
    bool named = bl_config_get(call->config, "state") || bl_config_get(call->config, "to");
    if (last && count > 0 && (count == 2 || named || !*last))
        *last = call->operands[--count];
    if (count > 1 || (count == 0 && !named) || (last && !*last))
        return fail(err, BL_USAGE, "usage: binlane %s %s, where STATE is a file or kafka://BROKERS",
                    call->command->name, call->command->operands);
    if (count == 0)
        return BL_OK;
    return take_state_name(call, call->operands[0], err);
}

static void print_value(const json_t *value)
{
    char *text = json_is_string(value) ? NULL : json_dumps(value, JSON_ENCODE_ANY);
    put_text(stdout, text ? text : json_is_string(value) ? json_string_value(value) : "");
    free(text);
}

static void print_field(const char *name, json_t *value)
{
    const char *key = NULL;
    json_t *part = NULL;
    printf("%-16s", name);
    if (!json_is_object(value))
        print_value(value);
    const char *separator = "";
    json_object_foreach(value, key, part)
    {
        printf("%s%s: ", separator, key);
        print_value(part);
        separator = "; ";
    }
    putchar('\n');
}

static void print_state(json_t *state)
{
    const char *name = NULL;
    json_t *value = NULL;
    const char *file = json_string_value(json_object_get(state, "file"));
    printf("%-16s", "position");
    put_text(stdout, file ? file : "none yet");
    if (file)
        printf(":%" JSON_INTEGER_FORMAT, json_integer_value(json_object_get(state, "pos")));
    putchar('\n');
    json_object_foreach(state, name, value)
    {
        for (size_t i = 0; i < json_array_size(value); i++)
            print_field(name, json_array_get(value, i));
        if (!json_is_array(value) && !json_is_null(value) && strcmp(name, "file") != 0 &&
            strcmp(name, "pos") != 0)
            print_field(name, value);
    }
}

static bl_status show(const invocation *call, bl_error *err)
{
    char *text = NULL;
    bl_status status = bl_state_show(call->config, &text, err);
    json_t *state = status == BL_OK && !call->json ? json_loads(text, 0, NULL) : NULL;
    if (state)
        print_state(state);
    else if (status == BL_OK)
        puts(text);
    json_decref(state);
    free(text);
    return status;
}

bl_status show_state_result(const invocation *call, bl_status status, bl_error *err)
{
    return status == BL_OK && call->json ? show(call, err) : status;
}

bl_status run_state_show(const invocation *call, bl_error *err)
{
    bl_status status = take_state(call, NULL, err);
    return status == BL_OK ? show(call, err) : status;
}

typedef bl_status edit_fn(const bl_config *config, const char *operand, bl_error *err);

/* `operand` is what an option gave in place of the last operand, or NULL. */
static bl_status run_edit(const invocation *call, edit_fn *edit, const char *operand, bl_error *err)
{
    bl_status status = take_state(call, &operand, err);
    if (status == BL_OK)
        status = edit(call->config, operand, err);
    return show_state_result(call, status, err);
}

bl_status run_state_set(const invocation *call, bl_error *err)
{
    return run_edit(call, bl_state_set, call->from, err);
}

bl_status run_state_reload(const invocation *call, bl_error *err)
{
    const char *table = NULL;
    bl_status status = take_state(call, &table, err);
    if (status == BL_OK)
        status = bl_state_reload(call->config, table, call->schema, err);
    return show_state_result(call, status, err);
}

bl_status run_state_snapshot(const invocation *call, bl_error *err)
{
    return run_edit(call, bl_state_snapshot, NULL, err);
}

bl_status run_state_skip(const invocation *call, bl_error *err)
{
    bl_status status = take_state(call, NULL, err);
    if (status == BL_OK)
        status = bl_state_skip(call->config, err);
    return show_state_result(call, status, err);
}
