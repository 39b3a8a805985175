#include "copy/design.h"

#include <stdlib.h>

#include "change/description.h"
#include "change/fill.h"
#include "database/plan.h"
#include "schema/names.h"
#include "snapshot/cell.h"

void bl_design_clear(bl_design *design)
{
    bl_target_table_clear(&design->table);
    free((void *)design->origins);
    design->origins = NULL;
}

/* After `binlane state set` moved back, the statement may have been followed already. */
static const bl_target_column *find_origin(const bl_design *design, const char *name)
{
    const bl_effect *effect = design->effect;
    for (size_t i = 0; effect && i < effect->column_change_count; i++) {
        const bl_column_change *change = &effect->column_changes[i];
        if (!change->to || !bl_name_equal(change->to, name))
            continue;
        const bl_target_column *origin =
            change->from ? bl_target_table_find_source(design->old, change->from) : NULL;
        if (origin)
            return origin;
    }
    for (size_t i = 0; effect && i < effect->column_change_count; i++) {
        const bl_column_change *change = &effect->column_changes[i];
        if (change->from && bl_name_equal(change->from, name))
            return NULL;
    }
    return bl_target_table_find_source(design->old, name);
}

static bool keep_text(char **field, bl_buffer *text)
{
    *field = text->size > 0 && !text->failed ? bl_span_dup(bl_buffer_view(text)) : NULL;
    bool ok = *field || (text->size == 0 && !text->failed);
    bl_buffer_clear(text);
    return ok;
}

/* The hash of an empty text tells algorithms and salts apart, without showing the salt. */
static void describe_hash(const bl_hash_recipe *recipe, bl_buffer *out)
{
    uint8_t room[BL_COLUMN_HASH_ROOM];
    bl_span digits = bl_column_hash(recipe, bl_span_text(""), room);
    out->failed |= !digits.data;
    if (digits.data)
        bl_buffer_printf(out, "hash %.8s", (const char *)digits.data);
}

static bool set_hiding(const bl_column_rule *rule, bl_target_column *column)
{
    bl_buffer text = {0};
    if (rule->masked)
        bl_buffer_text(&text, "mask");
    if (rule->mask)
        bl_buffer_printf(&text, "mask %" PRId64, rule->mask_length);
    else if (rule->hash)
        describe_hash(rule->hash, &text);
    else if (rule->max_length != BL_NO_LENGTH)
        bl_buffer_printf(&text, "cut %" PRId64, rule->max_length);
    return keep_text(&column->hiding, &text);
}

static bool set_preset(const bl_mapping *mapping, size_t index, bl_target_column *column)
{
    bl_target *target = mapping->target;
    const bl_field *field = &mapping->fields[index];
    const bl_table_column *source = mapping->columns[index];
    bl_buffer own = {0};
    bl_buffer text = {0};
    bl_value value;
    bool wanted_lenient = target->wants_lenient;
    if (target->dialect->has_constraints && source->def->default_kind > BL_DEFAULT_NULL &&
        target->dialect->takes_default(target, field) &&
        bl_table_column_fill(source, &own, &value) &&
        target->dialect->write_value(target, field, &value, &text) != BL_FITS)
        bl_buffer_reset(&text);
    target->wants_lenient = wanted_lenient;
    bl_buffer_clear(&own);
    return keep_text(&column->preset, &text);
}

/* MariaDB wants a default for an invisible column. */
static bool can_be_invisible(const bl_target *target, const bl_target_column *column)
{
    if (!target->dialect->has_collations)
        return false;
    return target->mariadb ? !column->not_null || column->preset : target->version >= 80023;
}

/* SHOW CREATE TABLE may print labels less exactly than the DDL that the table was made from. */
static bool is_vague(const bl_design *design, size_t index)
{
    const bl_column_def *def = design->mapping->columns[index]->def;
    bool lacks_charset = bl_column_is_text(def) && def->type != BL_SQL_JSON && !def->charset;
    return (lacks_charset || bl_column_unsure_label(def)) && !design->effect;
}

static bool set_type(const bl_design *design, size_t index, bl_target_column *column)
{
    const bl_target *target = design->mapping->target;
    const bl_target_column *origin = design->origins[index];
    bl_buffer text = {0};
    column->has_collation = target->dialect->write_type(target, &design->mapping->fields[index],
                                                        column->collation, &text);
    if (origin && is_vague(design, index) && bl_texts_equal(origin->hiding, column->hiding)) {
        bl_buffer_reset(&text);
        bl_buffer_text(&text, origin->type);
    }
    return keep_text(&column->type, &text);
}

static bool complete_column(const bl_design *design, size_t index, bl_target_column *column)
{
    const bl_mapping *mapping = design->mapping;
    const bl_field *field = &mapping->fields[index];
    column->source_not_null = !field->def.nullable;
    column->not_null = column->source_not_null && mapping->target->dialect->has_constraints;
    bool ok = set_hiding(&mapping->columns[index]->rule, column) &&
              set_type(design, index, column) && set_preset(mapping, index, column);
    column->invisible = field->def.invisible && can_be_invisible(mapping->target, column);
    return ok;
}

static bool add_column(bl_design *design, size_t index)
{
    const bl_field *field = &design->mapping->fields[index];
    const bl_target_column *origin = design->old ? find_origin(design, field->def.name) : NULL;
    bl_target_column *column = bl_target_table_add_column(&design->table);
    design->origins[index] = origin;
    return column && bl_replace_name(&column->source, field->def.name) &&
           bl_replace_name(&column->name, field->name) &&
           (!origin || !origin->collation || !bl_column_is_text(&field->def) ||
            bl_replace_name(&column->collation, origin->collation));
}

