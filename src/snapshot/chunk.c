#include "snapshot/chunk.h"

#include <stdlib.h>

#include "snapshot/cell.h"
#include "value/charset.h"

static void clear_row(bl_chunk_row *row)
{
    bl_buffer_clear(&row->bytes);
    free(row->cells);
    free(row->values);
}

static bool make_row(const bl_chunk *chunk, bl_chunk_row *row)
{
    row->cells = calloc(chunk->cell_count, sizeof *row->cells);
    row->values = calloc(chunk->table->slot_count, sizeof *row->values);
    return row->cells && row->values;
}

void bl_chunk_clear(bl_chunk *chunk)
{
    clear_row(&chunk->row);
    clear_row(&chunk->spare);
    memset(chunk, 0, sizeof *chunk);
}

static bl_status read_ahead(bl_chunk *chunk, bl_error *err)
{
    bl_status status =
        bl_connection_next_row(chunk->connection, chunk->cell_count, &chunk->ahead, err);
    chunk->table_done = status == BL_END;
    return chunk->table_done ? BL_OK : status;
}

bl_status bl_chunk_start(bl_chunk *chunk, bl_connection *connection, const bl_table *table,
                         const char *after, uint64_t max_rows, bl_error *err)
{
    bl_chunk_clear(chunk);
    chunk->connection = connection;
    chunk->table = table;
    chunk->rows_left = bl_chunk_has_order(table) ? max_rows : UINT64_MAX;
    chunk->cell_count = bl_chunk_cell_count(table);

    bl_chunk_select(table, after, max_rows + 1, &chunk->spare.bytes);
    const char *sql = bl_buffer_terminated(&chunk->spare.bytes);
    if (!make_row(chunk, &chunk->row) || !make_row(chunk, &chunk->spare) ||
        chunk->spare.bytes.failed)
        return bl_fail_memory(err);
    bl_status status = bl_connection_query_typed(connection, sql, err);
    return status == BL_OK ? read_ahead(chunk, err) : status;
}

/* Copies the read-ahead row. The buffer may be reallocated, so pointers are set last. */
static bl_status copy_row(bl_chunk *chunk, bl_error *err)
{
    const bl_table_def *def = chunk->table->def;
    const bl_span *cells = chunk->ahead.cells;
    bl_buffer *bytes = &chunk->spare.bytes;
    bl_buffer_reset(bytes);
    for (size_t i = 0; i < chunk->cell_count; i++) {
        size_t start = bytes->size;
        bl_buffer_span(bytes, cells[i]);
        if (i < def->column_count && bl_column_is_text(&def->columns[i]) &&
            bl_utf8_repair(bytes, start, err) != BL_OK)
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

bl_status bl_chunk_next(bl_chunk *chunk, bl_error *err)
{
    const bl_table_def *def = chunk->table->def;
    if (copy_row(chunk, err) != BL_OK)
        return bl_failure(err);
    for (size_t slot = 0; slot < def->column_count; slot++) {
        if (!bl_cell_to_value(&def->columns[slot], chunk->ahead.types[slot].form,
                              chunk->spare.cells[slot], &chunk->spare.values[slot]))
            return bl_fail(err, BL_BLOCKED,
                           "a value of the column %s cannot be read as %s. Leave the table out "
                           "with --exclude",
                           def->columns[slot].name, def->columns[slot].type_name);
    }
    bl_status status = read_ahead(chunk, err);
    if (status != BL_OK)
        return status;
    bl_chunk_row next = chunk->spare;
    chunk->spare = chunk->row;
    chunk->row = next;
    chunk->rows_left--;
    return BL_OK;
}
