/* Input: a document's size in two bytes, the document, then a partial update to it. */
#include "base/reader.h"
#include "valid_json.h"
#include "value/binary_json.h"
#include "value/escape.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void require_same_when_escaped(bl_span document, bl_span text)
{
    bl_buffer at_once = {0};
    bl_buffer afterwards = {0};
    bl_error err;
    bl_json_escape(&afterwards, text);
    if (bl_json_print_escaped(document, &at_once, &err) != BL_OK ||
        !bl_span_equal(bl_buffer_view(&at_once), bl_buffer_view(&afterwards)))
        abort();
    bl_buffer_clear(&at_once);
    bl_buffer_clear(&afterwards);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    bl_reader in = bl_reader_over(bl_span_of(data, size));
    bl_span document = bl_reader_bytes(&in, bl_reader_u16(&in));
    bl_span diff = bl_reader_rest(&in);
    bl_buffer text = {0};
    bl_buffer work = {0};
    bl_error err;
    if (bl_json_print(document, &text, &err) == BL_OK) {
        require_valid_json(bl_buffer_view(&text));
        require_same_when_escaped(document, bl_buffer_view(&text));
        if (bl_json_diff_apply(diff, &text, &work, &err) == BL_OK)
            require_valid_json(bl_buffer_view(&text));
    }
    bl_buffer_reset(&text);
    if (document.size > 0 && bl_json_print_java_style(document, &text, &err) == BL_OK &&
        bl_json_diff_apply(diff, &text, &work, &err) == BL_OK) {
        bl_json_restyle_as_java(&text, 0);
        require_valid_json(bl_buffer_view(&text));
    }
    bl_buffer_reset(&text);
    if (bl_json_diff_print(diff, &text, &err) == BL_OK)
        require_valid_json(bl_buffer_view(&text));
    bl_buffer_clear(&text);
    bl_buffer_clear(&work);
    return 0;
}
