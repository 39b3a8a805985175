/* Internal functions on a bl_config. */
#ifndef BL_API_OPTION_VALUES_H
#define BL_API_OPTION_VALUES_H

#include "base/config.h"

/* NULL if out of memory. */
bl_config *bl_config_copy(const bl_config *config);

/* Logs the two parts as one line, as soon as there is a log function. */
void bl_config_note(bl_config *config, const char *words, const char *subject);

#endif
