#include "source/dump_error.h"

#include <stdlib.h>

#include "wire/server_errors.h"

typedef struct cause {
    const char *pattern; /* text to look for in the server's message */
    const char *explanation;
} cause;

#define DUPLICATE_SERVER_ID                                                                     \
    "another replica connected with the same id. Leave out --server-id, or choose one that no " \
    "other replica has"
#define PURGED                                                                                  \
    "transactions that are still needed were purged from the server's log. Give a copy of its " \
    "files with --archive, or choose a later start and take a new snapshot"
#define MISSING_TRANSACTIONS                                                                       \
    "the server lacks transactions that were already seen: it is another server, it lags behind, " \
    "or its log was reset"
#define WRONG_GTID_MODE                                                                         \
    "the log holds transactions that the server's current gtid_mode does not let it send. Set " \
    "gtid_mode to ON_PERMISSIVE until they are read"

static const cause causes[] = {
    {"same server_", DUPLICATE_SERVER_ID},
    {"purged", PURGED},
    {"Could not find GTID state", PURGED},
    {"has more GTIDs", MISSING_TRANSACTIONS},
    {"not in the master's binlog", MISSING_TRANSACTIONS},
    {"anonymous transaction", WRONG_GTID_MODE},
    {"GTID_MODE", WRONG_GTID_MODE},
};

static bl_status fail_with_explanation(bl_error *err, const char *explanation)
{
    bl_error original = *err;
    return bl_fail(err, BL_BLOCKED, "%s. The server said: %s", explanation, original.message);
}

/* A missing or too short file explains the error better than the server's message does. */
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
        return fail_with_explanation(err, DUPLICATE_SERVER_ID);
    if (err->server_code != BL_ER_FATAL_READING_BINLOG)
        return bl_server_advise_grant(server, err);
    for (size_t i = 0; i < BL_COUNT(causes); i++) {
        if (strstr(err->message, causes[i].pattern))
            return fail_with_explanation(err, causes[i].explanation);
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
