#include "help.h"

#include <string.h>

enum {
    WIDTH = 100,
    TEXT_COLUMN = 30,
    SUMMARY_COLUMN = 34
};

/* An option of a group that is not listed comes under the last heading. */
static const command headings[] = {
    {.name = "Where to start and stop", .groups = "start range state"},
    {.name = "What to capture", .groups = "tables changes definitions files"},
    {.name = "Which changes", .groups = "filter"},
    {.name = "Existing rows", .groups = "snapshot request"},
    {.name = "Output", .groups = "output sink undo json"},
    {.name = "A database as the output", .groups = "database verify"},
    {.name = "Connection", .groups = "connection replica"},
    {.name = "Input, in a config file or the environment", .groups = "input"},
    {.name = "Running", .groups = "service program"},
};

const bl_option *option_at(size_t index)
{
    static const bl_option json = {
        .name = "json", .group = "json", .help = "Write the result as JSON"};
    if (bl_option_at(index))
        return bl_option_at(index);
    return bl_option_at(index - 1) ? &json : NULL;
}

const char *heading_at(size_t index)
{
    return index < COUNT(headings) ? headings[index].name : NULL;
}

static size_t heading_of(const bl_option *option)
{
    size_t heading = 0;
    while (heading + 1 < COUNT(headings) && !command_takes(&headings[heading], option->group))
        heading++;
    return heading;
}

const bl_option *next_option(size_t heading, const command *chosen, size_t *index)
{
    for (const bl_option *option; (option = option_at((*index)++));) {
        if (heading_of(option) == heading && (!chosen || command_takes_option(chosen, option)))
            return option;
    }
    return NULL;
}

bool is_flag(const bl_option *option)
{
    for (size_t i = 0; i < command_count; i++) {
        if (command_takes_option(&commands[i], option))
            return true;
    }
    return false;
}

/* Continues a line that has reached `column`, and returns the column at which the text ended. */
static int put_wrapped(FILE *out, const char *text, int column, int indent)
{
    while (*text) {
        int size = (int)strcspn(text, " ");
        if (column + 1 + size > WIDTH) {
            fputc('\n', out);
            column = 0;
        }
        column += fprintf(out, "%*s%.*s", column < indent ? indent - column : 1, "", size, text);
        text += size + (text[size] == ' ');
    }
    return column;
}

static int put_description(FILE *out, const char *text, int column, int indent)
{
    return put_wrapped(out, text, column + 2 > indent ? WIDTH : column, indent);
}

void print_overview(FILE *out, const char *first_word)
{
    fputs("binlane: " TAGLINE "\n\nUsage: binlane COMMAND [options]\n\nCommands:\n", out);
    for (size_t i = 0; i < command_count; i++) {
        const command *listed = &commands[i];
        if (first_word && strncmp(listed->name, first_word, strlen(first_word)) != 0)
            continue;
        int column = fprintf(out, "  %s %s", listed->name, listed->operands);
        put_description(out, listed->summary, column, SUMMARY_COLUMN);
        fputc('\n', out);
    }
    fprintf(out,
            "\nExample:\n  %s\n\n"
            "`binlane COMMAND --help` has each command's options and examples.\n"
            "Exit status: 0 done or stopped; 1 failed, a retry may help; 2 wrong usage; 3 a person "
            "must act.\n",
            first_word ? "binlane state show shop.state"
                       : "binlane stream mysql://user:password@host:3306");
}

static void print_option(const bl_option *option)
{
    int column = printf("  --%s%s%s", option->name, option->argument ? " " : "",
                        option->argument ? option->argument : "");
    column = put_description(stdout, option->help, column, TEXT_COLUMN);
    char note[128];
    if (option->default_value) {
        (void)snprintf(note, sizeof note, "(default: %s)", option->default_value);
        put_wrapped(stdout, note, column, TEXT_COLUMN);
    } else if (option->repeatable) {
        put_wrapped(stdout, "(repeatable)", column, TEXT_COLUMN);
    }
    putchar('\n');
}

void print_help(const command *chosen)
{
    printf("Usage: binlane %s %s [options]\n\n%s.\n\nExamples:\n", chosen->name, chosen->operands,
           chosen->summary);
    for (const char *line = chosen->examples; *line; line += strcspn(line, "\n") + 1)
        printf("  %.*s\n", (int)strcspn(line, "\n"), line);
    for (size_t heading = 0; heading_at(heading); heading++) {
        size_t index = 0;
        const bl_option *option = next_option(heading, chosen, &index);
        if (option)
            printf("\n%s:\n", heading_at(heading));
        for (; option; option = next_option(heading, chosen, &index))
            print_option(option);
    }
}
