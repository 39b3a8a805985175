/* Reads the properties under one prefix, such as those of a transform, and collects their faults.
 */
#ifndef BL_DEBEZIUM_CONNECT_SETTINGS_H
#define BL_DEBEZIUM_CONNECT_SETTINGS_H

#include "base/context.h"
#include "debezium/connect/scope.h"

/* Shared by all readers, so that one message can name every fault. */
typedef struct bl_kc_findings {
    bl_buffer *refusals; /* separated by semicolons */
    bool *used;          /* for each property */
    bool replaces_nulls; /* something puts a field's default in place of a null */
} bl_kc_findings;

typedef struct bl_kc_settings {
    const bl_text_list *properties; /* each NAME=VALUE; the last of a name counts */
    const char *prefix;
    bl_kc_scope *scope; /* of the results */
    bl_kc_findings *findings;
    const bl_context *context; /* for warnings about records; NULL while properties are checked */
    bool keeps_nulls;          /* --lossless */
} bl_kc_settings;

typedef struct bl_kc_list {
    const char **items;
    size_t count;
} bl_kc_list;

/* The same settings with `more` and a dot added to the prefix. */
bl_kc_settings bl_kc_settings_under(const bl_kc_settings *settings, const char *more);

/* `fallback` if the property is not given. An empty value counts as given. */
const char *bl_kc_setting(const bl_kc_settings *settings, const char *name, const char *fallback);

/* NULL if the property is not given or empty. The second then refuses it. */
const char *bl_kc_setting_if_any(const bl_kc_settings *settings, const char *name);
const char *bl_kc_setting_needed(const bl_kc_settings *settings, const char *name);

/* The index among A|B|C, in any letter case. The first is the default. */
int bl_kc_setting_choice(const bl_kc_settings *settings, const char *name, const char *choices);
bool bl_kc_setting_is_on(const bl_kc_settings *settings, const char *name, bool fallback);

/* Whether defaults replace nulls: as a class wants, or as its replace.null.with.default says. */
bool bl_kc_settings_allow_defaults(const bl_kc_settings *settings, bool wanted);
bool bl_kc_setting_replaces_nulls(const bl_kc_settings *settings);

/* The items between commas, without white space around them, and without empty ones. */
bl_kc_list bl_kc_setting_list(const bl_kc_settings *settings, const char *name);
bl_kc_list bl_kc_list_split(bl_kc_scope *scope, const char *text, char separator);
bool bl_kc_list_has(bl_kc_list list, const char *item);

/* The VALUE of the list's last item NAME:VALUE. Its `data` is NULL if there is none. */
bl_span bl_kc_list_lookup(bl_kc_list list, const char *name);

/* Accepts the properties of a list A|B|C, which make no difference here. */
void bl_kc_settings_accept(const bl_kc_settings *settings, const char *names);

/* Accepts all properties under the prefix, as when their class was refused. */
void bl_kc_settings_accept_all(const bl_kc_settings *settings);

/* Refuses the property unless it is empty or one of `values`, a list A|B|C. */
void bl_kc_setting_only(const bl_kc_settings *settings, const char *name, const char *values);

BL_PRINTF(3, 4)
void bl_kc_refuse(const bl_kc_settings *settings, const char *name, const char *format, ...);

/* Whether `given` is the class's full name, or its last part, which Kafka Connect accepts too. */
bool bl_kc_is_class(const char *given, const char *full_name);

#endif
