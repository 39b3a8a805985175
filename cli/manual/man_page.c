#include <ctype.h>
#include <string.h>

#include "manual.h"

/* The text must not start a line with a dot or a quote, which roff takes for a request. */
static void put_roff(const char *text)
{
    bool bold = false;
    for (; *text; text++) {
        if (*text == '`')
            fputs((bold = !bold) ? "\\fB" : "\\fR", stdout);
        else if (*text == '\\')
            fputs("\\e", stdout);
        else if (*text == '-')
            fputs("\\-", stdout);
        else if (*text == '\'')
            fputs("\\(aq", stdout);
        else if (text[0] == '\n' && text[1] == '\n')
            fputs("\n.PP", stdout);
        else
            putchar(*text);
    }
}

static void put_term(const char *prefix, const char *name, const char *argument)
{
    printf(".TP\n\\fB%s", prefix);
    put_roff(name);
    if (argument) {
        printf("\\fR \\fI");
        put_roff(argument);
    }
    puts("\\fR");
}

static void put_command(const command *shown)
{
    put_term("binlane ", shown->name, shown->operands);
    put_roff(shown->summary);
    puts(".\n.IP\n.nf");
    put_roff(shown->examples);
    puts(".fi");
}

static void put_option(const bl_option *option)
{
    put_term(is_flag(option) ? "\\-\\-" : "", option->name, option->argument);
    put_roff(option->help);
    puts(option->repeatable ? ".\nRepeatable." : ".");
    if (option->default_value) {
        printf("Default: ");
        put_roff(option->default_value);
        puts(".");
    }
}

static void put_topic(const topic *shown)
{
    printf(".SH ");
    for (const char *letter = shown->title; *letter; letter++)
        putchar(toupper((unsigned char)*letter));
    putchar('\n');
    put_roff(shown->text);
}

void write_man_page(void)
{
    printf(".TH BINLANE 1 \"\" \"binlane %s\"\n.ad l\n.nh\n", bl_version());
    puts(".SH NAME\nbinlane \\- " TAGLINE "\n"
         ".SH SYNOPSIS\n\\fBbinlane\\fR \\fICOMMAND\\fR [\\fIoptions\\fR]\n"
         ".SH DESCRIPTION\n"
         "binlane reads the binary log, from a server or from files,\n"
         "and writes each committed row change as a record.\n"
         ".SH COMMANDS");
    for (size_t i = 0; i < command_count; i++)
        put_command(&commands[i]);
    puts(".SH OPTIONS");
    put_roff("`binlane COMMAND --help` lists those that a command takes.\n");
    for (size_t heading = 0; heading_at(heading); heading++) {
        size_t index = 0;
        printf(".SS %s\n", heading_at(heading));
        for (const bl_option *option; (option = next_option(heading, NULL, &index));)
            put_option(option);
    }
    for (size_t i = 0; i < topic_count; i++)
        put_topic(&topics[i]);
}
