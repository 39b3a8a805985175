#include "change/layouts.h"

#include <stdlib.h>

#include "base/reader.h"

enum {
    MAX_CACHED = 1 << 16,
    MIN_OBSOLETE = 64,
    CACHE_LINE = 64,
    PREFETCHED_BYTES = 5 * CACHE_LINE
};

static void free_layout(void *value)
{
    bl_layout *layout = value;
    if (!layout)
        return;
    bl_table_release(layout->table);
    bl_table_def_release(layout->def);
    bl_table_map_free(layout->map);
    free(layout);
}

void bl_layouts_clear(bl_layouts *layouts)
{
    bl_map_clear(&layouts->known, free_layout);
    bl_buffer_clear(&layouts->uses);
    layouts->obsolete = 0;
}

bool bl_layouts_need_trim(const bl_layouts *layouts)
{
    size_t count = layouts->known.count;
    return count > MAX_CACHED ||
           (layouts->obsolete > MIN_OBSOLETE && layouts->obsolete > count / 4);
}

static bl_span take_name(bl_reader *in)
{
    bl_span name = bl_reader_bytes(in, bl_reader_u8(in));
    bl_reader_skip(in, 1);
    return name;
}

static bl_layout *new_layout(bl_span db, bl_span name)
{
    bl_layout *layout = calloc(1, sizeof *layout + db.size + name.size + 2);
    if (!layout)
        return NULL;
    layout->db = memcpy(layout->names, db.data, db.size);
    layout->name = memcpy(layout->names + db.size + 1, name.data, name.size);
    return layout;
}

/* Parses only the names, so that a table that is not captured cannot cause an error. */
static bl_status add_layout(bl_layouts *layouts, bl_span bytes, bl_layout **out, bl_error *err)
{
    bl_reader in = bl_reader_over(bytes);
    bl_span db = take_name(&in);
    bl_span name = take_name(&in);
    if (bl_reader_overran(&in))
        return bl_fail(err, BL_CORRUPT, "it ends inside the table's name");
    bl_layout *layout = new_layout(db, name);
    bl_map_entry *entry = layout ? bl_map_add(&layouts->known, bytes) : NULL;
    if (!entry) {
        free_layout(layout);
        return bl_fail_memory(err);
    }
    layout->bytes = (bl_buffer){.data = (uint8_t *)entry->key, .size = bytes.size};
    entry->value = *out = layout;
    if (!layouts->selection)
        return BL_OK;
    if (layouts->unmatched)
        bl_unmatched_globs_note(layouts->unmatched, layout->db, layout->name);
    layout->captured =
        name.size > 0 && bl_selection_has_table(layouts->selection, layout->db, layout->name);
    return bl_selection_status(layouts->selection, err);
}

bool bl_table_map_rename(bl_span bytes, bl_table_rename_fn *rename, void *user, bl_buffer *out)
{
    bl_reader in = bl_reader_over(bytes);
    bl_span names[2];
    names[0] = take_name(&in);
    names[1] = take_name(&in);
    if (bl_reader_overran(&in) || !rename(user, &names[0], &names[1]))
        return false;
    bl_buffer_reset(out);
    for (size_t i = 0; i < BL_COUNT(names); i++) {
        bl_buffer_byte(out, (uint8_t)names[i].size);
        bl_buffer_span(out, names[i]);
        bl_buffer_byte(out, 0);
    }
    bl_buffer_span(out, bl_reader_rest(&in));
    return true;
}

static size_t use_count(const bl_layouts *layouts)
{
    return layouts->uses.size / sizeof(bl_layout_use);
}

static bl_layout_use *find_use(const bl_layouts *layouts, uint64_t table_id)
{
    bl_layout_use *uses = (bl_layout_use *)layouts->uses.data;
    for (size_t i = 0; i < use_count(layouts); i++) {
        if (uses[i].table_id == table_id)
            return &uses[i];
    }
    return NULL;
}

/* With thousands of tables the plan is rarely in the CPU cache when the first row needs it. */
static void prefetch_plan(const bl_table *table)
{
    for (uintptr_t at = 0; at < PREFETCHED_BYTES; at += CACHE_LINE)
        __builtin_prefetch((const void *)((uintptr_t)table->plan + at));
}

bl_status bl_layouts_use(bl_layouts *layouts, uint64_t table_id, bl_span bytes, bl_error *err)
{
    bl_layout_use use = {table_id, bl_map_get(&layouts->known, bytes)};
    if (!use.layout && add_layout(layouts, bytes, &use.layout, err) != BL_OK)
        return bl_failure(err);
    if (use.layout->table)
        prefetch_plan(use.layout->table);
    bl_layout_use *earlier = find_use(layouts, table_id);
    if (earlier)
        *earlier = use;
    else
        bl_buffer_append(&layouts->uses, &use, sizeof use);
    return bl_buffer_check(&layouts->uses, err);
}

bl_layout *bl_layouts_find(const bl_layouts *layouts, uint64_t table_id)
{
    const bl_layout_use *use = find_use(layouts, table_id);
    return use ? use->layout : NULL;
}

void bl_layouts_save(const bl_layouts *layouts, bl_buffer *out)
{
    const bl_layout_use *uses = (const bl_layout_use *)layouts->uses.data;
    for (size_t i = 0; i < use_count(layouts); i++) {
        bl_buffer_le(out, uses[i].table_id, 6);
        bl_buffer_le(out, uses[i].layout->bytes.size, 4);
        bl_buffer_span(out, bl_buffer_view(&uses[i].layout->bytes));
    }
}

bl_status bl_layouts_restore(bl_layouts *layouts, bl_span saved, bl_error *err)
{
    bl_reader in = bl_reader_over(saved);
    while (bl_reader_left(&in) > 0) {
        uint64_t table_id = bl_reader_u48(&in);
        bl_span bytes = bl_reader_bytes(&in, bl_reader_u32(&in));
        if (bl_layouts_use(layouts, table_id, bytes, err) != BL_OK)
            return bl_error_wrap(err, "a table map in the checkpoint");
    }
    return BL_OK;
}
