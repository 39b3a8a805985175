#include "debezium/rule_names.h"

#include "change/column_hash.h"

#define HASH_PREFIX "column.mask.hash."

static const char *const names[] = {
    [BL_PATTERN_INCLUDE_DATABASES] = "database.include.list",
    [BL_PATTERN_EXCLUDE_DATABASES] = "database.exclude.list",
    [BL_PATTERN_INCLUDE_TABLES] = "table.include.list",
    [BL_PATTERN_EXCLUDE_TABLES] = "table.exclude.list",
    [BL_PATTERN_INCLUDE_COLUMNS] = "column.include.list",
    [BL_PATTERN_EXCLUDE_COLUMNS] = "column.exclude.list",
    [BL_PATTERN_SNAPSHOT_TABLES] = "snapshot.include.collection.list",
    [BL_PATTERN_INCLUDE_GTID_SOURCES] = "gtid.source.includes",
    [BL_PATTERN_EXCLUDE_GTID_SOURCES] = "gtid.source.excludes",
    [BL_PATTERN_MASK_COLUMNS] = "column.mask.with.", /* this and the next end in N.chars */
    [BL_PATTERN_TRUNCATE_COLUMNS] = "column.truncate.to.",
};

enum {
    MOST_CHARS = 1 << 30
};

static bool take(bl_span *rest, const char *prefix)
{
    bool matches = bl_span_starts_with(*rest, prefix);
    if (matches)
        *rest = bl_span_of(rest->data + strlen(prefix), rest->size - strlen(prefix));
    return matches;
}

/* N.chars */
static bool parse_length(bl_span rest, uint32_t *length)
{
    uint64_t count = 0;
    bool fits = bl_span_to_u64(bl_span_split(&rest, '.'), &count) && bl_span_is(rest, "chars");
    *length = (uint32_t)count;
    return fits && count <= MOST_CHARS;
}

/* [v2.]ALGORITHM.with.salt.SALT */
static bool parse_hash(bl_span rest, bl_hash_recipe *hash)
{
    hash->serializes = !take(&rest, "v2.");
    hash->algorithm = bl_column_hash_algorithm(bl_span_split(&rest, '.'));
    bool has_salt = take(&rest, "with.salt.") && rest.size > 0;
    hash->salt = rest;
    return hash->algorithm && has_salt;
}

bool bl_rule_name_parse(bl_span name, bl_pattern_rule *rule)
{
    *rule = (bl_pattern_rule){.kind = BL_PATTERN_HASH_COLUMNS};
    if (take(&name, HASH_PREFIX))
        return parse_hash(name, &rule->hash);
    for (size_t kind = 0; kind < BL_COUNT(names); kind++) {
        rule->kind = (bl_pattern_kind)kind;
        if (take(&name, names[kind]))
            return kind >= BL_PATTERN_MASK_COLUMNS ? parse_length(name, &rule->length)
                                                   : name.size == 0;
    }
    return false;
}

bl_span bl_rule_name_shown(bl_span name)
{
    bl_span rest = name;
    if (!take(&rest, HASH_PREFIX))
        return name;
    take(&rest, "v2.");
    bl_span algorithm = bl_span_split(&rest, '.');
    return bl_span_of(name.data, (size_t)(algorithm.data - name.data) + algorithm.size);
}
