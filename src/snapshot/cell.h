/* Converts result set cells to the same values that binlog rows decode to. */
#ifndef BL_SNAPSHOT_CELL_H
#define BL_SNAPSHOT_CELL_H

#include "schema/definition.h"
#include "value/value.h"
#include "wire/typed_rows.h"

/* False if the cell does not match the column's type. The value borrows the cell's bytes. */
bool bl_cell_to_value(const bl_column_def *column, bl_cell_form form, bl_span cell,
                      bl_value *value);

/* Whether the cell is text, which must be made valid UTF-8. */
bool bl_column_is_text(const bl_column_def *column);

#endif
