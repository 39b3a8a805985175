#include "binlog/rows_plan.h"

#include <stdlib.h>

#include "value/temporal.h"

bl_status bl_rows_plan_new(const bl_table_map *map, bl_rows_plan **out, bl_error *err)
{
    bl_status status = bl_table_map_check(map, err);
    if (status != BL_OK)
        return status;
    bl_rows_plan *plan = calloc(1, bl_rows_plan_size(map->column_count));
    if (!plan)
        return bl_fail_memory(err);
    plan->column_count = map->column_count;
    for (size_t i = 0; i < map->column_count; i++) {
        const bl_logged_column *logged = &map->columns[i];
        plan->columns[i] = (bl_column_plan){
            .size = logged->size,
            .scale = logged->scale,
            .counted = logged->counted,
            .compressed = logged->compressed,
            .padded = logged->type == BL_LOGGED_STRING,
            .json_index = logged->type == BL_LOGGED_JSON ? (int)plan->json_count++ : -1,
            .length = logged->length,
        };
    }
    *out = plan;
    return BL_OK;
}

void bl_rows_plan_free(bl_rows_plan *plan)
{
    free(plan);
}

void bl_column_plan_set_old_fraction(bl_column_plan *column, bl_logged_type type, unsigned digits)
{
    column->scale = (uint8_t)digits;
    if (type == BL_LOGGED_OLD_TIME)
        column->size = bl_old_time_size(digits);
    else if (type == BL_LOGGED_OLD_DATETIME)
        column->size = bl_old_datetime_size(digits);
    else
        column->size = (uint8_t)(4 + (digits + 1) / 2);
}
