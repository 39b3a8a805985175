/* The command line. A config file is read first, then BINLANE_ variables, and flags last. */
#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "cli.h"

enum {
    LONGEST_NAME = 64
};

typedef struct flag {
    const bl_option *option;
    char *value; /* points into argv; NULL for a switch without a value */
} flag;

typedef struct flags {
    flag *items;
    size_t count;
} flags;

static bool asks_for_help(const char *word)
{
    return strcmp(word, "--help") == 0 || strcmp(word, "-h") == 0;
}

/* How many words name the command, or 0. */
static int match_command(const command *candidate, int argc, char **argv)
{
    size_t first = strcspn(candidate->name, " ");
    if (strlen(argv[0]) != first || strncmp(argv[0], candidate->name, first) != 0)
        return 0;
    if (candidate->name[first] == '\0')
        return 1;
    return argc > 1 && strcmp(argv[1], candidate->name + first + 1) == 0 ? 2 : 0;
}

static bl_status choose_command(int argc, char **argv, invocation *call, int *words, bl_error *err)
{
    if (argc == 0) {
        print_overview(stderr, NULL);
        return fail(err, BL_USAGE, "name a command");
    }
    if (strcmp(argv[0], "--version") == 0 || strcmp(argv[0], "-V") == 0) {
        printf("binlane %s\n", bl_version());
        return BL_END;
    }
    for (size_t i = 0; i < command_count; i++) {
        call->command = &commands[i];
        if ((*words = match_command(call->command, argc, argv)) > 0)
            return BL_OK;
    }
    bool is_state = strcmp(argv[0], "state") == 0;
    if (asks_for_help(argv[0]) || (is_state && argc > 1 && asks_for_help(argv[1]))) {
        print_overview(stdout, is_state ? argv[0] : NULL);
        return BL_END;
    }
    if (is_state)
        return fail(err, BL_USAGE, "state needs a subcommand; `binlane state --help` lists them");
    /* Cut the word at ':' or '=', since it may be a URL with a password. */
    return fail(err, BL_USAGE, "unknown command \"%.*s\"; `binlane --help` lists them",
                (int)strcspn(argv[0], ":="), argv[0]);
}

static const bl_option *find_option(const invocation *call, const char *name, bl_error *err)
{
    for (size_t i = 0; bl_option_at(i); i++) {
        const bl_option *option = bl_option_at(i);
        if (strcmp(option->name, name) != 0)
            continue;
        if (command_takes_option(call->command, option))
            return option;
        if (strcmp(name, "password") == 0)
            fail(err, BL_USAGE,
                 "give the password in the URL, with --password-file or in MYSQL_PWD");
        else
            fail(err, BL_USAGE, "--%s does not apply here; see `binlane %s --help`", name,
                 call->command->name);
        return NULL;
    }
    /* This fails, with a message that suggests the closest option name. */
    (void)!bl_config_set(call->config, name, "", err);
    return NULL;
}

/* Takes the flag at `*at`, and the word after it if that is its value. */
static bl_status take_flag(invocation *call, int argc, char **argv, int *at, flags *given,
                           bl_error *err)
{
    char name[LONGEST_NAME];
    char *word = argv[*at] + strspn(argv[*at], "-");
    size_t size = strcspn(word, "=");
    (void)snprintf(name, sizeof name, "%.*s", (int)size, word);
    if (strcmp(word, "json") == 0 && command_takes(call->command, "json")) {
        call->json = true;
        return BL_OK;
    }
    flag found = {find_option(call, name, err), word[size] == '=' ? word + size + 1 : NULL};
    if (!found.option)
        return BL_USAGE;
    if (!found.value && found.option->argument) {
        if (++*at == argc)
            return fail(err, BL_USAGE, "--%s needs a value: %s", name, found.option->argument);
        found.value = argv[*at];
    }
    given->items[given->count++] = found;
    if (strcmp(name, "from") == 0)
        call->from = found.value;
    if (strcmp(name, "schema") == 0)
        call->schema = found.value;
    if (strcmp(name, "to") == 0)
        call->to = found.value;
    return BL_OK;
}

/* Other users can read a running process's command line. */
static void hide_password(char *url)
{
    char *authority = strstr(url, "://");
    char *last = strrchr(url, '@');
    char *colon = authority && last ? strchr(authority + 3, ':') : NULL;
    if (colon && colon < last)
        memset(colon + 1, '*', (size_t)(last - colon - 1));
    for (char *at = authority; at && (at = strstr(at, "password=")); at++) {
        char *value = strchr(at, '=') + 1;
        memset(value, '*', strcspn(value, "&"));
    }
}

