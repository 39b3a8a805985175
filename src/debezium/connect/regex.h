/* A regular expression with a replacement in Java's syntax: $1, ${name} and \\$. */
#ifndef BL_DEBEZIUM_CONNECT_REGEX_H
#define BL_DEBEZIUM_CONNECT_REGEX_H

#include "debezium/connect/record.h"
#include "debezium/connect/settings.h"

typedef struct bl_kc_regex bl_kc_regex;

/* `name` is the property to refuse, and then the result is NULL. `pattern` may be NULL too. */
bl_kc_regex *bl_kc_regex_new(const bl_kc_settings *settings, const char *name, const char *pattern);

/* Accepts NULL for `regex` and `replacement`. */
void bl_kc_regex_set_replacement(bl_kc_regex *regex, const bl_kc_settings *settings,
                                 const char *name, const char *replacement);

/*
 * If the expression matches all of the record's topic, `*out` is the topic with its first match
 * replaced, or unchanged without a replacement. Otherwise its `data` is NULL.
 */
BL_MUST_USE bl_status bl_kc_regex_on_topic(const bl_kc_regex *regex, const bl_kc_record *record,
                                           bl_span *out, bl_error *err);

/* Gives the record that result as its topic, if the expression matches. */
BL_MUST_USE bl_status bl_kc_regex_route(const bl_kc_regex *regex, bl_kc_record *record,
                                        bl_error *err);

#endif
