/* A column as Debezium shows it: its schema, its default and its values. */
#ifndef BL_DEBEZIUM_FIELD_H
#define BL_DEBEZIUM_FIELD_H

#include "change/table.h"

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
    bool replaces_nulls;
    bool lossless;
} bl_dbz_modes;

typedef enum bl_dbz_kind {
    BL_DBZ_PLAIN, /* as in the json format */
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
    bool optional;
    bl_column_rule rule; /* for the schema and default; values are already masked */
    bl_buffer member;    /* ,"name": */
    bl_buffer schema;
    bl_buffer default_json; /* the default as JSON, or empty */
    unsigned warned;        /* a bit for each bl_dbz_loss */
    size_t written_at;      /* the member's offset in the image written last */
    size_t written_size;
} bl_dbz_field;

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
    BL_LOSS_UNREPRESENTABLE /* the value cannot be represented; nothing was written */
} bl_dbz_loss;

static inline bl_dbz_loss bl_dbz_write_null(bl_buffer *out, const bl_dbz_field *field)
{
    bool replaced = field->default_json.size > 0 && field->modes->replaces_nulls;
    bl_buffer_span(out, replaced ? bl_buffer_view(&field->default_json) : bl_span_text("null"));
    return replaced ? BL_LOSS_NULL : BL_LOSS_NONE;
}

/* field.c. Set `modes`, `def`, `slot` and `rule` first. False if out of memory. */
bool bl_dbz_field_prepare(bl_dbz_field *field);
void bl_dbz_field_clear(bl_dbz_field *field);

/* default.c. Fills in `default_json`. */
void bl_dbz_find_default(bl_dbz_field *field);

/* field_value.c. Debezium writes some values differently in a snapshot. */
bl_dbz_loss bl_dbz_write_value(bl_buffer *out, const bl_dbz_field *field, const bl_value *value,
                               bool snapshot);

/* A key's value as Kafka Connect's default converter writes it into a header. */
void bl_dbz_write_header_value(bl_buffer *out, const bl_dbz_field *field, const bl_value *value);

/* time.c */
bl_dbz_loss bl_dbz_write_time(bl_buffer *out, const bl_dbz_field *field, const bl_value *value,
                              bool snapshot);

#endif
