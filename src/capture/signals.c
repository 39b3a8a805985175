/* Reads the rows that are inserted into a connector's signal table: id, type and data. */
#include "capture/internal.h"

enum {
    ID,
    TYPE,
    DATA,
    COLUMN_COUNT
};

bool bl_capture_is_signal_table(const bl_capture *capture, const bl_layout *layout)
{
    bl_span table = bl_span_trim(bl_span_text(capture->context->config->signal_table));
    return capture->snapshot && capture->run.event.op == BL_OP_INSERT &&
           bl_span_is_nocase(bl_span_split(&table, '.'), layout->db) &&
           bl_span_is_nocase(table, layout->name);
}

/* The table need not be captured, so its definition may not be known. */
static bl_status make_plan(const bl_table_map *map, bl_rows_plan **out, bl_error *err)
{
    if (bl_rows_plan_new(map, out, err) != BL_OK)
        return bl_failure(err);
    for (size_t i = 0; i < COLUMN_COUNT && i < map->column_count; i++) {
        bl_logged_type type = map->columns[i].type;
        if (type == BL_LOGGED_JSON)
            (*out)->columns[i].decode_as = BL_READ_JSON;
        else if (type == BL_LOGGED_VARCHAR || type == BL_LOGGED_BLOB || type == BL_LOGGED_STRING)
            (*out)->columns[i].decode_as = BL_READ_RAW;
    }
    return BL_OK;
}

static bl_span text_of(const bl_value *row, size_t count, size_t column)
{
    return column < count && bl_value_has_bytes(&row[column]) ? row[column].bytes
                                                              : bl_span_text("");
}

bl_status bl_capture_take_signals(bl_capture *capture, const bl_layout *layout, bl_error *err)
{
    bl_row_run *run = &capture->run;
    bl_rows_plan *plan = NULL;
    size_t count = layout->map->column_count;
    bl_status status = make_plan(layout->map, &plan, err);
    if (status == BL_OK)
        status = bl_rows_start(run->rows, plan, &run->event, err);
    while (status == BL_OK && !bl_rows_done(run->rows)) {
        bl_value *before = NULL;
        bl_value *row = NULL;
        if ((status = bl_rows_next(run->rows, &before, &row, err)) != BL_OK)
            break;
        bl_signal signal = {text_of(row, count, ID), text_of(row, count, TYPE),
                            text_of(row, count, DATA)};
        status = bl_snapshot_on_signal(capture->snapshot, &signal, err);
    }
    capture->is_spare = false;
    bl_rows_plan_free(plan);
    return status;
}
