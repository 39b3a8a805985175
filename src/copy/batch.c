#include "copy/batch.h"

enum {
    MAX_SIZE = 1 << 20,
    KEPT_CAPACITY = 4 << 20,
    LEAST_TO_LOAD = 64 /* a bulk load costs two more round trips */
};

typedef enum row_form {
    NO_ROW,
    UPSERTED,
    APPENDED
} row_form;

/* Its key is the address of its table's part, and then an item of a key list. */
struct bl_batch_entry {
    bl_keyed keyed;
    bl_batch_entry *next; /* of the same table */
    bl_span row;
    row_form form;
    bool deletes;
    bool keeps_place;
};

void bl_row_batch_clear(bl_row_batch *batch)
{
    bl_keyed_list_clear(&batch->entries);
    bl_buffer_clear(&batch->key);
    bl_buffer_clear(&batch->text);
}

bool bl_row_batch_is_full(const bl_row_batch *batch)
{
    return batch->entries.arena.size >= MAX_SIZE;
}

static bl_status write_key(bl_row_batch *batch, const bl_table_batch *table, const bl_value *row,
                           bl_error *err)
{
    const bl_mapping *mapping = table->mapping;
    bl_key_list list = bl_key_list_for(mapping, NULL);
    bl_buffer_append(&batch->key, (const void *)&table, sizeof(void *));
    const bl_field *refused = bl_key_list_write_item(&list, mapping->key, row, &batch->key);
    if (refused)
        return bl_write_field(mapping, refused, &row[refused->slot], batch->tally, &batch->key,
                              err);
    return bl_buffer_check(&batch->key, err);
}

static bl_batch_entry *add_entry(bl_row_batch *batch, bl_table_batch *table)
{
    bl_batch_entry *entry =
        bl_keyed_list_add(&batch->entries, bl_buffer_view(&batch->key), sizeof *entry);
    if (!entry)
        return NULL;
    if (table->count++ == 0) {
        *(batch->last ? &batch->last->next : &batch->first) = table;
        batch->last = table;
    }
    *(table->last ? &table->last->next : &table->first) = entry;
    table->last = entry;
    return entry;
}

static bl_status keep_row(bl_row_batch *batch, const bl_mapping *mapping, const bl_value *row,
                          bl_batch_entry *entry, bl_error *err)
{
    bl_buffer *text = &batch->text;
    bl_buffer_reset(text);
    bl_status status = entry->form == APPENDED && mapping->target->dialect->load
                           ? bl_write_line(mapping, row, batch->tally, text, err)
                           : bl_write_tuple(mapping, row, batch->tally, text, err);
    if (status != BL_OK)
        return status;
    entry->row = bl_arena_copy(&batch->entries.arena, bl_buffer_view(text));
    return entry->row.data && !text->failed ? BL_OK : bl_fail_memory(err);
}

bl_status bl_row_batch_put(bl_row_batch *batch, bl_table_batch *table, const bl_value *row,
                           bl_put_kind kind, bl_error *err)
{
    bl_buffer_reset(&batch->key);
    if (kind != BL_PUT_ABSENT && write_key(batch, table, row, err) != BL_OK)
        return bl_failure(err);
    bl_batch_entry *entry = bl_keyed_list_find(&batch->entries, bl_buffer_view(&batch->key));
    if (entry && entry->keeps_place)
        return kind == BL_PUT_CHANGED ? keep_row(batch, table->mapping, row, entry, err) : BL_AGAIN;
    if (entry)
        entry->form = NO_ROW;
    if (!(entry = add_entry(batch, table)))
        return bl_fail_memory(err);
    entry->deletes =
        kind == BL_PUT_NEW && table->mapping->target->dialect->load && table->count > LEAST_TO_LOAD;
    entry->form = entry->deletes || kind == BL_PUT_ABSENT ? APPENDED : UPSERTED;
    entry->keeps_place = kind == BL_PUT_REKEYED;
    return keep_row(batch, table->mapping, row, entry, err);
}

