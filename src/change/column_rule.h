/* How one column is shown: in full, masked, truncated or not at all. */
#ifndef BL_CHANGE_COLUMN_RULE_H
#define BL_CHANGE_COLUMN_RULE_H

#include "value/value.h"

enum {
    BL_NO_LENGTH = -1
};

typedef struct bl_column_rule {
    /* From --exclude-column and --mask-column. No consumer ever sees these values. */
    bool excluded;
    bool masked;

    /* From pattern rules. Message keys are built before these apply. */
    bool omitted;
    int64_t mask_length; /* BL_NO_LENGTH if not masked */
    int64_t max_length;  /* BL_NO_LENGTH if not truncated */
    const uint8_t *mask; /* `mask_length` asterisks; NULL if the column's type cannot be masked */
} bl_column_rule;

#define BL_COLUMN_SHOWN ((bl_column_rule){.mask_length = BL_NO_LENGTH, .max_length = BL_NO_LENGTH})

static inline bool bl_column_rule_has_globs(const bl_column_rule *rule)
{
    return rule->excluded || rule->masked;
}

static inline bool bl_column_rule_has_patterns(const bl_column_rule *rule)
{
    return rule->omitted || rule->mask || rule->max_length != BL_NO_LENGTH;
}

void bl_column_rule_apply_globs(const bl_column_rule *rule, bl_value *value);
void bl_column_rule_apply_patterns(const bl_column_rule *rule, bl_value *value);

#endif
