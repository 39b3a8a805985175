/* A column as Debezium shows it: its schema, its default and its values. */
#ifndef BL_FORMAT_DEBEZIUM_FIELD_H
#define BL_FORMAT_DEBEZIUM_FIELD_H

#include "capture/table.h"

/* These follow the order of the choices in base/connector.c. */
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
    int64_t mask_chars; /* -1 without */
    int64_t kept_chars; /* likewise */
    bl_buffer member;   /* ,"name": */
    bl_buffer schema;
    bl_buffer preset;  /* the default, as JSON; empty without */
    unsigned warned;   /* a bit for each bl_dbz_loss */
    size_t written_at; /* where the member is in the image that was written last */
    size_t written_size;
} bl_dbz_field;

/* What a value lost on its way into a record. */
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
    BL_LOSS_NO_FORM /* nothing was written, and nothing can be */
} bl_dbz_loss;

/* debezium_field.c. Set `modes`, `def`, `slot` and the two counts first. False without memory. */
bool bl_dbz_field_prepare(bl_dbz_field *field, bool shown_as_text);
void bl_dbz_field_clear(bl_dbz_field *field);

/* debezium_default.c. Fills in `preset`. */
void bl_dbz_find_default(bl_dbz_field *field);

/* debezium_value.c. Debezium writes some values otherwise in a snapshot. */
bl_dbz_loss bl_dbz_write_value(bl_buffer *out, const bl_dbz_field *field, const bl_value *value,
                               bool snapshot);
bl_dbz_loss bl_dbz_write_null(bl_buffer *out, const bl_dbz_field *field);

/* A key's value as Kafka Connect's default converter writes it into a header. */
void bl_dbz_write_header_value(bl_buffer *out, const bl_dbz_field *field, const bl_value *value);

/* debezium_time.c */
bl_dbz_loss bl_dbz_write_time(bl_buffer *out, const bl_dbz_field *field, const bl_value *value,
                              bool snapshot);

#endif