static bool needs_collations(const bl_mapping *mapping)
{
    bool has_text = false;
    for (size_t i = 0; i < mapping->count; i++)
        has_text |= bl_column_is_text(&mapping->fields[i].def);
    return has_text && (mapping->target->dialect->has_collations ||
                        mapping->table->def->cascades == BL_CASCADES_YES);
}

static bool set_collation(bl_design *design, const bl_span *cells)
{
    for (size_t i = 0; cells[1].data && i < design->table.column_count; i++) {
        bl_target_column *column = &design->table.columns[i];
        if (!bl_span_is(cells[0], column->source) ||
            !bl_column_is_text(&design->mapping->fields[i].def))
            continue;
        free(column->collation);
        return (column->collation = bl_span_dup(cells[1])) != NULL;
    }
    return true;
}

/* Definitions have no collations, so these are today's. Rows are still told apart by bytes. */
static bl_status read_collations(bl_design *design, bl_error *err)
{
    const bl_table *table = design->mapping->table;
    bl_result_row row;
    bl_status status = bl_server_query_pattern(
        design->server,
        "SELECT column_name, collation_name FROM information_schema.columns "
        "WHERE table_schema = {'db'} AND table_name = {'table'}",
        &(bl_sql_names){.db = table->db, .table = table->name}, err);
    while (status == BL_OK &&
           (status = bl_connection_next_row(design->server->connection, 2, &row, err)) == BL_OK) {
        if (!set_collation(design, row.cells))
            return bl_fail_memory(err);
    }
    return status == BL_END ? BL_OK : status;
}

bl_status bl_design_index(const bl_design *design, const bl_field *const *fields, size_t count,
                          bl_target_index *index, bl_error *err)
{
    for (size_t i = 0; i < count; i++) {
        if (!bl_text_list_add(&index->columns, fields[i]->name) ||
            !bl_text_list_add(&index->suffixes, ""))
            return bl_fail_memory(err);
    }
    const bl_dialect *dialect = design->mapping->target->dialect;
    if (!dialect->fit_index(fields, index == &design->table.key, index))
        bl_target_index_clear(index);
    return BL_OK;
}

bl_status bl_design_columns(bl_design *design, bl_error *err)
{
    const bl_mapping *mapping = design->mapping;
    design->origins = (const bl_target_column **)calloc(mapping->count, sizeof(void *));
    bool ok = design->origins != NULL;
    for (size_t i = 0; ok && i < mapping->count; i++)
        ok = add_column(design, i);
    bl_status status = ok ? BL_OK : bl_fail_memory(err);
    if (status == BL_OK && design->server && needs_collations(mapping))
        status = read_collations(design, err);
    for (size_t i = 0; status == BL_OK && i < mapping->count; i++) {
        if (!complete_column(design, i, &design->table.columns[i]))
            status = bl_fail_memory(err);
    }
    if (status != BL_OK || mapping->key_count == 0)
        return status;
    if (!bl_replace_name(&design->table.key.source, "PRIMARY"))
        return bl_fail_memory(err);
    return bl_design_index(design, mapping->key, mapping->key_count, &design->table.key, err);
}

const char *bl_design_new_name(const bl_design *design, const char *old_name)
{
    for (size_t i = 0; i < design->table.column_count; i++) {
        if (design->origins[i] && strcmp(design->origins[i]->name, old_name) == 0)
            return design->table.columns[i].name;
    }
    return NULL;
}

bool bl_design_keeps_index(const bl_design *design, const bl_target_index *old,
                           const bl_target_index *index)
{
    bool is_same = old->kind == index->kind && old->columns.count == index->columns.count;
    for (size_t i = 0; is_same && i < old->columns.count; i++)
        is_same = bl_texts_equal(bl_design_new_name(design, old->columns.items[i]),
                                 index->columns.items[i]) &&
                  strcmp(old->suffixes.items[i], index->suffixes.items[i]) == 0;
    return is_same;
}

/* Another collation changes no value. */
static bool is_same_type(const char *a, const char *b)
{
    const char *a_end = strstr(a, " COLLATE ");
    const char *b_end = strstr(b, " COLLATE ");
    return bl_span_equal(bl_span_of(a, a_end ? (size_t)(a_end - a) : strlen(a)),
                         bl_span_of(b, b_end ? (size_t)(b_end - b) : strlen(b)));
}

bool bl_design_reshapes(const bl_design *design)
{
    for (size_t i = 0; i < design->table.column_count; i++) {
        const bl_target_column *origin = design->origins[i];
        const bl_target_column *column = &design->table.columns[i];
        if (!origin || !is_same_type(origin->type, column->type) ||
            !bl_texts_equal(origin->hiding, column->hiding))
            return true;
    }
    return !bl_design_keeps_index(design, &design->old->key, &design->table.key);
}

bool bl_design_fits_old(const bl_design *design)
{
    bool fits =
        design->old->column_count == design->table.column_count && !bl_design_reshapes(design);
    for (size_t i = 0; fits && i < design->table.column_count; i++) {
        const bl_target_column *column = &design->table.columns[i];
        fits = strcmp(design->origins[i]->name, column->name) == 0 &&
               (column->not_null || !design->origins[i]->not_null);
    }
    return fits;
}
