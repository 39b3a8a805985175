/* The `source` member of a json record. Its text is built once for all rows of an event. */
#ifndef BL_FORMAT_JSON_SOURCE_H
#define BL_FORMAT_JSON_SOURCE_H

#include "format/json_row.h"
#include "format/writer.h"

/* The file name seldom changes, so its quoted form is cached. */
typedef struct bl_quoted_name {
    bl_buffer name;
    bl_buffer quoted;
} bl_quoted_name;

/* A zeroed struct is empty. The text has gaps for `row` and the cursor index. */
typedef struct bl_json_source {
    bool has_origin;
    bool ready;
    uint64_t serial;
    bl_buffer text;
    size_t row_gap;
    size_t index_gap;
    bl_quoted_name file;
    bl_quoted_name cursor_file;
} bl_json_source;

void bl_json_source_clear(bl_json_source *source);
void bl_json_source_build(bl_json_source *source, const bl_change *change,
                          const bl_json_table *table);

/* `table` is NULL for a change without rows. False if out of memory. */
static inline bool bl_json_source_prepare(bl_json_source *source, const bl_change *change,
                                          const bl_json_table *table)
{
    if (!source->ready || source->serial != change->serial)
        bl_json_source_build(source, change, table);
    return source->ready;
}

static inline size_t bl_json_source_room(const bl_json_source *source)
{
    return source->text.size + (size_t)3 * BL_NUMBER_ROOM;
}

BL_ALWAYS_INLINE uint8_t *bl_put_json_source(uint8_t *out, const bl_json_source *source,
                                             const bl_change *change)
{
    const uint8_t *text = source->text.data;
    size_t row_gap = source->row_gap;
    size_t index_gap = source->index_gap;
    out = bl_put_u64(bl_put_bytes(out, text, row_gap), change->row);
    out = bl_put_bytes(out, text + row_gap, index_gap - row_gap);
    out = bl_put_u64(out, change->cursor_index);
    out = bl_put_bytes(out, text + index_gap, source->text.size - index_gap);
    if (change->seq != 0)
        out = bl_put_u64(BL_PUT_LITERAL(out, ",\"seq\":"), change->seq);
    return BL_PUT_LITERAL(out, "}");
}

#endif
