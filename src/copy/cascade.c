/*
 * Does to a table's children what their foreign keys did in the source. A child that has children
 * of its own is read in pages, so that the change can be passed on.
 */
#include <stdlib.h>

#include "copy/internal.h"
#include "copy/statements.h"
#include "schema/parser.h"

enum {
    PAGE_ROWS = 200,
    MAX_DEPTH = 32 /* InnoDB stops at 15 */
};

/* One foreign key, for one set of changed parent rows. */
typedef struct cascade {
    bl_copy *copy;
    bl_copy_table *child;
    unsigned depth;
    const bl_field *parent_fields[BL_MAX_KEY_PARTS];
    const bl_field *child_fields[BL_MAX_KEY_PARTS];
    bl_key_list keys;
    bl_buffer condition;
    bl_value *changes; /* for the child's rows; NULL to delete them */
} cascade;

static bl_status pass_on(bl_copy *copy, bl_copy_table *parent, const bl_keyed_list *rows,
                         const bl_value *changes, unsigned depth, bl_error *err);

static bl_status start_statement(cascade *work, bl_buffer **sql, bl_error *err)
{
    bl_status status = bl_buffer_check(&work->condition, err);
    if (status == BL_OK)
        status = bl_start_change(&work->child->mapping, work->changes, NULL, sql, err);
    if (status == BL_OK)
        bl_buffer_span(*sql, bl_buffer_view(&work->condition));
    return status;
}

static bl_status read_page(cascade *work, bl_row_reader *reader, bl_keyed_list *page, bl_error *err)
{
    bl_buffer *sql = bl_row_reader_select(reader);
    bl_buffer_text(sql, " WHERE ");
    bl_buffer_span(sql, bl_buffer_view(&work->condition));
    bl_buffer_printf(sql, " LIMIT %d", PAGE_ROWS);
    bl_keyed_list_reset(page);
    bl_status status = bl_row_reader_query(reader, err);
    while (status == BL_OK && (status = bl_row_reader_next(reader, err)) == BL_OK) {
        if (!bl_keep_row(page, reader->mapping, bl_span_of(NULL, 0), reader->row))
            return bl_fail_memory(err);
    }
    return status == BL_END ? BL_OK : status;
}

static bl_status change_page(cascade *work, const bl_keyed_list *page, bl_error *err)
{
    bl_buffer *sql = NULL;
    bl_status status = start_statement(work, &sql, err);
    if (status != BL_OK)
        return status;
    for (const bl_kept_row *row = bl_first_row_of(page); row; row = bl_row_after(row)) {
        bl_buffer_text(sql, row == bl_first_row_of(page) ? " AND (" : " OR ");
        bl_write_identity(&work->child->mapping, row->values, sql);
    }
    bl_buffer_byte(sql, ')');
    return bl_target_finish(work->copy->target, err);
}

static bl_status change_by_pages(cascade *work, bl_error *err)
{
    const bl_mapping *mapping = &work->child->mapping;
    bl_row_reader reader;
    bl_keyed_list page = {0};
    bl_status status = bl_row_reader_init(&reader, mapping, false, err);
    for (size_t i = 0; status == BL_OK && i < mapping->count; i++)
        reader.wanted[i] = mapping->fields[i].in_key || mapping->fields[i].is_referenced;
    for (bool has_more = true; status == BL_OK && has_more;) {
        if ((status = read_page(work, &reader, &page, err)) != BL_OK || page.count == 0 ||
            (status = change_page(work, &page, err)) != BL_OK)
            break;
        has_more = page.count == PAGE_ROWS && work->copy->target->last_count > 0;
        status = pass_on(work->copy, work->child, &page, work->changes, work->depth + 1, err);
    }
    bl_keyed_list_clear(&page);
    bl_row_reader_clear(&reader);
    return status;
}

