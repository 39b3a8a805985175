/* Setting a definition against a table map, and making one from a map. */
#ifndef BL_CAPTURE_TABLE_DEF_H
#define BL_CAPTURE_TABLE_DEF_H

#include "binlog/table_map.h"
#include "schema/definition.h"

/* BL_BLOCKED when the map contradicts the definition. The message names the first difference. */
BL_MUST_USE bl_status bl_def_check(const bl_table_def *def, const bl_table_map *map, bl_error *err);

/* Whether the column could have been logged that way. Names and labels are not compared. */
bool bl_def_column_fits(const bl_column_def *column, const bl_logged_column *logged, bool mariadb,
                        bool has_signedness);

/* Whether the map names the column as one that the server keeps behind a key. */
bool bl_def_name_is_hidden(const bl_table_map *map, const bl_logged_column *logged);

/* The type that a column has when nothing else is known of it. */
bl_sql_type bl_def_plain_type(bl_logged_type type);

/* A definition that has passed the check, with the character sets, labels and key of the map. */
BL_MUST_USE bl_status bl_def_complete(bl_table_def *def, const bl_table_map *map,
                                      bl_table_def **out, bl_error *err);

/* `stale` may be NULL. Where one of its columns still fits, it tells what the map cannot. */
BL_MUST_USE bl_status bl_def_from_map(const bl_table_map *map, const bl_table_def *stale,
                                      bl_table_def **out, bl_error *err);

#endif