bl_status bl_row_batch_remove(bl_row_batch *batch, bl_table_batch *table, const bl_value *row,
                              bl_error *err)
{
    bl_buffer_reset(&batch->key);
    if (write_key(batch, table, row, err) != BL_OK)
        return bl_failure(err);
    bl_batch_entry *entry = bl_keyed_list_find(&batch->entries, bl_buffer_view(&batch->key));
    if (!entry && !(entry = add_entry(batch, table)))
        return bl_fail_memory(err);
    entry->form = NO_ROW;
    entry->deletes = true;
    entry->keeps_place = false;
    return BL_OK;
}

static const bl_batch_entry *next_delete(const bl_batch_entry *entry)
{
    while (entry && !entry->deletes)
        entry = entry->next;
    return entry;
}

static bl_status write_deletes(const bl_table_batch *table, bl_error *err)
{
    bl_target *target = table->mapping->target;
    bl_status status = BL_OK;
    for (const bl_batch_entry *entry = next_delete(table->first); entry && status == BL_OK;) {
        bl_key_list list = bl_key_list_for(table->mapping, bl_target_statement(target));
        bl_target_format(target, list.sql, "DELETE FROM %T WHERE ", table->mapping->name);
        for (; entry && !bl_key_list_is_full(&list); entry = next_delete(entry->next)) {
            bl_key_list_next(&list);
            bl_buffer_append(list.sql, entry->keyed.key.data + sizeof(void *),
                             entry->keyed.key.size - sizeof(void *));
        }
        bl_key_list_end(&list);
        status = bl_target_end_statement(target, err);
    }
    return status;
}

static const bl_batch_entry *next_row(const bl_batch_entry *entry, row_form form)
{
    while (entry && entry->form != form)
        entry = entry->next;
    return entry;
}

static bl_status write_inserts(const bl_table_batch *table, row_form form, bl_error *err)
{
    const bl_mapping *mapping = table->mapping;
    bl_target *target = mapping->target;
    bl_status status = BL_OK;
    for (const bl_batch_entry *entry = next_row(table->first, form); entry && status == BL_OK;) {
        bl_buffer *sql = bl_target_statement(target);
        bl_target_format(target, sql, "INSERT INTO %T (%s) VALUES", mapping->name,
                         mapping->column_list.data);
        uint8_t separator = ' ';
        do {
            bl_buffer_byte(sql, separator);
            bl_buffer_span(sql, entry->row);
            separator = ',';
            entry = next_row(entry->next, form);
        } while (entry && sql->size + entry->row.size < 2 * target->batch_size);
        bl_buffer_text(sql, form == UPSERTED ? (const char *)mapping->upsert.data : "");
        status = bl_target_end_statement(target, err);
    }
    return status;
}

static bl_status load_rows(const bl_table_batch *table, bl_buffer *lines, bl_error *err)
{
    const bl_mapping *mapping = table->mapping;
    bl_buffer_reset(lines);
    for (const bl_batch_entry *entry = next_row(table->first, APPENDED); entry;
         entry = next_row(entry->next, APPENDED))
        bl_buffer_span(lines, entry->row);
    if (lines->size == 0 || lines->failed)
        return bl_buffer_check(lines, err);
    return bl_target_load(mapping->target, mapping->name, (const char *)mapping->column_list.data,
                          bl_buffer_view(lines), err);
}

static bl_status write_table(bl_row_batch *batch, const bl_table_batch *table, bl_error *err)
{
    bl_status status = write_deletes(table, err);
    if (status == BL_OK)
        status = write_inserts(table, UPSERTED, err);
    if (status != BL_OK)
        return status;
    return table->mapping->target->dialect->load ? load_rows(table, &batch->text, err)
                                                 : write_inserts(table, APPENDED, err);
}

bl_status bl_row_batch_write(bl_row_batch *batch, bl_error *err)
{
    bl_status status = BL_OK;
    while (batch->first) {
        bl_table_batch *table = batch->first;
        if (status == BL_OK)
            status = write_table(batch, table, err);
        batch->first = table->next;
        *table = (bl_table_batch){.mapping = table->mapping};
    }
    batch->last = NULL;
    bl_keyed_list_reset(&batch->entries);
    if (batch->text.capacity > KEPT_CAPACITY)
        bl_buffer_clear(&batch->text);
    return status;
}
