#include <string.h>

#include "manual.h"

static const struct {
    const char *name;
    void (*write)(void);
} documents[] = {
    {"markdown", write_markdown},
    {"man", write_man_page},
    {"bash", write_bash_completion},
    {"zsh", write_zsh_completion},
};

int main(int argc, char **argv)
{
    for (size_t i = 0; argc == 3 && i < COUNT(documents); i++) {
        if (strcmp(argv[1], documents[i].name) != 0)
            continue;
        if (freopen(argv[2], "w", stdout)) {
            documents[i].write();
            if (fflush(stdout) == 0 && !ferror(stdout))
                return 0;
        }
        perror(argv[2]);
        return 1;
    }
    fputs("usage: generate markdown|man|bash|zsh FILE\n", stderr);
    return 2;
}
