#include "debezium/connect/names.h"

#include "value/charset.h"
#include "value/utf8.h"

static bool is_allowed(bl_kc_name_kind kind, bl_kc_adjustment mode, uint32_t point)
{
    if (bl_is_letter((int)point) || bl_is_digit((int)point))
        return true;
    if (point == '_')
        return mode != BL_KC_ADJUST_UNICODE;
    return point == '.' ? kind != BL_KC_FIELD_NAME : point == '-' && kind == BL_KC_TOPIC_NAME;
}

/* Java replaces each UTF-16 code unit. */
static void write_replacement(bl_buffer *out, bl_kc_adjustment mode, uint32_t point)
{
    if (point > 0xffff) {
        write_replacement(out, mode, bl_high_surrogate(point));
        write_replacement(out, mode, bl_low_surrogate(point));
    } else if (mode == BL_KC_ADJUST_UNICODE) {
        bl_buffer_printf(out, "_u%04" PRIx32, point);
    } else {
        bl_buffer_byte(out, '_');
    }
}

static void write_adjusted(bl_buffer *out, bl_kc_name_kind kind, bl_kc_adjustment mode,
                           bl_span name)
{
    bool leads_with_digit = kind != BL_KC_TOPIC_NAME && name.size > 0 && bl_is_digit(name.data[0]);
    if (leads_with_digit && mode == BL_KC_ADJUST_UNICODE)
        write_replacement(out, mode, bl_utf8_take(&name));
    else if (leads_with_digit)
        bl_buffer_byte(out, '_');
    while (name.size > 0) {
        uint32_t point = bl_utf8_take(&name);
        if (is_allowed(kind, mode, point))
            bl_buffer_byte(out, (uint8_t)point);
        else
            write_replacement(out, mode, point);
    }
}

bl_kc_value bl_kc_valid_bytes(bl_kc_scope *scope, bl_span text)
{
    bl_error ignored;
    if (bl_is_ascii(text) || bl_utf8_valid(text))
        return bl_kc_bytes(text);
    bl_buffer *out = bl_kc_text_start(scope);
    bl_buffer_span(out, text);
    scope->failed |= bl_utf8_repair(out, 0, &ignored) != BL_OK;
    return bl_kc_bytes(bl_kc_text_end(scope));
}

const char *bl_kc_adjust_name(bl_kc_scope *scope, bl_kc_name_kind kind, bl_kc_adjustment mode,
                              const char *name)
{
    if (mode == BL_KC_ADJUST_NONE)
        return bl_kc_copy_text(scope, bl_kc_valid_text(scope, name).bytes);
    write_adjusted(bl_kc_text_start(scope), kind, mode, bl_span_text(name));
    return (const char *)bl_kc_text_end(scope).data;
}
