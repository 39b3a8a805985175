#include "schema/shapes.h"

enum {
    MAX_EXTRA_LENDERS = 64
};

static void release_lender(void *value)
{
    bl_table_def_release(value);
}

void bl_shapes_clear(bl_shapes *shapes)
{
    bl_map_clear(&shapes->lenders, release_lender);
    shapes->trim_at = 0;
}

static void put_text(bl_buffer *out, const char *text)
{
    bl_buffer_byte(out, text != NULL);
    if (text)
        bl_buffer_append(out, text, strlen(text) + 1);
}

/* The struct goes in whole, so that a member that is added later is compared too. */
static void put_column(bl_buffer *out, const bl_column_def *column)
{
    bl_column_def rest;
    memcpy(&rest, column, sizeof rest);
    char **texts[] = {&rest.name,    &rest.type_name,  &rest.default_text,
                      &rest.comment, &rest.expression, &rest.original_name};
    for (size_t i = 0; i < BL_COUNT(texts); i++) {
        put_text(out, *texts[i]);
        *texts[i] = NULL;
    }
    rest.labels = NULL;
    bl_buffer_append(out, &rest, sizeof rest);
    for (size_t i = 0; i < column->label_count; i++) {
        bl_buffer_le(out, column->labels[i].size, sizeof(size_t));
        bl_buffer_append(out, column->labels[i].text, column->labels[i].size);
    }
}

static void put_key(bl_buffer *out, const bl_key_def *key)
{
    bl_key_def rest;
    memcpy(&rest, key, sizeof rest);
    rest.name = NULL;
    rest.columns = NULL;
    bl_buffer_append(out, &rest, sizeof rest);
    put_text(out, key->name);
    bl_buffer_append(out, key->columns, key->column_count * sizeof *key->columns);
}

/* Only definitions of the same shape give the same bytes. */
static bl_span shape_of(const bl_table_def *def, bl_buffer *out)
{
    put_text(out, def->engine);
    bl_buffer_le(out, def->column_count, sizeof(size_t));
    for (size_t i = 0; i < def->column_count; i++)
        put_column(out, &def->columns[i]);
    for (size_t i = 0; i < def->key_count; i++)
        put_key(out, &def->keys[i]);
    return bl_buffer_view(out);
}

static bool borrow_if_equal(bl_table_def *def, bl_span shape, bl_table_def *lender)
{
    bl_buffer lent = {0};
    bool is_equal = bl_span_equal(shape_of(lender, &lent), shape);
    bool ok = !lent.failed;
    if (ok && is_equal)
        bl_table_def_borrow_shape(def, lender);
    bl_buffer_clear(&lent);
    return ok;
}

static bool is_unused(void *value)
{
    return ((const bl_table_def *)value)->references == 1;
}

static void trim(bl_shapes *shapes)
{
    if (shapes->lenders.count < shapes->trim_at)
        return;
    bl_map_remove_if(&shapes->lenders, is_unused, release_lender);
    shapes->trim_at = shapes->lenders.count + shapes->lenders.count / 4 + MAX_EXTRA_LENDERS;
}

static bool borrow_or_lend(bl_shapes *shapes, bl_table_def *def, bl_span shape)
{
    uint64_t hash = bl_hash(shape);
    void **lender = bl_map_slot(&shapes->lenders, bl_span_of(&hash, sizeof hash));
    if (lender && *lender)
        return borrow_if_equal(def, shape, *lender);
    if (lender)
        *lender = bl_table_def_retain(def);
    return lender != NULL;
}

static bool can_share(const bl_table_def *def)
{
    for (size_t i = 0; i < def->column_count; i++) {
        if (bl_column_unsure_label(&def->columns[i]))
            return false;
    }
    return def->references == 1 && !def->lender;
}

bool bl_shapes_share(bl_shapes *shapes, bl_table_def *def)
{
    if (!can_share(def))
        return true;
    trim(shapes);
    bl_buffer bytes = {0};
    bl_span shape = shape_of(def, &bytes);
    bool ok = !bytes.failed && borrow_or_lend(shapes, def, shape);
    bl_buffer_clear(&bytes);
    return ok;
}