static void hide_after(char *text, const char *mark)
{
    char *at = strstr(text, mark);
    if (at)
        memset(at + strlen(mark), '*', strlen(at + strlen(mark)));
}

static void hide_secrets(const char *option, char *value)
{
    if (strcmp(option, "to") == 0 || strcmp(option, "schema-registry") == 0)
        hide_password(value);
    if (strcmp(option, "to") == 0 && strncasecmp(value, "http", strlen("http")) == 0)
        hide_after(value, "?");
    if (strcmp(option, "http-header") == 0)
        hide_after(value, ":");
    if (strcmp(option, "debezium-option") == 0)
        hide_after(value, ".with.salt.");
    if (strcmp(option, "kafka-option") == 0 || strcmp(option, "debezium-option") == 0)
        hide_after(value, "=");
}

static bl_status split_words(invocation *call, int argc, char **argv, flags *given, bl_error *err)
{
    bool only_operands = false;
    for (int at = 0; at < argc; at++) {
        if (only_operands || argv[at][0] != '-' || argv[at][1] == '\0') {
            if (!(call->operands[call->operand_count++] = strdup(argv[at])))
                return fail(err, BL_FAILED, "out of memory");
            hide_password(argv[at]);
        } else if (strcmp(argv[at], "--") == 0) {
            only_operands = true;
        } else if (asks_for_help(argv[at])) {
            print_help(call->command);
            return BL_END;
        } else if (take_flag(call, argc, argv, &at, given, err) != BL_OK) {
            return err->status;
        }
    }
    return BL_OK;
}

static const char *variable_for(const bl_option *option)
{
    char name[LONGEST_NAME];
    (void)snprintf(name, sizeof name, "BINLANE_%s", option->name);
    for (char *at = name; *at; at++)
        *at = (char)(*at == '-' ? '_' : toupper((unsigned char)*at));
    const char *value = getenv(name);
    return value && value[0] ? value : NULL;
}

static bl_status apply_variables(const invocation *call, bl_error *err)
{
    bl_status status = BL_OK;
    for (size_t i = 0; status == BL_OK && bl_option_at(i); i++) {
        const char *value = variable_for(bl_option_at(i));
        if (value)
            status = bl_config_set(call->config, bl_option_at(i)->name, value, err);
    }
    return status;
}

static bl_status apply(const invocation *call, const flags *given, bl_error *err)
{
    const char *file = getenv("BINLANE_CONFIG");
    for (size_t i = 0; i < given->count; i++) {
        if (strcmp(given->items[i].option->name, "config") == 0)
            file = given->items[i].value;
    }
    bl_status status = file && file[0] ? bl_config_load(call->config, file, err) : BL_OK;
    if (status == BL_OK)
        status = apply_variables(call, err);
    for (size_t i = 0; status == BL_OK && i < given->count; i++) {
        const flag *item = &given->items[i];
        status = bl_config_set(call->config, item->option->name, item->value ? item->value : "true",
                               err);
        if (item->value)
            hide_secrets(item->option->name, item->value);
    }
    return status;
}

bl_status parse_arguments(int argc, char **argv, invocation *call, bl_error *err)
{
    int words = 0;
    bool help_first = argc > 1 && strcmp(argv[1], "help") == 0;
    if (help_first && argc == 2) {
        print_overview(stdout, NULL);
        return BL_END;
    }
    int first = help_first ? 2 : 1;
    bl_status status = choose_command(argc - first, argv + first, call, &words, err);
    if (status != BL_OK)
        return status;
    if (help_first) {
        print_help(call->command);
        return BL_END;
    }

    flags given = {calloc((size_t)argc, sizeof(flag)), 0};
    call->operands = calloc((size_t)argc, sizeof(char *));
    call->config = bl_config_new();
    if (!given.items || !call->operands || !call->config)
        status = fail(err, BL_FAILED, "out of memory");
    else if ((status = split_words(call, argc - 1 - words, argv + 1 + words, &given, err)) == BL_OK)
        status = apply(call, &given, err);
    free(given.items);
    return status;
}

void invocation_clear(invocation *call)
{
    for (size_t i = 0; i < call->operand_count; i++)
        free(call->operands[i]);
    free(call->operands);
    bl_config_free(call->config);
}
