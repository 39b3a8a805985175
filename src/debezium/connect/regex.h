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
 * If the expression matches all of the text, `*out` is the text with its first match replaced, or
 * unchanged without a replacement. Otherwise its `data` is NULL.
 */
BL_MUST_USE bl_status bl_kc_regex_replace(const bl_kc_regex *regex, bl_span text,
                                          bl_kc_scope *scope, bl_span *out, bl_error *err);

/* The same for the record's topic, worked out once unless that varies. */
BL_MUST_USE bl_status bl_kc_regex_on_topic(const bl_kc_regex *regex, const bl_kc_record *record,
                                           bl_span *out, bl_error *err);

/* Gives the record that result as its topic, if the expression matches. */
BL_MUST_USE bl_status bl_kc_regex_route(const bl_kc_regex *regex, bl_kc_record *record,
                                        bl_error *err);

#define BL_KC_TABLE_IDENTIFIER "__dbz__physicalTableIdentifier"

/* Debezium's options for several tables on one topic. */
typedef struct bl_kc_sharding {
    bl_kc_regex *topic;
    const char *key_field;   /* it tells the tables apart; NULL if keys stay as they are */
    bl_kc_regex *identifier; /* gives its value; NULL for the old topic's whole name */
} bl_kc_sharding;

/* `of_key` has the properties that start with "key.". `key_field` is the default. */
bl_kc_sharding bl_kc_sharding_read(const bl_kc_settings *settings, const bl_kc_settings *of_key,
                                   const char *key_field);

#endif
