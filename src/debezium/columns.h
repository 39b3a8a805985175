/* A table's definition in JDBC's terms, as a schema change shows it. */
#ifndef BL_DEBEZIUM_COLUMNS_H
#define BL_DEBEZIUM_COLUMNS_H

#include "debezium/connect/schema.h"
#include "schema/definition.h"

extern const bl_kc_schema bl_dbz_definition_schema;

typedef struct bl_dbz_definition_style {
    bool mariadb;
    bool has_comments;
} bl_dbz_definition_style;

bl_kc_value bl_dbz_definition(const bl_table_def *def, bl_dbz_definition_style style,
                              bl_kc_scope *scope);

/* Such as INT UNSIGNED. */
const char *bl_dbz_type_name(const bl_column_def *column, bl_kc_scope *scope);

/* Each is negative for none. */
int64_t bl_dbz_column_length(const bl_column_def *column);
int64_t bl_dbz_column_scale(const bl_column_def *column);

#endif
