/* Reads rows from the source and from the target, in one form. */
#include <sodium.h>

#include "verify/internal.h"
#include "wire/server_errors.h"

enum {
    HASH_SIZE = 16,
    KEYS_PER_QUERY = 200
};

static void write_comparable(const bl_mapping *mapping, const bl_field *field,
                             const bl_value *value, bl_buffer *out)
{
    bl_error ignored;
    if (value->type == BL_VALUE_RAW && !bl_field_is_binary(field)) {
        bl_buffer_byte(out, '?');
        bl_buffer_hex(out, value->bytes);
    } else {
        (void)!bl_write_field(mapping, field, value, NULL, out, &ignored);
    }
}

void bl_write_comparable_row(const bl_comparison *work, const bl_value *row, bool key_only,
                             bl_buffer *out)
{
    for (size_t i = 0; i < work->mapping.count; i++) {
        const bl_field *field = &work->mapping.fields[i];
        if (key_only && !field->in_key)
            continue;
        write_comparable(&work->mapping, field, &row[field->slot], out);
        bl_buffer_byte(out, ',');
    }
}

bl_span bl_row_identity(bl_comparison *work, const bl_value *row)
{
    const bl_mapping *mapping = &work->mapping;
    bl_buffer *text = mapping->key_count > 0 ? &work->identity : &work->scratch[0];
    bl_buffer_reset(&work->identity);
    bl_buffer_reset(text);
    bl_write_comparable_row(work, row, mapping->key_count > 0, text);
    if (mapping->key_count == 0) {
        uint8_t hash[HASH_SIZE];
        crypto_generichash(hash, sizeof hash, text->data, text->size, NULL, 0);
        bl_buffer_append(&work->identity, hash, sizeof hash);
        work->identity.failed |= text->failed;
    }
    return bl_buffer_view(&work->identity);
}

bool bl_values_agree(bl_comparison *work, const bl_field *field, const bl_value *a,
                     const bl_value *b)
{
    if (bl_value_equal(a, b))
        return true;
    const bl_value *values[] = {a, b};
    for (size_t i = 0; i < BL_COUNT(values); i++) {
        if (values[i]->type == BL_VALUE_ABSENT)
            return false;
        bl_buffer_reset(&work->scratch[i]);
        write_comparable(&work->mapping, field, values[i], &work->scratch[i]);
    }
    return !work->scratch[0].failed &&
           bl_span_equal(bl_buffer_view(&work->scratch[0]), bl_buffer_view(&work->scratch[1]));
}

bool bl_rows_agree(bl_comparison *work, const bl_value *a, const bl_value *b)
{
    for (size_t i = 0; i < work->mapping.count; i++) {
        const bl_field *field = &work->mapping.fields[i];
        if (!bl_values_agree(work, field, &a[field->slot], &b[field->slot]))
            return false;
    }
    return true;
}

bool bl_row_is_readable(const bl_mapping *mapping, const bl_value *row, bool key_only)
{
    for (size_t i = 0; i < mapping->count; i++) {
        const bl_field *field = &mapping->fields[i];
        if (row[field->slot].type == BL_VALUE_RAW && (field->in_key || !key_only))
            return false;
    }
    return true;
}

bl_status bl_start_source_rows(bl_comparison *work, const char *condition, uint64_t max_rows,
                               bl_error *err)
{
    bl_chunk_query query = {.table = work->mapping.table,
                            .order = work->order,
                            .condition = condition,
                            .max_rows = max_rows};
    query.order.is_usable &= max_rows > 0;
    return bl_chunk_start(&work->chunk, work->verifier->source, &query, err);
}

bl_status bl_next_source_row(bl_comparison *work, const bl_value **row, bl_error *err)
{
    bl_change change = {.op = BL_OP_READ, .table = work->mapping.table};
    do {
        bl_status status = bl_chunk_done(&work->chunk) ? BL_END : bl_chunk_next(&work->chunk, err);
        if (status != BL_OK)
            return status;
    } while (!bl_change_set_rows(&change, NULL, work->chunk.row.values, &work->masked_row));
    *row = change.after;
    return BL_OK;
}

typedef struct visitor {
    const bl_keyed_list *wanted; /* NULL for all rows */
    bl_found_row_fn *visit;
    void *user;
} visitor;

static bl_status visit_if_wanted(bl_comparison *work, const visitor *reader, const bl_value *row,
                                 bl_error *err)
{
    bl_span identity = bl_row_identity(work, row);
    if (work->identity.failed)
        return bl_fail_memory(err);
    if (reader->wanted && !bl_keyed_list_find(reader->wanted, identity))
        return BL_OK;
    return reader->visit(work, row, reader->user, err);
}

