#include "source/dump_error.h"

#include <stdlib.h>

#include "wire/refusals.h"

typedef struct cause {
    const char *words; /* in the server's message */
    const char *meaning;
} cause;

#define EVICTED                                                                                 \
    "another replica connected with the same id. Leave out --server-id, or choose one that no " \
    "other replica has"
#define PURGED                                                                                    \
    "transactions that are still needed were purged from the server's log. Take a new snapshot, " \
    "or choose a later start"
#define LACKING                                                                                    \
    "the server lacks transactions that were already seen: it is another server, it lags behind, " \
    "or its log was reset"
#define MODE                                                                                    \
    "the log holds transactions that the server's present gtid_mode does not let it send. Set " \
    "gtid_mode to ON_PERMISSIVE until they are read"

static const cause causes[] = {
    {"same server_", EVICTED},
    {"purged", PURGED},
    {"Could not find GTID state", PURGED},
    {"has more GTIDs", LACKING},
    {"not in the master's binlog", LACKING},
    {"anonymous transaction", MODE},
    {"GTID_MODE", MODE},
};

static bl_status say(bl_error *err, const char *meaning)
{
    bl_error said = *err;
    return bl_fail(err, BL_BLOCKED, "%s. The server said: %s", meaning, said.message);
}

/* A file that is missing or too short is the better explanation, whatever the server's words. */
static bl_status check_files(bl_server *server, const bl_position *at, bl_error *err)
{
    bl_log_files files;
    bl_error problem;
    bl_status status = bl_server_log_files(server, &files, &problem);
    if (status == BL_OK)
        status = bl_log_files_require(&files, at, &problem);
    free(files.ends);
    if (bl_is_error(status))
        *err = problem;
    return status;
}

bl_status bl_dump_error_explain(bl_server *server, const bl_position *at, bool *unreadable,
                                bl_error *err)
{
    *unreadable = false;
    if (err->server_code == BL_ER_MARIADB_SAME_SERVER_ID)
        return say(err, EVICTED);
    if (err->server_code != BL_ER_FATAL_READING_BINLOG)
        return bl_server_advise_grant(server, err);
    for (size_t i = 0; i < BL_COUNT(causes); i++) {
        if (strstr(err->message, causes[i].words))
            return say(err, causes[i].meaning);
    }
    if (at->file[0] == '\0')
        return bl_failure(err);
    bl_status status = check_files(server, at, err);
    if (status != BL_OK)
        return status;
    *unreadable = true;
    return bl_error_wrap(err,
                         "the server cannot read an event at " BL_POSITION_FORMAT
                         ": the file is damaged there, or the event is over its packet limit",
                         BL_POSITION_ARGS(*at));
}
