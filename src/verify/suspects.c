/* Compares the target's rows with a page of the source's, and lists those that differ. */
#include "verify/internal.h"

enum {
    MANY_SUSPECTS = 5000,
    MANY_SUSPECT_BYTES = 4 << 20
};

static bl_status suspect(bl_comparison *work, bl_span identity, const bl_value *row, bl_error *err)
{
    bool ok = bl_keyed_list_find(&work->suspects, identity) ||
              bl_keep_row(&work->suspects, &work->mapping, identity, row);
    return ok ? BL_OK : bl_fail_memory(err);
}

bl_status bl_match_with_page(bl_comparison *work, const bl_value *row, void *user, bl_error *err)
{
    (void)user;
    bl_span identity = bl_buffer_view(&work->identity);
    bl_kept_row *kept = bl_keyed_list_find(&work->page, identity);
    if (kept)
        kept->marks++;
    return kept && bl_rows_agree(work, kept->values, row) ? BL_OK
                                                          : suspect(work, identity, row, err);
}

bl_status bl_close_page(bl_comparison *work, bl_error *err)
{
    bl_status status = BL_OK;
    for (const bl_kept_row *row = bl_first_row_of(&work->page); row && status == BL_OK;
         row = bl_row_after(row)) {
        if (row->marks != row->count)
            status = suspect(work, row->keyed.key, row->values, err);
    }
    bl_keyed_list_reset(&work->page);
    return status;
}

bool bl_has_many_suspects(const bl_comparison *work)
{
    return work->suspects.count >= MANY_SUSPECTS || work->suspects.arena.size >= MANY_SUSPECT_BYTES;
}
