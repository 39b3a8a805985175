/* The facts that --help, the man page, completion and docs/commands.md have in common. */
#ifndef BINLANE_CLI_HELP_H
#define BINLANE_CLI_HELP_H

#include "cli.h"

#define TAGLINE "change data capture for MySQL and MariaDB, with true 64-bit positions"

/* The library's options, and then --json, which is the program's own. NULL past the last. */
const bl_option *option_at(size_t index);

/* Options are shown under these headings, in this order. NULL past the last. */
const char *heading_at(size_t index);

/* The next option from `*index` on that is under the heading and that `chosen`, if any, takes. */
const bl_option *next_option(size_t heading, const command *chosen, size_t *index);

/* Whether any command takes it as a flag. */
bool is_flag(const bl_option *option);

#endif
