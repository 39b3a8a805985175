/* The names of the properties that choose tables, columns and transactions in every format. */
#ifndef BL_DEBEZIUM_RULE_NAMES_H
#define BL_DEBEZIUM_RULE_NAMES_H

#include "base/config.h"

/* Sets all of the rule but its patterns. False for any other name. */
bool bl_rule_name_parse(bl_span name, bl_pattern_rule *rule);

/* The part of any property's name that a message may show. That of a hash contains its salt. */
bl_span bl_rule_name_shown(bl_span name);

#endif
