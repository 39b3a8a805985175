/* The server's own binlog filter: binlog-do-db and binlog-ignore-db. */
#ifndef BL_CATALOG_LOG_FILTER_H
#define BL_CATALOG_LOG_FILTER_H

#include "change/selection.h"
#include "source/server.h"

#define BL_LOG_FILTER_MESSAGE                                                            \
    "%s keeps database %s out of the log. That cannot be changed at run time: edit the " \
    "server's option file and restart it, or --exclude the database"

/* The option that keeps the database out of the log, or NULL. The lists are comma-separated. */
const char *bl_log_filter_dropping(bl_span only, bl_span ignored, const char *db, bool fold_names);

/* BL_BLOCKED if it leaves out a captured database that exists, or that --include spells out. */
BL_MUST_USE bl_status bl_log_filter_check(bl_server *server, const bl_selection *selection,
                                          bl_error *err);

#endif
