/* Compares the database that the option `to` names with the source. */
#ifndef BINLANE_VERIFY_H
#define BINLANE_VERIFY_H

#include "binlane/types.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef enum bl_difference_kind {
    BL_DIFFERENCE_MISSING = 0, /* only the source has the row */
    BL_DIFFERENCE_EXTRA = 1,   /* only the target has it */
    BL_DIFFERENCE_CHANGED = 2, /* both have the key, with other values */
    BL_DIFFERENCE_TABLE = 3    /* the rows of a table cannot be compared */
} bl_difference_kind;

/* Only the library allocates these two, so later releases may add fields at the end. */
typedef struct bl_difference {
    bl_difference_kind kind;
    const char *db; /* the source's names */
    const char *table;
    const char *key;      /* as in "id=7", or the first values of a row without one; else NULL */
    const char *key_json; /* the same as a JSON object */
    const char *detail;   /* the columns that differ, or what is wrong with the table; else NULL */
    uint64_t count;       /* over 1 only for equal rows */
    bool repaired;
} bl_difference;

typedef struct bl_verified_table {
    const char *db;
    const char *table;
    uint64_t rows;      /* read from the source */
    uint64_t unsettled; /* they changed whenever they were compared */
} bl_verified_table;

/* The argument is valid until the function returns. */
typedef void bl_difference_fn(void *user, const bl_difference *difference);
typedef void bl_verified_table_fn(void *user, const bl_verified_table *table);

/*
 * BL_OK means that the comparison ran, whatever it found. With the option "repair" it mends the
 * rows too. `on_table` may be NULL.
 */
BL_API BL_MUST_USE bl_status bl_verify(const bl_config *config, bl_difference_fn *on_difference,
                                       bl_verified_table_fn *on_table, void *user, bl_error *err);

#ifdef __cplusplus
}
#endif

#endif