static bl_status read_source(bl_comparison *work, const char *condition, const visitor *reader,
                             bl_error *err)
{
    const bl_value *row = NULL;
    bl_status status = bl_start_source_rows(work, condition, 0, err);
    while (status == BL_OK && (status = bl_next_source_row(work, &row, err)) == BL_OK)
        status = visit_if_wanted(work, reader, row, err);
    return status == BL_END ? BL_OK : status;
}

static bl_status read_target(bl_comparison *work, const visitor *reader, bl_error *err)
{
    bl_status status = bl_row_reader_query(&work->reader, err);
    while (status == BL_OK && (status = bl_row_reader_next(&work->reader, err)) == BL_OK)
        status = visit_if_wanted(work, reader, work->reader.row, err);
    return status == BL_END ? BL_OK : status;
}

bl_status bl_scan_source(bl_comparison *work, bl_found_row_fn *visit, void *user, bl_error *err)
{
    return read_source(work, NULL, &(visitor){NULL, visit, user}, err);
}

bl_status bl_scan_target(bl_comparison *work, bl_found_row_fn *visit, void *user, bl_error *err)
{
    bl_row_reader_select(&work->reader);
    return read_target(work, &(visitor){NULL, visit, user}, err);
}

static bool all_keys_are_readable(const bl_comparison *work, const bl_keyed_list *rows)
{
    bool are_readable = work->mapping.key_count > 0;
    for (const bl_kept_row *row = bl_first_row_of(rows); row; row = bl_row_after(row))
        are_readable &= bl_row_is_readable(&work->mapping, row->values, true);
    return are_readable;
}

bl_status bl_look_up_target(bl_comparison *work, const bl_keyed_list *wanted,
                            bl_found_row_fn *visit, void *user, bl_error *err)
{
    const visitor reader = {wanted, visit, user};
    if (!all_keys_are_readable(work, wanted)) {
        bl_row_reader_select(&work->reader);
        return read_target(work, &reader, err);
    }
    bl_status status = BL_OK;
    for (const bl_kept_row *row = bl_first_row_of(wanted); row && status == BL_OK;) {
        bl_key_list list = bl_key_list_for(&work->mapping, bl_row_reader_select(&work->reader));
        bl_buffer_text(list.sql, " WHERE ");
        for (; row && !bl_key_list_is_full(&list); row = bl_row_after(row)) {
            bl_key_list_next(&list);
            bl_key_list_write_item(&list, work->mapping.key, row->values, list.sql);
        }
        bl_key_list_end(&list);
        status = read_target(work, &reader, err);
    }
    return status;
}

/* Returns the row after the last one that it has written. */
static const bl_kept_row *write_source_keys(const bl_comparison *work, const bl_kept_row *row,
                                            bl_buffer *sql, bool *is_exact)
{
    bl_buffer_reset(sql);
    for (size_t count = 0; row && count < KEYS_PER_QUERY; count++, row = bl_row_after(row)) {
        bl_change change = {.table = work->mapping.table, .unmasked_after = row->values};
        bl_buffer_text(sql, count > 0 ? " OR " : "");
        *is_exact &= bl_key_condition(&change, false, sql);
    }
    return row;
}

bl_status bl_look_up_source(bl_comparison *work, const bl_keyed_list *wanted, bool must_find,
                            bl_found_row_fn *visit, void *user, bl_error *err)
{
    const visitor reader = {wanted, visit, user};
    bl_buffer sql = {0};
    bool is_exact = work->mapping.key_count > 0;
    for (const bl_kept_row *row = bl_first_row_of(wanted); row && must_find && is_exact;)
        row = write_source_keys(work, row, &sql, &is_exact);
    bool scans = must_find && !is_exact;
    bl_status status = scans ? read_source(work, NULL, &reader, err) : BL_OK;
    for (const bl_kept_row *row = bl_first_row_of(wanted); !scans && row && status == BL_OK;) {
        row = write_source_keys(work, row, &sql, &is_exact);
        const char *condition = bl_buffer_terminated(&sql);
        status = sql.failed ? bl_fail_memory(err) : read_source(work, condition, &reader, err);
        /* The key's character set lacks a character of the target's key. */
        if (status == BL_BLOCKED && !must_find && err->server_code == BL_ER_COLLATIONS_DIFFER)
            status = BL_OK;
    }
    bl_buffer_clear(&sql);
    return status;
}

/* A collation can find a row by another query's key too. */
bl_status bl_collect_row(bl_comparison *work, const bl_value *row, void *user, bl_error *err)
{
    bl_span identity = bl_buffer_view(&work->identity);
    bl_kept_row *kept = bl_keyed_list_find(user, identity);
    if (kept)
        kept->count += work->mapping.key_count == 0;
    return kept || bl_keep_row(user, &work->mapping, identity, row) ? BL_OK : bl_fail_memory(err);
}
