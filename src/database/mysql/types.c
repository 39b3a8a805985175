/* A column keeps its type, character set and collation, as far as the target has them. */
#include <stdio.h>

#include "database/mysql/mysql.h"
#include "schema/column_type.h"
#include "schema/names.h"
#include "snapshot/cell.h"

#define ANY_TEXT "longtext CHARACTER SET utf8mb4 COLLATE utf8mb4_bin"

enum {
    NAME_SIZE = 96,
    MAX_INDEX_WIDTH = 3072,
    SECONDARY_PREFIX = 191, /* characters */
    WIDEST_OTHER = 32
};

static bool has(const bl_target *target, const char *name)
{
    return bl_map_get(&target->collations, bl_span_text(name)) != NULL;
}

/* Older servers say utf8 for utf8mb3. False if the target has neither spelling. */
static bool spell(const bl_target *target, const char *name, char out[NAME_SIZE])
{
    const char *rest = name + strcspn(name, "_");
    bl_span set = bl_span_of(name, (size_t)(rest - name));
    if (bl_span_is(set, "utf8") || bl_span_is(set, "utf8mb3"))
        (void)snprintf(out, NAME_SIZE, "%s%s", has(target, "utf8mb3") ? "utf8mb3" : "utf8", rest);
    else
        (void)snprintf(out, NAME_SIZE, "%s", name);
    return has(target, out);
}

/* One that tells any two values apart, trailing spaces included where the target can. */
static void choose_binary(const bl_target *target, const char *charset, char out[NAME_SIZE])
{
    static const char *const endings[] = {"_0900_bin", "_nopad_bin", "_bin"};
    for (size_t i = 0; i < BL_COUNT(endings); i++) {
        (void)snprintf(out, NAME_SIZE, "%.64s%s", charset, endings[i]);
        if (has(target, out))
            return;
    }
}

/* Where the source's collation is not to be had, keys and labels must not become equal. */
static bool write_collation(const bl_target *target, const bl_field *field, const char *wanted,
                            bl_buffer *sql)
{
    char charset[NAME_SIZE];
    char collation[NAME_SIZE];
    const bl_column_def *def = &field->def;
    if (!def->charset || !spell(target, bl_charset_name(def->charset), charset))
        memcpy(charset, "utf8mb4", sizeof "utf8mb4");
    bool is_same = wanted && spell(target, wanted, collation) &&
                   bl_span_starts_with(bl_span_text(collation), charset) &&
                   collation[strlen(charset)] == '_';
    bool ignores_case = !wanted || bl_span_ends_with(bl_span_text(wanted), "_ci");
    bool needs_binary = !is_same && (field->in_key || field->in_unique_key ||
                                     def->label_count > 0 || !ignores_case);
    if (needs_binary)
        choose_binary(target, charset, collation);
    bl_buffer_printf(sql, " CHARACTER SET %s", charset);
    if (is_same || needs_binary)
        bl_buffer_printf(sql, " COLLATE %s", collation);
    return is_same;
}

/* NULL if the target has the type itself. */
static const char *stand_in(const bl_target *target, bl_sql_type type)
{
    uint32_t mariadb = target->mariadb ? target->version : 0;
    switch (type) {
    case BL_SQL_JSON:
        return mariadb ? ANY_TEXT : NULL;
    case BL_SQL_VECTOR:
        return target->version >= (mariadb ? 110700 : 90000) ? NULL : "blob";
    case BL_SQL_UUID:
        return mariadb >= 100700 ? NULL : "char(36) CHARACTER SET ascii";
    case BL_SQL_INET4:
        return mariadb >= 101000 ? NULL : "varchar(15) CHARACTER SET ascii";
    case BL_SQL_INET6:
        return mariadb >= 100500 ? NULL : "varchar(45) CHARACTER SET ascii";
    default:
        return NULL;
    }
}

bool bl_mysql_write_type(const bl_target *target, const bl_field *field, const char *collation,
                         bl_buffer *sql)
{
    const bl_column_def *def = &field->def;
    const char *other = stand_in(target, def->type);
    if (other)
        bl_buffer_text(sql, other);
    else
        bl_column_write_type(def, sql);
    if (!bl_column_is_text(def) || def->type == BL_SQL_JSON)
        return true;
    return write_collation(target, field, collation, sql);
}

bool bl_mysql_takes_default(const bl_target *target, const bl_field *field)
{
    bl_sql_type type = field->def.type;
    return type < BL_SQL_TEXT || type == BL_SQL_ENUM || type == BL_SQL_SET ||
           (type == BL_SQL_TEXT && target->mariadb);
}

static uint64_t character_size(const bl_column_def *def)
{
    return def->charset ? bl_charset_max_bytes(def->charset) : 4;
}

static uint64_t stored_width(const bl_column_def *def)
{
    if (def->type == BL_SQL_TEXT)
        return UINT32_MAX;
    return bl_column_is_string(def) ? (uint64_t)bl_column_length(def) * character_size(def)
                                    : WIDEST_OTHER;
}

/* The bytes for each of the widest columns, once the others have theirs. */
static uint64_t widest_share(const bl_field *const *fields, size_t count)
{
    uint64_t share = MAX_INDEX_WIDTH / count;
    for (size_t round = 0; round < count; round++) {
        uint64_t left = MAX_INDEX_WIDTH;
        size_t wide_count = 0;
        for (size_t i = 0; i < count; i++) {
            uint64_t width = stored_width(&fields[i]->def);
            wide_count += width > share;
            left -= width > share ? 0 : width;
        }
        if (wide_count == 0)
            break;
        share = left / wide_count;
    }
    return share;
}

/* A key that is unique in a short prefix is so in a longer one too. */
bool bl_mysql_fit_index(const bl_field *const *fields, bool is_key, bl_target_index *index)
{
    uint64_t share = widest_share(fields, index->columns.count);
    bool ok = index->kind != BL_INDEX_LOWER_CASE;
    for (size_t i = 0; ok && i < index->columns.count && index->kind != BL_INDEX_FULLTEXT; i++) {
        const bl_column_def *def = &fields[i]->def;
        if (stored_width(def) <= share)
            continue;
        uint64_t room = def->type == BL_SQL_TEXT ? bl_column_text_capacity(def) : share;
        uint64_t length = (room < share ? room : share) / character_size(def);
        char suffix[32];
        (void)snprintf(suffix, sizeof suffix, "(%" PRIu64 ")",
                       is_key || length < SECONDARY_PREFIX ? length : SECONDARY_PREFIX);
        ok = bl_replace_name(&index->suffixes.items[i], suffix);
        index->kind = is_key ? index->kind : BL_INDEX_PLAIN;
    }
    return ok;
}
