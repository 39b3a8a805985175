/* The names in a definition's stored form. Existing states contain them: never change one. */
#ifndef BL_SCHEMA_STORED_H
#define BL_SCHEMA_STORED_H

#include <jansson.h>

#include "schema/entries.h"

/* A bool in a struct. It is stored only when true. A list of these ends with a NULL name. */
typedef struct bl_stored_flag {
    const char *name;
    size_t offset;
} bl_stored_flag;

extern const bl_stored_flag bl_stored_column_flags[];
extern const bl_stored_flag bl_stored_key_flags[];

/* Indexed by enum value, and ended by NULL. */
extern const char *const bl_stored_states[];
extern const char *const bl_stored_types[];
extern const char *const bl_stored_defaults[];
extern const char *const bl_stored_cascades[];
extern const char *const bl_stored_actions[];

#endif
