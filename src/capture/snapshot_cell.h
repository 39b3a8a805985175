/* The cells of a snapshot's rows, as the same values that the log gives. */
#ifndef BL_CAPTURE_SNAPSHOT_CELL_H
#define BL_CAPTURE_SNAPSHOT_CELL_H

#include "schema/definition.h"
#include "value/value.h"
#include "wire/typed_rows.h"

/* False for a cell that the column cannot have. The value borrows the cell's bytes. */
bool bl_cell_to_value(const bl_column_def *column, bl_cell_form form, bl_span cell,
                      bl_value *value);

/* CHAR, VARCHAR and TEXT, and their binary kinds. */
bool bl_column_is_string(const bl_column_def *column);

/* Whether the cell is text, which must be made valid UTF-8. */
bool bl_column_is_text(const bl_column_def *column);

#endif
