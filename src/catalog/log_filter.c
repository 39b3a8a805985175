#include "catalog/log_filter.h"

#include <stdlib.h>

#include "catalog/server_tables.h"
#include "schema/names.h"

static bool lists(bl_span list, const char *db, bool fold_names)
{
    char name[BL_FILE_NAME_SIZE + 1];
    while (list.size > 0) {
        if (bl_span_copy(bl_span_split(&list, ','), name, sizeof name) &&
            (fold_names ? bl_name_equal(name, db) : strcmp(name, db) == 0))
            return true;
    }
    return false;
}

const char *bl_log_filter_dropping(bl_span only, bl_span ignored, const char *db, bool fold_names)
{
    if (only.size > 0)
        return lists(only, db, fold_names) ? NULL : "binlog-do-db";
    return lists(ignored, db, fold_names) ? "binlog-ignore-db" : NULL;
}

typedef struct filter {
    const bl_selection *selection;
    char *only;
    char *ignored;
} filter;

static bl_status check_db(const filter *lists, const char *db, bl_error *err)
{
    const char *option = bl_log_filter_dropping(
        bl_span_text(lists->only), bl_span_text(lists->ignored), db, lists->selection->fold_names);
    if (!option || !bl_selection_may_have_db(lists->selection, db))
        return BL_OK;
    return bl_fail(err, BL_BLOCKED, BL_LOG_FILTER_MESSAGE, option, db);
}

static bl_status check_dbs(bl_server *server, const filter *lists, bl_error *err)
{
    const bl_text_list *globs = &lists->selection->include.texts;
    bl_table_names names = {0};
    bl_status status = bl_list_tables(server, lists->selection, &names, err);
    for (size_t i = 0; status == BL_OK && i < names.count && !names.items[i].table; i++)
        status = check_db(lists, names.items[i].db, err);
    for (size_t i = 0; status == BL_OK && i < globs->count; i++) {
        char db[BL_FILE_NAME_SIZE + 1];
        if (bl_glob_split(globs->items[i], db))
            status = check_db(lists, db, err);
    }
    bl_table_names_clear(&names);
    return status;
}

bl_status bl_log_filter_check(bl_server *server, const bl_selection *selection, bl_error *err)
{
    bl_result_row row;
    bl_status status = bl_server_query_row(
        server, bl_log_status_sql(server->facts.mariadb, server->facts.version), 4, &row, err);
    if (status != BL_OK || row.cells[2].size + row.cells[3].size == 0)
        return status;
    filter lists = {selection, bl_span_dup(row.cells[2]), bl_span_dup(row.cells[3])};
    status = lists.only && lists.ignored ? check_dbs(server, &lists, err) : bl_fail_memory(err);
    free(lists.only);
    free(lists.ignored);
    return status;
}
