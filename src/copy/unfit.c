#include "copy/unfit.h"

static const struct {
    const char *name;
    const char *problem;
    const char *rule;
} rules[BL_UNFIT_COUNT] = {
    [BL_UNFIT_ZERO_DATE] = {"zero_date", "a zero date", "it becomes -infinity"},
    [BL_UNFIT_INVALID_DATE] = {"invalid_date", "a date that does not exist",
                               "it becomes -infinity"},
    [BL_UNFIT_NUL] = {"nul", "a NUL character", "it becomes U+2400"},
    [BL_UNFIT_INTEGER] = {"large_integer", "an integer over 2^63 - 1",
                          "all its digits are stored, as text"},
    [BL_UNFIT_DECIMAL] = {"long_decimal", "a decimal of over 15 digits",
                          "all its digits are stored as text, but arithmetic rounds them"},
    [BL_UNFIT_NAME] = {"name", "a long or reserved name",
                       "a long one is cut and ends in a checksum, and a reserved one ends in _"},
    [BL_UNFIT_BYTES] = {NULL, "text in an unknown character set", NULL},
};

void bl_unfit_tally_clear(bl_unfit_tally *tally)
{
    bl_map_clear(&tally->warned, NULL);
    bl_buffer_clear(&tally->key);
}

const char *bl_unfit_name(bl_unfit unfit)
{
    return rules[unfit].name;
}

static bl_status refuse(bl_unfit unfit, const char *place, bool in_key, bl_error *err)
{
    bl_error_set(err, BL_BLOCKED, "%s has %s, which the target cannot hold", place,
                 rules[unfit].problem);
    if (unfit == BL_UNFIT_BYTES)
        return bl_error_advise(err, "Give the table's definition with --schema");
    if (bl_unfit_is_fatal(unfit, in_key))
        return bl_error_advise(err, "In a key no other value can stand for it. Correct the row in "
                                    "the source, or leave the table out with --exclude");
    return bl_error_advise(err, "With --on-unfit warn, %s", rules[unfit].rule);
}

bl_status bl_unfit_note(bl_unfit_tally *tally, bl_unfit unfit, const char *db, const char *table,
                        const bl_field *field, bl_error *err)
{
    bl_buffer *key = &tally->key;
    bl_buffer_reset(key);
    bl_buffer_byte(key, (uint8_t)unfit);
    bl_buffer_printf(key, "%s.%s%s%s", db, table, field ? "." : "", field ? field->def.name : "");
    const char *place = bl_buffer_terminated(key) + !key->failed;
    bool in_key = field && field->in_key;
    if (bl_unfit_is_fatal(unfit, in_key) || tally->context->config->on_unfit == BL_ON_UNFIT_FAIL)
        return refuse(unfit, place, in_key, err);
    void **warned = key->failed ? NULL : bl_map_slot(&tally->warned, bl_buffer_view(key));
    if (!warned)
        return bl_fail_memory(err);
    if (!*warned)
        bl_log(tally->context, BL_LOG_WARNING,
               "%s has %s, which the target cannot hold: %s. --on-unfit fail stops instead", place,
               rules[unfit].problem, rules[unfit].rule);
    *warned = tally;
    atomic_fetch_add(&tally->counts[unfit], 1);
    return BL_OK;
}
