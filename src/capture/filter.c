#include "capture/filter.h"

#include <fnmatch.h>
#include <stdio.h>

#include "base/connector.h"
#include "schema/text.h"

/* Names have at most 64 characters, of up to four bytes. */
enum {
    QUALIFIED_NAME_SIZE = 2 * 256 + 2
};

static bool is_system(const char *db)
{
    static const char *const names[] = {"mysql", "sys", "performance_schema", "information_schema"};
    for (size_t i = 0; i < BL_COUNT(names); i++) {
        if (strcmp(db, names[i]) == 0)
            return true;
    }
    return false;
}

static bool spells_out(const char *glob, const char *db)
{
    size_t size = strlen(db);
    return strncmp(glob, db, size) == 0 && glob[size] == '.';
}

/* `room` has QUALIFIED_NAME_SIZE bytes. */
static const char *folded(const bl_config *config, const char *name, char *room)
{
    if (!config->lower_case_names || !bl_span_copy(bl_span_text(name), room, QUALIFIED_NAME_SIZE))
        return name;
    bl_name_fold(room);
    return room;
}

static void qualify(char name[QUALIFIED_NAME_SIZE], const char *db, const char *table)
{
    (void)snprintf(name, QUALIFIED_NAME_SIZE, "%s.%s", db, table);
}

/* Unless `spelled_db` is NULL, only a glob that spells that database out counts. */
static bool any_matches(const bl_config *config, const bl_text_list *globs, const char *name,
                        const char *spelled_db)
{
    char name_room[QUALIFIED_NAME_SIZE];
    char glob_room[QUALIFIED_NAME_SIZE];
    name = folded(config, name, name_room);
    for (size_t i = 0; i < globs->count; i++) {
        const char *glob = folded(config, globs->items[i], glob_room);
        if ((!spelled_db || spells_out(glob, spelled_db)) && fnmatch(glob, name, 0) == 0)
            return true;
    }
    return false;
}

bool bl_globs_match(const bl_config *config, const bl_text_list *globs, const char *db,
                    const char *table)
{
    char name[QUALIFIED_NAME_SIZE];
    qualify(name, db, table);
    return any_matches(config, globs, name, NULL);
}

bool bl_filter_captures(const bl_config *config, const char *db, const char *table)
{
    char name[QUALIFIED_NAME_SIZE];
    qualify(name, db, table);
    if (any_matches(config, &config->exclude, name, NULL) ||
        !bl_connector_admits(config, "database", db) || !bl_connector_admits(config, "table", name))
        return false;
    bool system = is_system(db);
    if (config->include.count == 0)
        return !system;
    return any_matches(config, &config->include, name, system ? db : NULL);
}

/* Judged by the glob's plain start, so it errs towards true. */
static bool may_match_in(const char *glob, const char *db)
{
    size_t plain = strcspn(glob, "*?[\\");
    return spells_out(glob, db) || (plain <= strlen(db) && strncmp(glob, db, plain) == 0);
}

bool bl_filter_reaches(const bl_config *config, const char *db)
{
    if (!bl_connector_admits(config, "database", db))
        return false;
    char db_room[QUALIFIED_NAME_SIZE];
    char glob_room[QUALIFIED_NAME_SIZE];
    db = folded(config, db, db_room);
    for (size_t i = 0; i < config->exclude.count; i++) {
        const char *glob = folded(config, config->exclude.items[i], glob_room);
        if (spells_out(glob, db) && strcmp(glob + strlen(db), ".*") == 0)
            return false;
    }
    bool system = is_system(db);
    for (size_t i = 0; i < config->include.count; i++) {
        const char *glob = folded(config, config->include.items[i], glob_room);
        if (system ? spells_out(glob, db) : may_match_in(glob, db))
            return true;
    }
    return config->include.count == 0 && !system;
}

bool bl_filter_sees(const bl_config *config, const bl_effect *effect)
{
    if (!effect->table)
        return bl_filter_reaches(config, effect->db);
    return bl_filter_captures(config, effect->db, effect->table) ||
           (effect->kind == BL_EFFECT_RENAME &&
            bl_filter_captures(config, effect->old_db, effect->old_table));
}

bool bl_filter_snapshots(const bl_config *config, const char *db, const char *table)
{
    char name[QUALIFIED_NAME_SIZE];
    qualify(name, db, table);
    bl_span patterns = bl_connector_value(config, "snapshot.include.collection.list");
    return (patterns.size == 0 || bl_patterns_match(patterns, name)) &&
           (config->snapshot_tables.count == 0 ||
            any_matches(config, &config->snapshot_tables, name, NULL));
}

bl_status bl_filter_check(const bl_config *config, bl_error *err)
{
    const bl_text_list *lists[] = {&config->include, &config->exclude, &config->snapshot_tables,
                                   &config->exclude_columns, &config->mask_columns};
    for (size_t i = 0; i < BL_COUNT(lists); i++) {
        for (size_t item = 0; item < lists[i]->count; item++) {
            const char *glob = lists[i]->items[item];
            const char *comma = strchr(glob, ',');
            if (!strpbrk(glob, ".*?[") ||
                (comma && strchr(comma, '.') && strchr(glob, '.') < comma))
                return bl_fail(
                    err, BL_USAGE,
                    "\"%s\" is not one glob that starts with the database, such as shop.orders or "
                    "'shop.*'. Repeat the option for several, and write a comma in a name as ?",
                    glob);
        }
    }
    return BL_OK;
}
