/* Options, set by name. The names are the program's flags without their dashes. */
#ifndef BINLANE_CONFIG_H
#define BINLANE_CONFIG_H

#include "binlane/types.h"

#ifdef __cplusplus
extern "C" {
#endif

BL_API const char *bl_version(void);

/* All options at their defaults. NULL if out of memory. */
BL_API bl_config *bl_config_new(void);
BL_API void bl_config_free(bl_config *config);

/* Copies the value. It is appended to a repeatable option, and replaces any other option's. */
BL_API BL_MUST_USE bl_status bl_config_set(bl_config *config, const char *name, const char *value,
                                           bl_error *err);

/*
 * Sets each option of a file of NAME = VALUE lines, where ${NAME} reads the environment. It also
 * takes a Debezium connector's JSON or properties.
 */
BL_API BL_MUST_USE bl_status bl_config_load(bl_config *config, const char *path, bl_error *err);

/* The value of a string option, such as a path. NULL if it is unset or of another kind. */
BL_API const char *bl_config_get(const bl_config *config, const char *name);

/* Whether the option is a switch, and is on. */
BL_API bool bl_config_is_on(const bl_config *config, const char *name);

/* Without a log function, warnings and progress are discarded. */
BL_API void bl_config_set_log(bl_config *config, bl_log_fn *log, void *user);

/*
 * For language bindings, which must release a lock and check for signals. The reading thread calls
 * it before each wait, and ten times a second during a long one. Return false to stop.
 */
typedef bool bl_wait_fn(void *user);
BL_API void bl_config_set_wait(bl_config *config, bl_wait_fn *wait, void *user);

/* Only the library allocates these, so later releases may add fields at the end. */
typedef struct bl_option {
    const char *name;
    const char *group;
    const char *argument;      /* "PATH", or choices as "a|b"; NULL for a switch */
    const char *default_value; /* NULL if it has none */
    const char *help;
    bool repeatable;
} bl_option;

/* The options in the order of the manual. NULL past the last. */
BL_API const bl_option *bl_option_at(size_t index);

#ifdef __cplusplus
}
#endif

#endif
