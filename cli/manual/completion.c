#include <string.h>

#include "manual.h"

static bool takes_path(const bl_option *option)
{
    return strcmp(option->argument, "PATH") == 0 || strcmp(option->argument, "FILE") == 0 ||
           strcmp(option->argument, "SINK") == 0;
}

static bool has_choices(const bl_option *option)
{
    return strchr(option->argument, '|') != NULL;
}

static void put_choices(const bl_option *option)
{
    for (const char *letter = option->argument; *letter; letter++)
        putchar(*letter == '|' ? ' ' : *letter);
}

/* The second word of a subcommand, or NULL. All of those belong to `state`. */
static const char *subcommand_of(const command *listed)
{
    const char *space = strchr(listed->name, ' ');
    return space ? space + 1 : NULL;
}

static void put_bash_words(bool subcommands)
{
    for (size_t i = 0; i < command_count; i++) {
        const char *second = subcommand_of(&commands[i]);
        if (subcommands == (second != NULL))
            printf("%s ", second ? second : commands[i].name);
    }
}

static void put_bash_values(const bl_option *option)
{
    printf("    --%s) ", option->name);
    if (has_choices(option)) {
        printf("words='");
        put_choices(option);
        puts("' ;;");
    } else {
        puts(takes_path(option) ? "return ;;" : "compopt +o default 2>/dev/null; return ;;");
    }
}

static void put_bash_flags(const command *listed)
{
    printf("        '%s '*) words='--help", listed->name);
    for (size_t i = 0; option_at(i); i++) {
        if (command_takes_option(listed, option_at(i)))
            printf(" --%s", option_at(i)->name);
    }
    puts("' ;;");
}

void write_bash_completion(void)
{
    puts("_binlane() {\n"
         "    local word=${COMP_WORDS[COMP_CWORD]} before=${COMP_WORDS[COMP_CWORD-1]} words=\n"
         "    # bash splits --name=value at the sign.\n"
         "    [[ $word == = ]] && word=\n"
         "    [[ $before == = ]] && before=${COMP_WORDS[COMP_CWORD-2]}\n"
         "    COMPREPLY=()\n"
         "    case $before in");
    for (size_t i = 0; option_at(i); i++) {
        if (option_at(i)->argument && is_flag(option_at(i)))
            put_bash_values(option_at(i));
    }
    printf("    esac\n"
           "    if ((COMP_CWORD == 1)); then\n"
           "        words='");
    put_bash_words(false);
    printf("state --help --version'\n"
           "    elif ((COMP_CWORD == 2)) && [[ $before == state ]]; then\n"
           "        words='");
    put_bash_words(true);
    puts("--help'\n"
         "    elif [[ $word == -* ]]; then\n"
         "        case \"${COMP_WORDS[*]:1:3} \" in");
    for (size_t i = 0; i < command_count; i++)
        put_bash_flags(&commands[i]);
    puts("        esac\n"
         "    fi\n"
         "    mapfile -t COMPREPLY < <(compgen -W \"$words\" -- \"$word\")\n"
         "}\n"
         "complete -o default -F _binlane binlane");
}

/* For a description between single quotes. */
static void put_zsh_text(const char *text)
{
    for (; *text; text++) {
        if (strchr("[]:\\", *text))
            putchar('\\');
        if (*text == '\'')
            printf("'\\''");
        else
            putchar(*text);
    }
}

static void put_zsh_option(const bl_option *option)
{
    printf("        '%s--%s%s[", option->repeatable ? "*" : "", option->name,
           option->argument ? "=" : "");
    put_zsh_text(option->help);
    putchar(']');
    if (option->argument && has_choices(option)) {
        printf(":choice:(");
        put_choices(option);
        putchar(')');
    } else if (option->argument) {
        putchar(':');
        put_zsh_text(option->argument);
        printf(":%s", takes_path(option) ? "_files" : " ");
    }
    puts("' \\");
}

static void put_zsh_commands(bool subcommands)
{
    puts("    local -a names=(");
    for (size_t i = 0; i < command_count; i++) {
        const char *second = subcommand_of(&commands[i]);
        if (subcommands != (second != NULL))
            continue;
        printf("        '%s:", second ? second : commands[i].name);
        put_zsh_text(commands[i].summary);
        puts("'");
    }
    if (!subcommands)
        puts("        'state:Inspect or change a checkpoint'");
    puts("    )\n    _describe command names\n    return\nfi");
}

void write_zsh_completion(void)
{
    puts("#compdef binlane\n\nif ((CURRENT == 2)); then");
    put_zsh_commands(false);
    puts("if ((CURRENT == 3)) && [[ $words[2] == state ]]; then");
    put_zsh_commands(true);
    puts("\ncase \"$words[2] $words[3] \" in");
    for (size_t i = 0; i < command_count; i++) {
        printf("'%s '*)\n    _arguments \\\n", commands[i].name);
        for (size_t j = 0; option_at(j); j++) {
            if (command_takes_option(&commands[i], option_at(j)))
                put_zsh_option(option_at(j));
        }
        puts("        '--help[Show the options and examples]' '*:operand:_files'\n    ;;");
    }
    puts("esac");
}
