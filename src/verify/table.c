/* Verifies one table, and begins it again if DDL gets in the way. */
#include "catalog/server_tables.h"
#include "copy/design.h"
#include "database/names.h"
#include "snapshot/view.h"
#include "verify/internal.h"
#include "wire/server_errors.h"

enum {
    MAX_TRIES = 5
};

static void clear_comparison(bl_comparison *work)
{
    bl_keyed_list_clear(&work->page);
    bl_keyed_list_clear(&work->suspects);
    bl_row_reader_clear(&work->reader);
    bl_chunk_clear(&work->chunk);
    bl_mapping_clear(&work->mapping);
    bl_buffer_clear(&work->masked_row);
    bl_buffer_clear(&work->whole_row);
    bl_buffer_clear(&work->identity);
    for (size_t i = 0; i < BL_COUNT(work->scratch); i++)
        bl_buffer_clear(&work->scratch[i]);
}

/* BL_END if the source no longer has it. */
static bl_status map_table(bl_comparison *work, const bl_table_name *source, bl_error *err)
{
    bl_verifier *verifier = work->verifier;
    bl_table_def *def = NULL;
    const bl_table *table = NULL;
    bl_status status =
        bl_query_definition(verifier->source, &verifier->server->facts,
                            &(bl_sql_names){.db = source->db, .table = source->table}, &def, err);
    if (bl_is_missing(status, err) || (status == BL_OK && !def))
        return BL_END;
    if (status == BL_OK &&
        (status = bl_table_from_def(&verifier->factory, def, &table, err)) == BL_OK &&
        (status = bl_mapping_init(&work->mapping, verifier->target, table, err)) == BL_OK &&
        (status = bl_change_reserve_rows(table, &work->masked_row, err)) == BL_OK)
        status = bl_key_order_read(verifier->source, table, &work->order, err);
    bl_table_release(table);
    bl_table_def_release(def);
    return status == BL_OK ? bl_row_reader_init(&work->reader, &work->mapping, true, err) : status;
}

/* BL_AGAIN, with the problem in `err`, if the rows cannot be compared. */
static bl_status check_record(const bl_comparison *work, const bl_target_table *record,
                              bl_error *err)
{
    if (record->is_loading)
        return bl_fail(err, BL_AGAIN, "is not copied to its end yet");
    bl_design design = {.mapping = &work->mapping, .old = record};
    bl_status status = bl_design_columns(&design, err);
    if (status == BL_OK && !bl_design_fits_old(&design))
        status = bl_fail(err, BL_AGAIN, "has other columns, masks or another key in the target");
    bl_design_clear(&design);
    return status;
}

static bl_status find_in_target(bl_comparison *work, const bl_table_name *source,
                                bl_table_name *name, bl_error *err)
{
    bl_verifier *verifier = work->verifier;
    const bl_copy_table *own = bl_copy_tables_find(&verifier->tables, source->db, source->table);
    bl_inspection found = {0};
    bool is_shortened = false;
    bl_status status = bl_target_name_table(verifier->target, source, name, &is_shortened, err);
    work->mapping.name = own ? &own->record.name : name;
    if (status == BL_OK)
        status = bl_target_inspect(verifier->target, work->mapping.name, &found, err);
    if (status == BL_OK && !found.exists)
        status = bl_fail(err, BL_AGAIN, "is not in the target, as " BL_TARGET_NAME_FORMAT,
                         BL_TARGET_NAME_ARGS(*work->mapping.name));
    bl_inspection_clear(&found);
    if (status == BL_OK && !own && bl_copy_tables_find_name(&verifier->tables, name))
        return bl_fail(err, BL_AGAIN, "has a name in the target that belongs to another table");
    return status == BL_OK && own ? check_record(work, &own->record, err) : status;
}

static bool may_be_ddl(const bl_verifier *verifier, bl_status status, const bl_error *err)
{
    if (status == BL_BLOCKED && verifier->target->has_failed)
        return true;
    return bl_is_error(status) && (bl_is_missing(status, err) || bl_view_is_retryable(err) ||
                                   err->server_code == BL_ER_BAD_FIELD);
}

static bl_status compare(bl_comparison *work, bl_error *err)
{
    bl_status status =
        bl_can_compare_by_key(work) ? bl_compare_by_key(work, err) : bl_compare_by_hash(work, err);
    return status == BL_AGAIN ? bl_fail(err, BL_AGAIN, "is changed by DDL whenever it is compared")
                              : status;
}

static void report_end(const bl_comparison *work)
{
    const bl_verifier *verifier = work->verifier;
    const bl_verified_table *result = &work->result;
    if (result->unsettled > 0)
        bl_log(&verifier->context, BL_LOG_WARNING,
               "%" PRIu64
               " rows of %s.%s changed whenever they were compared, and are not verified",
               result->unsettled, result->db, result->table);
    if (verifier->listener.on_table)
        verifier->listener.on_table(verifier->listener.user, result);
}

static bl_status try_table(bl_verifier *verifier, const bl_table_name *source, bl_error *err)
{
    bl_comparison work = {.verifier = verifier, .result = {source->db, source->table, 0, 0}};
    bl_table_name name = {0};
    verifier->target->has_failed = false;
    bl_status status = map_table(&work, source, err);
    if (status == BL_OK && (status = find_in_target(&work, source, &name, err)) == BL_OK)
        status = compare(&work, err);
    if (status == BL_OK)
        report_end(&work);
    clear_comparison(&work);
    bl_table_name_clear(&name);
    if (!may_be_ddl(verifier, status, err))
        return status;
    bl_error_prepend(err, "cannot be read");
    return BL_AGAIN;
}

bl_status bl_verify_table(bl_verifier *verifier, const bl_table_name *source, bl_error *err)
{
    bl_status status = try_table(verifier, source, err);
    for (unsigned tries = 1; status == BL_AGAIN && tries < MAX_TRIES; tries++) {
        bl_error problem = *err;
        bl_status waited = bl_wait_for_stream(verifier, err);
        if (waited == BL_END) {
            *err = problem;
            break;
        }
        if (waited != BL_OK || (waited = bl_copy_tables_load(&verifier->tables, err)) != BL_OK)
            return waited;
        status = try_table(verifier, source, err);
    }
    if (status == BL_AGAIN)
        bl_report_table(verifier, source, err->message);
    if (bl_is_error(status))
        return bl_error_wrap(err, "%s.%s", source->db, source->table);
    return status == BL_STOPPED ? status : BL_OK;
}
