/* A build tool that writes documents from the tables of commands and options. */
#ifndef BINLANE_CLI_MANUAL_H
#define BINLANE_CLI_MANUAL_H

#include "help.h"

/* Paragraphs end with an empty line. Text between backticks is literal. */
typedef struct topic {
    const char *title;
    const char *text;
} topic;

extern const topic topics[];
extern const size_t topic_count;

void write_markdown(void);
void write_man_page(void);
void write_bash_completion(void);
void write_zsh_completion(void);

#endif