static bool concerns_grandchildren(const cascade *work)
{
    const bl_mapping *mapping = &work->child->mapping;
    bool concerns = false;
    for (size_t i = 0; i < mapping->count; i++) {
        const bl_field *field = &mapping->fields[i];
        concerns |= field->is_referenced &&
                    (!work->changes || work->changes[field->slot].type != BL_VALUE_ABSENT);
    }
    return concerns && work->child->children;
}

static void warn_if_rows_are_lacking(const cascade *work)
{
    const bl_table_name *through = &work->child->record.source;
    bool is_lacking = work->child->record.is_loading || work->depth >= MAX_DEPTH;
    for (const bl_link *link = work->child->children; link && is_lacking; link = link->next) {
        const bl_table_name *source = &link->child->record.source;
        if (bl_capture_load_stage(work->copy->capture, source->db, source->table) !=
            BL_LOAD_NO_OUTPUT)
            bl_copy_warn_once(link->child, BL_WARNED_CASCADE,
                              "a cascade has passed through %s.%s, whose copy is not complete",
                              through->db, through->table);
    }
}

static bl_status change_children(cascade *work, bl_error *err)
{
    bool goes_on = concerns_grandchildren(work);
    bl_buffer *sql = NULL;
    if (goes_on)
        warn_if_rows_are_lacking(work);
    bl_status status = goes_on && work->depth < MAX_DEPTH ? change_by_pages(work, err)
                                                          : start_statement(work, &sql, err);
    bl_buffer_reset(&work->condition);
    return status == BL_OK ? bl_target_end_statement(work->copy->target, err) : status;
}

/* No row refers to a NULL. */
static bool add_parent(cascade *work, const bl_value *row)
{
    for (size_t part = 0; part < work->keys.field_count; part++) {
        bl_value_type type = row[work->parent_fields[part]->slot].type;
        if (type == BL_VALUE_ABSENT)
            bl_copy_warn_once(work->child, BL_WARNED_CASCADE,
                              "the old values of a parent row are neither logged nor copied");
        if (type <= BL_VALUE_NULL)
            return false;
    }
    bl_key_list_next(&work->keys);
    bl_key_list_write_item(&work->keys, work->parent_fields, row, &work->condition);
    return true;
}

static bl_status follow_deletes(cascade *work, const bl_keyed_list *rows, bl_error *err)
{
    bl_status status = BL_OK;
    for (const bl_kept_row *row = bl_first_row_of(rows); row && status == BL_OK;
         row = bl_row_after(row)) {
        add_parent(work, row->values);
        if (bl_key_list_is_full(&work->keys) || (!bl_row_after(row) && work->keys.count > 0)) {
            bl_key_list_end(&work->keys);
            status = change_children(work, err);
        }
    }
    return status;
}

/* The new key may differ only in letter case, and then meets the condition too. */
static void leave_out_changed_rows(cascade *work)
{
    for (size_t part = 0; part < work->keys.field_count; part++) {
        const bl_field *field = work->child_fields[part];
        bl_buffer_text(&work->condition, part == 0 ? " AND NOT (" : " AND ");
        bl_target_write_match(work->copy->target, field, &work->changes[field->slot],
                              &work->condition);
    }
    bl_buffer_byte(&work->condition, ')');
}

static bl_status tell_snapshot(const cascade *work, const bl_value *parent_row, bl_error *err)
{
    const bl_table *child = work->child->mapping.table;
    if (!bl_capture_is_loading(work->copy->capture))
        return BL_OK;
    bl_value *before = calloc(child->slot_count, sizeof *before);
    if (!before)
        return bl_fail_memory(err);
    for (size_t part = 0; part < work->keys.field_count; part++)
        before[work->child_fields[part]->slot] = parent_row[work->parent_fields[part]->slot];
    bl_capture_on_cascade(work->copy->capture, child, before, work->changes);
    free(before);
    return BL_OK;
}

