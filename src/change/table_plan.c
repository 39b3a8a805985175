#include "change/table_plan.h"

#include <stdlib.h>

#include "change/table_def.h"
#include "schema/names.h"
#include "value/utf8.h"

static bl_decode_as choose_string_decoding(const bl_column_def *def, bool anonymous)
{
    if (!def->charset)
        return anonymous ? BL_READ_RAW : BL_READ_ASCII;
    return bl_charset_is_binary(def->charset) ? BL_READ_BINARY : BL_READ_TEXT;
}

static bl_decode_as choose_decoding(const bl_column_def *def, bl_logged_type logged, bool anonymous)
{
    static const bl_decode_as by_type[] = {
        [BL_SQL_BIT] = BL_READ_BIT,           [BL_SQL_FLOAT] = BL_READ_FLOAT,
        [BL_SQL_DOUBLE] = BL_READ_DOUBLE,     [BL_SQL_DECIMAL] = BL_READ_DECIMAL,
        [BL_SQL_DATE] = BL_READ_DATE,         [BL_SQL_JSON] = BL_READ_JSON,
        [BL_SQL_GEOMETRY] = BL_READ_GEOMETRY, [BL_SQL_VECTOR] = BL_READ_VECTOR,
        [BL_SQL_UUID] = BL_READ_UUID,         [BL_SQL_INET4] = BL_READ_INET4,
        [BL_SQL_INET6] = BL_READ_INET6,
    };
    bool old = bl_logged_is_old_temporal(logged);
    if (def->type <= BL_SQL_BIGINT)
        return def->is_unsigned || def->zerofill ? BL_READ_UINT : BL_READ_INT;
    switch (def->type) {
    case BL_SQL_YEAR:
        return def->length == 2 ? BL_READ_SHORT_YEAR : BL_READ_YEAR;
    case BL_SQL_TIME:
        return old ? BL_READ_OLD_TIME : BL_READ_TIME;
    case BL_SQL_DATETIME:
        return old ? BL_READ_OLD_DATETIME : BL_READ_DATETIME;
    case BL_SQL_TIMESTAMP:
        return old ? BL_READ_OLD_TIMESTAMP : BL_READ_TIMESTAMP;
    case BL_SQL_CHAR:
    case BL_SQL_VARCHAR:
    case BL_SQL_TEXT:
        return choose_string_decoding(def, anonymous);
    case BL_SQL_ENUM:
        return def->label_count > 0 ? BL_READ_ENUM : BL_READ_UINT;
    case BL_SQL_SET:
        return def->label_count > 0 ? BL_READ_SET : BL_READ_UINT;
    default:
        return by_type[def->type];
    }
}

static bool borrow_labels(bl_pool *pool, bl_column_plan *column, const bl_column_def *def)
{
    bl_span *labels = calloc(def->label_count, sizeof *labels);
    if (!labels)
        return false;
    column->label_count = (uint32_t)def->label_count;
    column->labels_are_text = true;
    for (size_t i = 0; i < def->label_count; i++) {
        labels[i] = bl_span_of(def->labels[i].text, def->labels[i].size);
        column->labels_are_text &= bl_utf8_valid(labels[i]);
    }
    column->labels = bl_pool_share(pool, labels, def->label_count * sizeof *labels);
    free(labels);
    return column->labels != NULL;
}

static void release_labels(bl_pool *pool, const bl_rows_plan *plan)
{
    for (size_t i = 0; plan && i < plan->column_count; i++)
        bl_pool_release(pool, plan->columns[i].labels);
}

/* False if out of memory. */
static bool fill_plan(const bl_table *table, const bl_table_map *map, bl_rows_plan *plan)
{
    for (size_t i = 0; i < table->def->column_count; i++) {
        const bl_column_def *def = &table->def->columns[i];
        bl_column_plan *column = &plan->columns[i];
        bl_logged_type logged = map->columns[i].type;
        column->decode_as = choose_decoding(def, logged, table->anonymous);
        column->name = def->name;
        column->charset = bl_charset_may_be_alias(def->charset, map->mariadb)
                              ? bl_charset_named("utf8mb4")
                              : def->charset;
        if (map->mariadb && bl_logged_is_old_temporal(logged) && def->length > 0)
            bl_column_plan_set_old_fraction(column, logged, (unsigned)def->length);
        if (def->label_count > 0 && !borrow_labels(&table->factory->parts, column, def))
            return false;
    }
    for (size_t i = 0; i < table->column_count; i++) {
        if (table->columns[i].rule.excluded && !table->columns[i].def->row_end)
            plan->columns[table->columns[i].slot].decode_as = BL_READ_SKIP;
    }
    return true;
}

bl_status bl_table_make_plan(bl_table *table, const bl_table_map *map, bl_error *err)
{
    bl_pool *pool = &table->factory->parts;
    bl_rows_plan *plan = NULL;
    if (bl_rows_plan_new(map, &plan, err) != BL_OK)
        return bl_failure(err);
    if (fill_plan(table, map, plan))
        table->plan = bl_pool_share(pool, plan, bl_rows_plan_size(plan->column_count));
    if (!table->plan)
        release_labels(pool, plan);
    bl_rows_plan_free(plan);
    return table->plan ? BL_OK : bl_fail_memory(err);
}

void bl_table_release_plan(bl_table *table)
{
    release_labels(&table->factory->parts, table->plan);
    bl_pool_release(&table->factory->parts, table->plan);
}
