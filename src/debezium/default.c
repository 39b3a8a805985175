/* A column's DEFAULT as Debezium shows it. Expressions are ignored. */
#include "debezium/field.h"
#include "schema/column_value.h"

static bool read_default(const bl_dbz_field *field, bl_buffer *own, bl_value *value)
{
    const bl_column_def *def = field->def;
    /* Debezium shows CURRENT_TIMESTAMP as the epoch, and treats that as zero for a TIMESTAMP. */
    if (def->default_kind == BL_DEFAULT_NOW) {
        bool has_date = def->type == BL_SQL_DATE || def->type == BL_SQL_DATETIME ||
                        def->type == BL_SQL_TIMESTAMP;
        const char *epoch = def->type == BL_SQL_TIMESTAMP ? "0" : "1970-01-01";
        return has_date && !field->modes->lossless &&
               bl_column_parse_time(def, bl_span_text(epoch), value);
    }
    if (!bl_column_parse_default(def, own, value))
        return false;
    /* It clamps decimal defaults, though it wraps values. */
    if (field->kind == BL_DBZ_WRAPPED && def->default_kind < BL_DEFAULT_HEX &&
        value->type == BL_VALUE_UINT && value->natural > INT64_MAX)
        value->natural = INT64_MAX;
    return true;
}

const bl_kc_value *bl_dbz_find_default(const bl_dbz_field *field, const bl_column_rule *rule,
                                       bl_kc_scope *scope)
{
    bl_buffer own = {0};
    bl_value value = {0};
    bl_kc_value made = bl_kc_null;
    if (read_default(field, &own, &value)) {
        /* A connector does not hash the default. */
        if (!rule->hash || rule->mask)
            bl_column_rule_apply_to_default(rule, &value, &own);
        if (bl_value_has_bytes(&value))
            value.bytes.data = (const uint8_t *)bl_kc_copy_text(scope, value.bytes);
        if (!scope->failed)
            bl_dbz_field_value(field, &value, false, scope, &made);
    }
    scope->failed |= own.failed;
    bl_buffer_clear(&own);
    return bl_kc_is_set(&made) ? bl_kc_value_copy(scope, made) : NULL;
}
