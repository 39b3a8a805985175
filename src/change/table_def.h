/* Validates a definition against a table map, or builds one from a table map. */
#ifndef BL_CHANGE_TABLE_DEF_H
#define BL_CHANGE_TABLE_DEF_H

#include "binlog/table_map.h"
#include "schema/definition.h"

/* BL_BLOCKED when the map contradicts the definition. The message names the first difference. */
BL_MUST_USE bl_status bl_def_check(const bl_table_def *def, const bl_table_map *map, bl_error *err);

/* Whether the definition is compatible with the logged column. Ignores names and labels. */
bool bl_def_column_fits(const bl_column_def *column, const bl_logged_column *logged, bool mariadb,
                        bool has_signedness);

/* MariaDB does not log the old_mode that decides whether "utf8" means utf8mb3 or utf8mb4. */
bool bl_charset_may_be_alias(const bl_charset *charset, bool mariadb);

/* Whether the column's name is that of a hidden column that the server adds for an index. */
bool bl_def_name_is_hidden(const bl_table_map *map, const bl_logged_column *logged);

/* The default SQL type for a binlog column type. */
bl_sql_type bl_def_plain_type(bl_logged_type type);

/* Returns `def` plus the map's character sets, labels and key. Call bl_def_check first. */
BL_MUST_USE bl_status bl_def_complete(bl_table_def *def, const bl_table_map *map,
                                      bl_table_def **out, bl_error *err);

/* `stale` may be NULL. Its columns that still match supply the details that the map lacks. */
BL_MUST_USE bl_status bl_def_from_map(const bl_table_map *map, const bl_table_def *stale,
                                      bl_table_def **out, bl_error *err);

#endif
