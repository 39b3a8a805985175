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

void bl_dbz_find_default(bl_dbz_field *field)
{
    bl_buffer own = {0};
    bl_buffer json = {0};
    bl_value value = {0};
    if (read_default(field, &own, &value)) {
        bl_column_rule_apply_patterns(&field->rule, &value);
        bl_dbz_write_value(&json, field, &value, false);
    }
    if (!bl_span_is(bl_buffer_view(&json), "null"))
        bl_buffer_span(&field->default_json, bl_buffer_view(&json));
    field->default_json.failed |= own.failed || json.failed;
    bl_buffer_clear(&own);
    bl_buffer_clear(&json);
}
