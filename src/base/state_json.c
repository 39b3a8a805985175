#include "base/state_json.h"

#include <stdlib.h>

json_t *bl_json_text(const char *text)
{
    json_t *string = json_string(text);
    char *plain = string || !text ? NULL : strdup(text);
    if (!plain)
        return string;
    for (char *at = plain; *at; at++) {
        if ((uint8_t)*at >= 0x80)
            *at = '?';
    }
    string = json_string(plain);
    free(plain);
    return string;
}

json_t *bl_json_texts(const bl_text_list *list)
{
    json_t *array = json_array();
    for (size_t i = 0; array && i < list->count; i++) {
        if (json_array_append_new(array, json_string(list->items[i])) != 0) {
            json_decref(array);
            array = NULL;
        }
    }
    return array;
}

bool bl_json_read_texts(const json_t *array, bl_text_list *list)
{
    bool ok = json_is_array(array);
    for (size_t i = 0; ok && i < json_array_size(array); i++) {
        const char *text = json_string_value(json_array_get(array, i));
        ok = text && bl_text_list_add(list, text);
    }
    return ok;
}

json_t *bl_json_hex(bl_span bytes)
{
    bl_buffer digits = {0};
    bl_buffer_hex(&digits, bytes);
    const char *text = bl_buffer_terminated(&digits);
    json_t *string = digits.failed ? NULL : json_string(text);
    bl_buffer_clear(&digits);
    return string;
}

json_t *bl_json_load(bl_span text)
{
    return json_loadb((const char *)text.data, text.size, JSON_ALLOW_NUL, NULL);
}

static int append_part(const char *part, size_t size, void *out)
{
    bl_buffer_append(out, part, size);
    return 0;
}

void bl_buffer_json(bl_buffer *out, json_t *value)
{
    if (!value || json_dump_callback(value, append_part, out, JSON_COMPACT) != 0)
        out->failed = true;
    json_decref(value);
}

void bl_journal_put_json(bl_journal *journal, const char *key, json_t *value)
{
    bl_buffer text = {0};
    bl_buffer_json(&text, value);
    bl_journal_put(journal, key, bl_buffer_view(&text));
    journal->failed |= text.failed;
    bl_buffer_clear(&text);
}

bl_status bl_fail_record(const char *key, bl_error *err)
{
    return bl_fail(err, BL_CORRUPT,
                   "the state's record \"%s\" is damaged. Restore the state from a copy, or start "
                   "a new one with --from",
                   key);
}
