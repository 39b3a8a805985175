#include "snapshot/chunk.h"

#include <stdlib.h>

#include "snapshot/cell.h"
#include "value/charset.h"
#include "value/utf8.h"
#include "wire/server_errors.h"

static void clear_row(bl_chunk_row *row)
{
    bl_buffer_clear(&row->bytes);
    free(row->cells);
    free(row->values);
}

static bool make_row(const bl_chunk *chunk, bl_chunk_row *row)
{
    row->cells = calloc(chunk->cell_count, sizeof *row->cells);
    row->values = calloc(chunk->query.table->slot_count, sizeof *row->values);
    return row->cells && row->values;
}

void bl_chunk_clear(bl_chunk *chunk)
{
    clear_row(&chunk->row);
    clear_row(&chunk->spare);
    bl_row_spool_clear(&chunk->spooled);
    free(chunk->spooled_cells);
    free(chunk->forms);
    free(chunk->is_text);
    memset(chunk, 0, sizeof *chunk);
}

static bl_status read_ahead(bl_chunk *chunk, bl_result_row *row, bl_error *err)
{
    bl_status status = BL_OK;
    if (chunk->connection)
        status = bl_connection_next_row(chunk->connection, chunk->cell_count, row, err);
    else
        status = bl_row_spool_next(&chunk->spooled, chunk->spooled_cells, chunk->cell_count, err);
    chunk->ahead = chunk->connection ? row->cells : chunk->spooled_cells;
    chunk->query_done = status == BL_END;
    return chunk->query_done ? BL_OK : status;
}

static bl_status send_query(bl_chunk *chunk, bl_error *err)
{
    bl_buffer *text = &chunk->spare.bytes;
    bl_buffer_reset(text);
    bl_chunk_select(&chunk->query, text);
    const char *sql = bl_buffer_terminated(text);
    if (text->failed)
        return bl_fail_memory(err);
    return chunk->query.as_text ? bl_connection_query(chunk->connection, sql, err)
                                : bl_connection_query_typed(chunk->connection, sql, err);
}

bl_status bl_chunk_start(bl_chunk *chunk, bl_connection *connection, const bl_chunk_query *query,
                         bl_error *err)
{
    bl_chunk_clear(chunk);
    chunk->connection = connection;
    chunk->query = *query;
    chunk->rows_left = query->order.is_usable ? query->max_rows : UINT64_MAX;
    chunk->cell_count = bl_chunk_cell_count(query);
    chunk->spooled_cells = calloc(chunk->cell_count, sizeof *chunk->spooled_cells);
    chunk->forms = calloc(chunk->cell_count, sizeof *chunk->forms);
    chunk->is_text = calloc(chunk->cell_count, sizeof *chunk->is_text);
    if (!make_row(chunk, &chunk->row) || !make_row(chunk, &chunk->spare) || !chunk->forms ||
        !chunk->is_text || !chunk->spooled_cells)
        return bl_fail_memory(err);
    for (size_t i = 0; i < query->table->def->column_count; i++)
        chunk->is_text[i] = bl_column_is_text(&query->table->def->columns[i]);

    bl_status status = send_query(chunk, err);
    if (status == BL_BLOCKED && err->server_code == BL_ER_TOO_MANY_PREPARED_STATEMENTS) {
        chunk->query.as_text = true;
        status = send_query(chunk, err);
    }
    chunk->query.condition = NULL;
    bl_result_row row = {0};
    if (status == BL_OK)
        status = read_ahead(chunk, &row, err);
    for (size_t i = 0; i < chunk->cell_count; i++)
        chunk->forms[i] = row.types ? row.types[i].form : BL_CELL_PRINTED;
    return status;
}

bl_status bl_chunk_spool(bl_chunk *chunk, const bl_context *context, bl_error *err)
{
    bl_result_row row = {0};
    bl_status status = BL_OK;
    if (!chunk->connection)
        return BL_OK;
    while (status == BL_OK && !chunk->query_done) {
        status = bl_row_spool_add(&chunk->spooled, chunk->ahead, chunk->cell_count, err);
        if (status == BL_OK)
            status = bl_stop_requested(context) ? BL_STOPPED : read_ahead(chunk, &row, err);
    }
    chunk->connection = NULL;
    return status == BL_OK ? read_ahead(chunk, &row, err) : status;
}

