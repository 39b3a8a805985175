/* Types that every part of the binlane API shares. */
#ifndef BINLANE_TYPES_H
#define BINLANE_TYPES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#if defined(__GNUC__)
#define BL_API __attribute__((visibility("default")))
#define BL_MUST_USE __attribute__((warn_unused_result))
#else
#define BL_API
#define BL_MUST_USE
#endif

#ifdef __cplusplus
extern "C" {
#endif

/* Classed by what the caller should do. From BL_FAILED on, the bl_error says why. */
typedef enum bl_status {
    BL_OK = 0,
    BL_AGAIN = 1,   /* nothing arrived in time; call again */
    BL_END = 2,     /* no more data */
    BL_STOPPED = 3, /* a stop was requested */
    BL_FAILED = 4,  /* a retry may help */
    BL_USAGE = 5,   /* an option or argument is wrong */
    BL_BLOCKED = 6, /* an operator must fix the cause first */
    BL_CORRUPT = 7  /* damaged input; an operator must act first */
} bl_status;

#define BL_ERROR_SIZE 2048

typedef struct bl_error {
    bl_status status;
    int server_code; /* the server's error number, or 0 */
    char message[BL_ERROR_SIZE];
} bl_error;

#define BL_FILE_NAME_SIZE 256

/* A position in the binlog. The offset is the true 64-bit one, and never wraps at 4 GiB. */
typedef struct bl_position {
    char file[BL_FILE_NAME_SIZE];
    uint64_t offset;
} bl_position;

typedef enum bl_log_level {
    BL_LOG_ERROR = 0,
    BL_LOG_WARNING = 1,
    BL_LOG_INFO = 2,
    BL_LOG_PROGRESS = 3, /* about once a second during long work; each replaces the last */
    BL_LOG_DEBUG = 4
} bl_log_level;

/* May be called from any of the library's threads. The message can hold names from the server. */
typedef void bl_log_fn(void *user, bl_log_level level, const char *message);

typedef enum bl_value_type {
    BL_VALUE_ABSENT = 0, /* the server did not log this column */
    BL_VALUE_NULL = 1,
    BL_VALUE_INT = 2,
    BL_VALUE_UINT = 3, /* also YEAR and BIT */
    BL_VALUE_FLOAT = 4,
    BL_VALUE_DOUBLE = 5,
    BL_VALUE_DECIMAL = 6, /* digits with the column's scale */
    BL_VALUE_DATE = 7,
    BL_VALUE_TIME = 8,
    BL_VALUE_DATETIME = 9,
    BL_VALUE_TIMESTAMP = 10, /* in UTC */
    BL_VALUE_TEXT = 11,      /* UTF-8; also ENUM, SET, UUID and INET */
    BL_VALUE_BINARY = 12,
    BL_VALUE_JSON = 13,      /* the document as SELECT prints it */
    BL_VALUE_JSON_DIFF = 14, /* a JSON array of edits to a document that was not logged */
    BL_VALUE_GEOMETRY = 15,  /* a little-endian 32-bit SRID, then WKB */
    BL_VALUE_VECTOR = 16,    /* little-endian 32-bit floats */
    BL_VALUE_RAW = 17        /* non-UTF-8 bytes of a column whose definition is unknown */
} bl_value_type;

/* A date, a time or both, as stored. Zero and impossible dates are kept. */
typedef struct bl_time {
    uint32_t microsecond;
    uint16_t year;
    uint16_t hour; /* up to 838 in a TIME */
    uint8_t month;
    uint8_t day;
    uint8_t minute;
    uint8_t second;
    uint8_t fraction_digits;
    bool negative; /* TIME only */
} bl_time;

typedef enum bl_op {
    BL_OP_INSERT = 0,
    BL_OP_UPDATE = 1,
    BL_OP_DELETE = 2,
    BL_OP_READ = 3, /* a snapshot row */
    BL_OP_TRUNCATE = 4,
    BL_OP_DDL = 5,
    BL_OP_BEGIN = 6,
    BL_OP_COMMIT = 7,
    BL_OP_SCHEMA = 8, /* this and the next two come only with the option "describe" */
    BL_OP_SNAPSHOT_BEGIN = 9,
    BL_OP_SNAPSHOT_END = 10
} bl_op;

typedef struct bl_config bl_config;
typedef struct bl_event bl_event;
typedef struct bl_change bl_change;
typedef struct bl_value bl_value;

#ifdef __cplusplus
}
#endif

#endif
