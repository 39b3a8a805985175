/* Makes one identity's rows in the target those of the source. */
#include "copy/statements.h"
#include "verify/internal.h"

bl_status bl_repair_surplus(bl_comparison *work, const bl_kept_row *in_source,
                            const bl_kept_row *in_target, bl_error *err)
{
    bl_status status = BL_OK;
    for (size_t count = bl_count_of(in_target); status == BL_OK && count > bl_count_of(in_source);
         count--) {
        bl_add_delete(&work->mapping, in_target->values);
        status = bl_target_end_statement(work->mapping.target, err);
    }
    return status;
}

/* A key that the target cannot hold would overwrite another row. */
static bl_status check_key(const bl_mapping *mapping, const bl_value *row, bl_buffer *scratch,
                           bl_error *err)
{
    bl_key_list list = bl_key_list_for(mapping, scratch);
    bl_buffer_reset(scratch);
    const bl_field *refused = bl_key_list_write_item(&list, mapping->key, row, scratch);
    if (!refused)
        return BL_OK;
    return bl_fail(err, BL_BLOCKED, "the target cannot hold a value of the key column %s",
                   refused->def.name);
}

bl_status bl_repair_lack(bl_comparison *work, const bl_kept_row *in_source,
                         const bl_kept_row *in_target, bl_error *err)
{
    const bl_mapping *mapping = &work->mapping;
    bl_status status =
        in_source ? check_key(mapping, in_source->values, &work->scratch[0], err) : BL_OK;
    if (status == BL_OK && in_source && in_target && mapping->key_count > 0 &&
        (status = bl_add_update(mapping, in_source->values, in_source->values, NULL, err)) == BL_OK)
        status = bl_target_end_statement(mapping->target, err);
    for (size_t count = bl_count_of(in_target); status == BL_OK && count < bl_count_of(in_source);
         count++) {
        if ((status = bl_add_insert(mapping, in_source->values, NULL, err)) == BL_OK)
            status = bl_target_end_statement(mapping->target, err);
    }
    return status;
}