static bl_status follow_update(cascade *work, bl_parent_action action, const bl_value *row,
                               const bl_value *changes, bl_error *err)
{
    bool is_changed = false;
    for (size_t part = 0; part < work->keys.field_count; part++) {
        size_t slot = work->parent_fields[part]->slot;
        const bl_value *value = bl_row_value(changes, row, slot);
        is_changed |= !bl_value_equal(value, &row[slot]);
        if (action == BL_PARENT_CASCADES)
            work->changes[work->child_fields[part]->slot] = *value;
    }
    if (!is_changed || !add_parent(work, row))
        return BL_OK;
    bl_key_list_end(&work->keys);
    leave_out_changed_rows(work);
    bl_status status = tell_snapshot(work, row, err);
    return status == BL_OK ? change_children(work, err) : status;
}

static bl_status map_child(bl_copy *copy, const bl_link *link, bl_error *err)
{
    bl_copy_table *child = link->child;
    const bl_table *table = NULL;
    if (child->mapping.table)
        return BL_OK;
    bl_status status = bl_capture_make_table(copy->capture, link->def, &table, err);
    if (status == BL_OK)
        status = bl_mapping_init(&child->mapping, copy->target, table, err);
    bl_table_release(table);
    child->mapping.name = &child->record.name;
    if (status == BL_OK)
        bl_copy_mark_references(child);
    return status;
}

/* False if a table's rows have come with other columns than its definition has. */
static bool find_fields(cascade *work, const bl_copy_table *parent, const bl_link *link)
{
    const bl_text_list *names = &link->key->columns;
    work->keys =
        (bl_key_list){work->copy->target, work->child_fields, names->count, 0, &work->condition, 0};
    for (size_t part = 0; part < names->count; part++) {
        const bl_target_column *column =
            bl_target_table_find_source(&work->child->record, names->items[part]);
        if (part == BL_MAX_KEY_PARTS || !column ||
            !(work->parent_fields[part] = bl_link_parent_field(link, &parent->mapping, part)) ||
            !(work->child_fields[part] = bl_mapping_find(&work->child->mapping, column->source)))
            return false;
        work->keys.lower_case |= (uint64_t)bl_target_column_lacks_case_folding(column) << part;
        if (work->changes)
            work->changes[work->child_fields[part]->slot].type = BL_VALUE_NULL;
    }
    return true;
}

static bl_status follow_link(cascade *work, const bl_copy_table *parent, const bl_link *link,
                             const bl_keyed_list *rows, const bl_value *changes, bl_error *err)
{
    bl_parent_action action = changes ? link->key->on_update : link->key->on_delete;
    if (action == BL_PARENT_RESTRICTS)
        return BL_OK;
    bl_status status = map_child(work->copy, link, err);
    if (status != BL_OK)
        return status;
    if ((changes || action == BL_PARENT_SETS_NULL) &&
        !(work->changes = calloc(link->child->mapping.table->slot_count, sizeof(bl_value))))
        return bl_fail_memory(err);
    if (!find_fields(work, parent, link)) {
        bl_copy_warn_once(link->child, BL_WARNED_CASCADE, "a column of its foreign key %s is gone",
                          link->key->name);
        return BL_OK;
    }
    if (!changes)
        return follow_deletes(work, rows, err);
    for (const bl_kept_row *row = bl_first_row_of(rows); row && status == BL_OK;
         row = bl_row_after(row))
        status = follow_update(work, action, row->values, changes, err);
    return status;
}

static bl_status pass_on(bl_copy *copy, bl_copy_table *parent, const bl_keyed_list *rows,
                         const bl_value *changes, unsigned depth, bl_error *err)
{
    bl_status status = BL_OK;
    for (const bl_link *link = parent->children; link && status == BL_OK; link = link->next) {
        cascade work = {.copy = copy, .child = link->child, .depth = depth};
        status = follow_link(&work, parent, link, rows, changes, err);
        bl_buffer_clear(&work.condition);
        free(work.changes);
    }
    return status;
}

bl_status bl_copy_cascade(bl_copy *copy, bl_copy_table *parent, const bl_keyed_list *rows,
                          const bl_value *changes, bl_error *err)
{
    return pass_on(copy, parent, rows, changes, 0, err);
}
