/* The commands that adapt their options, and so work on a copy of the config. */
#include "api/option_values.h"
#include "tools/checker.h"
#include "tools/stats.h"
#include "undo/undo.h"
#include "verify/verify.h"

bl_status bl_verify(const bl_config *config, bl_difference_fn *on_difference,
                    bl_verified_table_fn *on_table, void *user, bl_error *err)
{
    bl_config *own = bl_config_copy(config);
    if (!own)
        return bl_fail_memory(err);
    bl_status status =
        bl_verify_copy(own, (bl_verify_listener){on_difference, on_table, user}, err);
    bl_config_free(own);
    return status;
}

bl_status bl_check(const bl_config *config, bl_finding_fn *report, void *user, bl_error *err)
{
    bl_config *own = bl_config_copy(config);
    if (!own)
        return bl_fail_memory(err);
    bl_status status = bl_check_setup(own, report, user, err);
    bl_config_free(own);
    return status;
}

bl_status bl_stats(const bl_config *config, char **json, bl_error *err)
{
    bl_config *own = bl_config_copy(config);
    bl_status status = own ? bl_stats_collect(own, json, err) : bl_fail_memory(err);
    bl_config_free(own);
    return status;
}

bl_status bl_undo(const bl_config *config, bl_script_fn *write, void *user, bl_error *err)
{
    bl_config *own = bl_config_copy(config);
    bl_status status = own ? bl_undo_write(own, write, user, err) : bl_fail_memory(err);
    bl_config_free(own);
    return status;
}
