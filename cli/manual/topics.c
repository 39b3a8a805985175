#include "manual.h"

const topic topics[] = {
    {"Values of options",
     "A URL is `mysql://user:password@host:port?ssl-mode=MODE&socket=PATH`, percent-decoded.\n"
     "A password may also come from `--password-file`, `MYSQL_PWD` or the `[client]` group of an\n"
     "option file.\n\n"
     "A DURATION is a whole number with `ms`, `s`, `m`, `h` or `d`; without a unit it is seconds.\n"
     "A SIZE is in bytes, or has `K`, `M` or `G` for powers of 1024.\n"
     "A switch also takes `=true` or `=false`.\n"},
    {"Config file and environment",
     "`--config FILE` or `BINLANE_CONFIG` names a file of `NAME = VALUE` lines, where NAME is an\n"
     "option without its dashes and `${NAME}` in a value reads the environment.\n"
     "Each option is also a variable, such as `BINLANE_SSL_MODE` for `--ssl-mode`.\n\n"
     "Flags override variables, which override the file.\n"
     "A repeatable option combines the values from all three.\n"},
    {"Exit status", "Data goes to standard output, and everything else to standard error.\n\n"
                    "`0`: done, or cleanly stopped.\n\n"
                    "`1`: failed, and a retry may help.\n\n"
                    "`2`: wrong usage.\n\n"
                    "`3`: a person must act first, for example after a purged binlog, a changed "
                    "server or a corrupt event, or when `verify` finds a difference.\n"},
};

const size_t topic_count = COUNT(topics);
