#include "schema/online_change.h"

#include <stdio.h>

#include "schema/edit.h"
#include "schema/rewrites.h"

enum {
    TIME_STAMP_DIGITS = 14, /* gh-ost's --timestamp-old-table */
    LHM_TIME_STAMP_SIZE = sizeof "2026_01_31_09_00_00_000_" - 1
};

static const struct {
    const char *prefix;
    const char *suffix;
    bl_helper_role role;
} forms[] = {
    {"__osc_new_", "", BL_HELPER_SHADOW}, {"__osc_old_", "", BL_HELPER_RETIRED},
    {"__osc_chg_", "", BL_HELPER_LOG},    {"lhmn_", "", BL_HELPER_SHADOW},
    {"lhma_", "", BL_HELPER_RETIRED},     {"_", "_gho", BL_HELPER_SHADOW},
    {"_", "_new", BL_HELPER_SHADOW},      {"_", "_del", BL_HELPER_RETIRED},
    {"_", "_old", BL_HELPER_RETIRED},     {"_", "_ghc", BL_HELPER_LOG},
    {"_", "_ghk", BL_HELPER_LOG},         {"_", "_chkpnt", BL_HELPER_LOG},
};

static bl_span without_time_stamp(bl_span base, const char *prefix)
{
    if (strcmp(prefix, "lhma_") == 0 && base.size > LHM_TIME_STAMP_SIZE)
        return bl_span_of(base.data + LHM_TIME_STAMP_SIZE, base.size - LHM_TIME_STAMP_SIZE);
    uint64_t number = 0;
    size_t size = base.size > TIME_STAMP_DIGITS + 1 ? base.size - TIME_STAMP_DIGITS - 1 : 0;
    bool has_stamp = size > 0 && base.data[size] == '_' &&
                     bl_span_to_u64(bl_span_of(base.data + size + 1, TIME_STAMP_DIGITS), &number);
    return has_stamp ? bl_span_of(base.data, size) : base;
}

bl_helper bl_helper_of(const char *table)
{
    bl_helper helper = {0};
    size_t size = strlen(table);
    for (size_t i = 0; i < BL_COUNT(forms) && helper.role == BL_HELPER_NONE; i++) {
        size_t start = strlen(forms[i].prefix);
        size_t suffix_size = strlen(forms[i].suffix);
        if (size <= start + suffix_size || strncmp(table, forms[i].prefix, start) != 0 ||
            strcmp(table + size - suffix_size, forms[i].suffix) != 0)
            continue;
        bl_span base = bl_span_of(table + start, size - start - suffix_size);
        if (forms[i].role == BL_HELPER_RETIRED)
            base = without_time_stamp(base, forms[i].prefix);
        if (bl_span_copy(base, helper.base, sizeof helper.base))
            helper.role = forms[i].role;
    }
    return helper;
}

const bl_column_def *bl_online_change_origin(const bl_table_def *old, const bl_column_def *column)
{
    size_t index =
        bl_find_column(old, column->original_name ? column->original_name : column->name);
    return index < old->column_count ? &old->columns[index] : NULL;
}

static const bl_column_def *find_origin(const void *old, const bl_column_def *column)
{
    return bl_online_change_origin(old, column);
}

/* A shadow table that was created with a column's new name shows a rename as a drop and an add. */
static bool may_hide_rename(const bl_table_def *old, const bl_table_def *shadow)
{
    size_t kept = 0;
    for (size_t i = 0; i < shadow->column_count; i++)
        kept += bl_online_change_origin(old, &shadow->columns[i]) != NULL;
    return kept < old->column_count && kept < shadow->column_count;
}

bool bl_online_change_rewrites(const bl_table_def *old, const bl_table_def *shadow,
                               bl_rewrites *rewrites)
{
    /* The tools copy with INSERT IGNORE. */
    bl_conversion conversion = {.lenient = true, .find_origin = find_origin, .user = old};
    if (!bl_rewrites_find(old, shadow, &conversion, rewrites))
        return false;
    return !may_hide_rename(old, shadow) ||
           bl_rewrites_add(rewrites, NULL, "may have moved to another name");
}

static bool covers(const bl_table_def *old, const bl_key_def *old_key, const bl_table_def *shadow,
                   const bl_key_def *key)
{
    for (size_t i = 0; i < old_key->column_count; i++) {
        bool found = false;
        for (size_t part = 0; part < key->column_count; part++)
            found |= bl_online_change_origin(old, &shadow->columns[key->columns[part]]) ==
                     &old->columns[old_key->columns[i]];
        if (!found)
            return false;
    }
    return old_key->unique && old_key->has_expression == key->has_expression &&
           (old_key->has_prefix || !key->has_prefix);
}

bool bl_online_change_may_lose_rows(const bl_table_def *old, const bl_table_def *shadow)
{
    for (size_t i = 0; i < shadow->key_count; i++) {
        bool was_unique = false;
        for (size_t at = 0; at < old->key_count; at++)
            was_unique |= covers(old, &old->keys[at], shadow, &shadow->keys[i]);
        if (shadow->keys[i].unique && !was_unique)
            return true;
    }
    return false;
}

const bl_table_def *bl_helper_def(const bl_schema *schema, const char *db, const char *table,
                                  const char *suffix)
{
    char name[2 * BL_FILE_NAME_SIZE];
    (void)snprintf(name, sizeof name, "_%s_%s", table, suffix);
    return bl_schema_table(schema, db, name);
}

bool bl_is_between_cut_over_steps(const bl_schema *schema, const char *db, const char *table)
{
    return bl_helper_def(schema, db, table, "del") && bl_helper_def(schema, db, table, "gho");
}
