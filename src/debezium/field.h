/* A column as Debezium shows it: its schema, its default and its values. */
#ifndef BL_DEBEZIUM_FIELD_H
#define BL_DEBEZIUM_FIELD_H

#include "change/table.h"
#include "debezium/connect/schema.h"

/* These follow the order of the choices in properties.c. */
typedef enum bl_decimal_mode {
    BL_DECIMAL_PRECISE,
    BL_DECIMAL_STRING,
    BL_DECIMAL_DOUBLE
} bl_decimal_mode;
typedef enum bl_binary_mode {
    BL_BINARY_BYTES,
    BL_BINARY_BASE64,
    BL_BINARY_URL_SAFE,
    BL_BINARY_HEX
} bl_binary_mode;
typedef enum bl_time_mode {
    BL_TIME_ADAPTIVE,
    BL_TIME_CONNECT,
    BL_TIME_MICROSECONDS,
    BL_TIME_NANOSECONDS,
    BL_TIME_ISO,
    BL_TIME_STRUCTURED
} bl_time_mode;

typedef struct bl_dbz_modes {
    bl_decimal_mode decimals;
    bl_binary_mode binaries;
    bl_time_mode times;
    bool precise_unsigned;
    bool adjusts_years;
    bool replaces_nulls; /* the converter or a transform does */
    bool has_comments;
    bool lossless;
} bl_dbz_modes;

typedef enum bl_dbz_kind {
    BL_DBZ_PLAIN, /* a string has the text of the json format */
    BL_DBZ_WRAPPED,
    BL_DBZ_BOOLEAN,
    BL_DBZ_BITS,
    BL_DBZ_YEAR,
    BL_DBZ_FLOAT,
    BL_DBZ_DOUBLE,
    BL_DBZ_UNSCALED,
    BL_DBZ_JSON,
    BL_DBZ_URL_SAFE,
    BL_DBZ_HEX,
    BL_DBZ_POINT,
    BL_DBZ_GEOMETRY,
    BL_DBZ_VECTOR,
    BL_DBZ_DAYS, /* this and all after it are dates and times */
    BL_DBZ_MILLISECONDS,
    BL_DBZ_MICROSECONDS,
    BL_DBZ_NANOSECONDS,
    BL_DBZ_ISO,
    BL_DBZ_ZONED,
    BL_DBZ_STRUCTURED
} bl_dbz_kind;

typedef struct bl_dbz_field {
    const bl_dbz_modes *modes;
    const bl_column_def *def;
    size_t slot;
    bl_dbz_kind kind;
    const bl_kc_schema *schema;
    bl_value_type direct_type; /* values of this type need no conversion; or BL_DBZ_NO_TYPE */
    unsigned warned;           /* a bit for each bl_dbz_loss */
} bl_dbz_field;

#define BL_DBZ_NO_TYPE ((bl_value_type)-1)

typedef struct bl_dbz_field_options {
    bl_column_rule rule; /* for the schema and default; values are already masked */
    bool as_boolean;
    bool shows_type; /* the SQL type goes into the schema's parameters */
} bl_dbz_field_options;

/* How a value was altered to match Debezium's output. */
typedef enum bl_dbz_loss {
    BL_LOSS_NONE,
    BL_LOSS_WRAPPED,
    BL_LOSS_NULL,
    BL_LOSS_NO_DATE,
    BL_LOSS_YEAR,
    BL_LOSS_RANGE,
    BL_LOSS_DIGITS,
    BL_LOSS_BOOLEAN,
    BL_LOSS_UNLOGGED,
    BL_LOSS_UNREPRESENTABLE /* the change cannot be written */
} bl_dbz_loss;

static inline bl_dbz_loss bl_dbz_null_value(const bl_dbz_field *field, bl_kc_value *out)
{
    *out = bl_kc_null;
    return field->schema->default_value && field->modes->replaces_nulls ? BL_LOSS_NULL
                                                                        : BL_LOSS_NONE;
}

/* field.c. Set `modes`, `def` and `slot` first. Without memory the schema is NULL. */
void bl_dbz_field_prepare(bl_dbz_field *field, const bl_dbz_field_options *options,
                          bl_kc_scope *scope);

/* default.c. NULL if it has none. */
const bl_kc_value *bl_dbz_find_default(const bl_dbz_field *field, const bl_column_rule *rule,
                                       bl_kc_scope *scope);

/* field_value.c. `out` may point into `value`. Debezium shows some differently in a snapshot. */
bl_dbz_loss bl_dbz_field_value(const bl_dbz_field *field, const bl_value *value, bool snapshot,
                               bl_kc_scope *scope, bl_kc_value *out);

/* time.c */
bl_dbz_loss bl_dbz_time_value(const bl_dbz_field *field, const bl_value *value, bool snapshot,
                              bl_kc_scope *scope, bl_kc_value *out);

#endif
