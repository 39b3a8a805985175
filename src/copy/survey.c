#include "copy/survey.h"

#include "catalog/server_tables.h"
#include "database/mysql/mysql.h"
#include "database/names.h"
#include "schema/names.h"

bl_status bl_fail_collision(const bl_table_name *first, const bl_table_name *second,
                            const bl_table_name *name, bl_error *err)
{
    return bl_fail(err, BL_BLOCKED,
                   "%s.%s and %s.%s would both be " BL_TARGET_NAME_FORMAT
                   " in the target. Give one another name with --rename, or leave it out with "
                   "--exclude",
                   first->db, first->table, second->db, second->table, BL_TARGET_NAME_ARGS(*name));
}

bl_status bl_check_name(const bl_name_rules *rules, const bl_table_name *source,
                        const bl_table_name *name, bl_error *err)
{
    bl_copy_tables *tables = rules->tables;
    const char *problem = NULL;
    if (bl_name_equal(name->db[0] ? name->db : name->table, BL_STATE_NAME))
        problem = "where binlane keeps its state. Choose another name with --rename";
    else if (bl_map_get(&tables->of_other_streams,
                        bl_target_name_key(tables->state->target, name, &tables->key)))
        problem = "which a stream with another --to-name writes. Choose another name with --rename";
    else if (rules->is_same_server &&
             bl_selection_has_table(rules->selection, name->db, name->table))
        problem = "on the same server, where it would be captured again. Give it another name "
                  "with --rename, and leave that out of --include";
    if (!problem)
        return BL_OK;
    return bl_fail(err, BL_BLOCKED, "%s.%s would be copied to " BL_TARGET_NAME_FORMAT ", %s",
                   source->db, source->table, BL_TARGET_NAME_ARGS(*name), problem);
}

bl_status bl_check_foreign_table(bl_target *target, const bl_table_name *name,
                                 const bl_inspection *found, bl_error *err)
{
    bool has_rows = false;
    if (found->problem)
        return bl_fail(err, BL_BLOCKED,
                       BL_TARGET_NAME_FORMAT " in the target %s. Drop it, or choose another name "
                                             "with --rename",
                       BL_TARGET_NAME_ARGS(*name), found->problem);
    bl_status status = target->context->config->replace
                           ? BL_OK
                           : bl_target_has_rows(target, name, 0, &has_rows, err);
    if (status == BL_OK && has_rows)
        return bl_fail(err, BL_BLOCKED,
                       BL_TARGET_NAME_FORMAT " in the target holds rows that binlane did not "
                                             "write. To replace them, add --replace; to keep them, "
                                             "use --rename or --exclude",
                       BL_TARGET_NAME_ARGS(*name));
    if (status == BL_OK && found->trigger)
        return bl_fail(err, BL_BLOCKED,
                       BL_TARGET_NAME_FORMAT " in the target has the trigger %s. What the source's "
                                             "triggers write is copied too, so it would run twice. "
                                             "Drop it; a trigger of the target's own can be added "
                                             "after the first start",
                       BL_TARGET_NAME_ARGS(*name), found->trigger);
    return status;
}

bl_status bl_compare_servers(bl_name_rules *rules, bl_server *server, bl_error *err)
{
    bl_target *target = rules->tables->state->target;
    bl_result_row row;
    const bl_span *cells = NULL;
    if (target->dialect != &bl_mysql_dialect)
        return BL_OK;
    bl_status status = bl_server_query_row(server, BL_SERVER_IDENTITY_SQL, 1, &row, err);
    if (status == BL_OK &&
        (status = bl_target_query(target, err, BL_SERVER_IDENTITY_SQL)) == BL_OK &&
        (status = bl_target_next_row(target, 1, &cells, err)) == BL_OK)
        rules->is_same_server = bl_span_equal(row.cells[0], cells[0]);
    return status == BL_END ? BL_OK : status;
}

typedef struct survey {
    const bl_name_rules *rules;
    bl_target *target;
    bl_map present;
    bl_map taken; /* from a name in the target to its source */
    bl_buffer key;
} survey;

static bl_status check_unknown_table(survey *work, const bl_table_name *name, bl_error *err)
{
    bl_inspection found = {0};
    bl_status status = bl_target_inspect(work->target, name, &found, err);
    if (status == BL_OK && found.exists)
        status = bl_check_foreign_table(work->target, name, &found, err);
    bl_inspection_clear(&found);
    return status;
}

static bl_status check_table(survey *work, const bl_table_name *source, const bl_table_name *name,
                             bl_error *err)
{
    bl_span key = bl_target_name_key(work->target, name, &work->key);
    void **owner = work->key.failed ? NULL : bl_map_slot(&work->taken, key);
    if (!owner)
        return bl_fail_memory(err);
    if (*owner)
        return bl_fail_collision(*owner, source, name, err);
    *owner = (void *)source;
    bl_status status = bl_check_name(work->rules, source, name, err);
    if (status != BL_OK || !bl_map_get(&work->present, key) ||
        bl_copy_tables_find_name(work->rules->tables, name))
        return status;
    return check_unknown_table(work, name, err);
}

static bl_status check_tables(survey *work, const bl_table_names *sources, bl_error *err)
{
    bl_status status = bl_target_list_tables(work->target, &work->present, err);
    for (size_t i = 0; status == BL_OK && i < sources->count; i++) {
        const bl_table_name *source = &sources->items[i];
        if (!source->table ||
            !bl_selection_has_table(work->rules->selection, source->db, source->table))
            continue;
        bl_table_name name = {0};
        bool is_shortened = false;
        status = bl_target_name_table(work->target, source, &name, &is_shortened, err);
        if (status == BL_OK)
            status = check_table(work, source, &name, err);
        bl_table_name_clear(&name);
    }
    return status;
}

static bool renames_any(const char *rule, const bl_table_names *sources)
{
    bl_buffer ignored = {0};
    bool matches = false;
    for (size_t i = 0; !matches && i < sources->count; i++)
        matches = sources->items[i].table &&
                  bl_rename_apply(rule, &sources->items[i], &ignored, &ignored);
    bl_buffer_clear(&ignored);
    return matches;
}

static void warn_of_idle_rules(const bl_context *context, const bl_table_names *sources)
{
    const bl_text_list *rules = &context->config->renames;
    for (size_t i = 0; i < rules->count; i++) {
        if (!renames_any(rules->items[i], sources))
            bl_log(context, BL_LOG_WARNING, "--rename %s matches no table that exists now",
                   rules->items[i]);
    }
}

bl_status bl_survey_tables(bl_name_rules *rules, bl_server *server, bl_error *err)
{
    survey work = {.rules = rules, .target = rules->tables->state->target};
    bl_table_names sources = {0};
    bl_status status = bl_compare_servers(rules, server, err);
    if (status == BL_OK)
        status = bl_copy_tables_load(rules->tables, err);
    if (status == BL_OK)
        status = bl_list_tables(server, rules->selection, &sources, err);
    if (status == BL_OK)
        status = check_tables(&work, &sources, err);
    if (status == BL_OK)
        warn_of_idle_rules(work.target->context, &sources);
    bl_map_clear(&work.present, NULL);
    bl_map_clear(&work.taken, NULL);
    bl_buffer_clear(&work.key);
    bl_table_names_clear(&sources);
    return status;
}
