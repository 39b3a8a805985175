#include <string.h>

#include "manual.h"

static void put_cell(const char *text, bool literal)
{
    for (; *text; text++) {
        if (strchr(literal ? "|" : "|*<_", *text))
            putchar('\\');
        putchar(*text);
    }
}

static void put_command(const command *shown)
{
    printf("\n## binlane %s\n\n`binlane %s %s [options]`\n\n%s.\n\n```sh\n%s```\n\nOptions:",
           shown->name, shown->name, shown->operands, shown->summary, shown->examples);
    for (size_t heading = 0; heading_at(heading); heading++) {
        size_t index = 0;
        for (const bl_option *option; (option = next_option(heading, shown, &index));)
            printf(" `--%s`", option->name);
    }
    putchar('\n');
}

static void put_option(const bl_option *option)
{
    printf("| `%s%s", is_flag(option) ? "--" : "", option->name);
    if (option->argument) {
        putchar(' ');
        put_cell(option->argument, true);
    }
    printf("` | ");
    if (option->default_value)
        printf("`%s` ", option->default_value);
    printf("| ");
    put_cell(option->help, false);
    puts(option->repeatable ? ". Repeatable |" : " |");
}

void write_markdown(void)
{
    puts("<!-- `make docs` writes this page from cli/commands.c and src/api/options.c. -->\n\n"
         "# Commands\n\n"
         "`binlane COMMAND --help` and `man binlane` have the same text. The [options](#options) "
         "follow the commands.");
    for (size_t i = 0; i < command_count; i++)
        put_command(&commands[i]);
    puts("\n## Options");
    for (size_t heading = 0; heading_at(heading); heading++) {
        size_t index = 0;
        printf("\n### %s\n\n| Option | Default | Meaning |\n|---|---|---|\n", heading_at(heading));
        for (const bl_option *option; (option = next_option(heading, NULL, &index));)
            put_option(option);
    }
    for (size_t i = 0; i < topic_count; i++)
        printf("\n## %s\n\n%s", topics[i].title, topics[i].text);
}