/* The buffer may be reallocated, so pointers are set last. */
static bl_status copy_and_repair(bl_chunk *chunk, bl_error *err)
{
    const bl_span *cells = chunk->ahead;
    bl_buffer *bytes = &chunk->spare.bytes;
    bl_buffer_reset(bytes);
    for (size_t i = 0; i < chunk->cell_count; i++) {
        size_t start = bytes->size;
        bl_buffer_span(bytes, cells[i]);
        if (chunk->is_text[i] && bl_utf8_repair(bytes, start, err) != BL_OK)
            return bl_failure(err);
        chunk->spare.cells[i].size = bytes->size - start;
    }
    if (bytes->failed)
        return bl_fail_memory(err);
    const uint8_t *at = bytes->data;
    for (size_t i = 0; i < chunk->cell_count; i++) {
        chunk->spare.cells[i].data = cells[i].data ? at : NULL;
        at += chunk->spare.cells[i].size;
    }
    return BL_OK;
}

/* Copies the read-ahead row, in one piece unless its text is not valid UTF-8. */
static bl_status copy_row(bl_chunk *chunk, bl_error *err)
{
    const bl_span *cells = chunk->ahead;
    bl_span extent = bl_cells_extent(cells, chunk->cell_count);
    bl_buffer *bytes = &chunk->spare.bytes;
    bl_buffer_reset(bytes);
    bl_buffer_span(bytes, extent);
    if (bytes->failed)
        return bl_fail_memory(err);
    for (size_t i = 0; i < chunk->cell_count; i++) {
        if (chunk->is_text[i] && !bl_utf8_valid(cells[i]))
            return copy_and_repair(chunk, err);
        const uint8_t *data = cells[i].data ? bytes->data + (cells[i].data - extent.data) : NULL;
        chunk->spare.cells[i] = bl_span_of(data, cells[i].size);
    }
    return BL_OK;
}

bl_status bl_chunk_next(bl_chunk *chunk, bl_error *err)
{
    const bl_table_def *def = chunk->query.table->def;
    if (copy_row(chunk, err) != BL_OK)
        return bl_failure(err);
    for (size_t slot = 0; slot < def->column_count; slot++) {
        if (!bl_cell_to_value(&def->columns[slot], chunk->forms[slot], chunk->spare.cells[slot],
                              &chunk->spare.values[slot]))
            return bl_fail(err, BL_BLOCKED,
                           "a value of the column %s cannot be read as %s. Leave the table out "
                           "with --exclude",
                           def->columns[slot].name, def->columns[slot].type_name);
    }
    bl_result_row row = {0};
    bl_status status = read_ahead(chunk, &row, err);
    if (status != BL_OK)
        return status;
    bl_chunk_row next = chunk->spare;
    chunk->spare = chunk->row;
    chunk->row = next;
    chunk->rows_left--;
    return BL_OK;
}

bl_status bl_chunk_find_next(bl_connection *connection, bl_chunk_query query, char **condition,
                             bl_error *err)
{
    bl_chunk chunk = {0};
    bl_buffer text = {0};
    query.only_key = true;
    query.skipped_rows = query.max_rows - 1;
    query.max_rows = 1;
    *condition = NULL;
    bl_status status = bl_chunk_start(&chunk, connection, &query, err);
    if (status == BL_OK && !chunk.query_done)
        status = bl_chunk_next(&chunk, err);
    if (status == BL_OK && !chunk.query_done) {
        bl_chunk_condition(&chunk.query, chunk.row.cells, chunk.row.values, &text);
        if (text.failed || !(*condition = bl_span_dup(bl_buffer_view(&text))))
            status = bl_fail_memory(err);
    }
    bl_buffer_clear(&text);
    bl_chunk_clear(&chunk);
    return status;
}
