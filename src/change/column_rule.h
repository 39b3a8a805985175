/* How one column is shown: in full, masked, truncated or not at all. */
#ifndef BL_CHANGE_COLUMN_RULE_H
#define BL_CHANGE_COLUMN_RULE_H

#include "base/buffer.h"
#include "change/column_hash.h"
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
    int64_t mask_length; /* BL_NO_LENGTH if neither masked nor hashed */
    int64_t max_length;  /* BL_NO_LENGTH if not truncated */
    const uint8_t *mask; /* `mask_length` asterisks; NULL if the column's type cannot be masked */
    const bl_hash_recipe
        *hash; /* likewise NULL; it yields to `mask`, and is cut to `hash_length` */
    size_t hash_length;
} bl_column_rule;

#define BL_COLUMN_SHOWN ((bl_column_rule){.mask_length = BL_NO_LENGTH, .max_length = BL_NO_LENGTH})

static inline bool bl_column_rule_has_globs(const bl_column_rule *rule)
{
    return rule->excluded || rule->masked;
}

static inline bool bl_column_rule_has_patterns(const bl_column_rule *rule)
{
    return rule->omitted || rule->mask || rule->hash || rule->max_length != BL_NO_LENGTH;
}

void bl_column_rule_apply_globs(const bl_column_rule *rule, bl_value *value);

/* The value may then point into `room`. */
void bl_column_rule_apply_patterns(const bl_column_rule *rule, bl_value *value,
                                   uint8_t room[BL_COLUMN_HASH_ROOM]);

/* The same for a value that may point into `own`, before and after. */
void bl_column_rule_apply_to_default(const bl_column_rule *rule, bl_value *value, bl_buffer *own);

#endif
