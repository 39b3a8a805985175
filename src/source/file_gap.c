#include "source/file_gap.h"

#include <stdlib.h>

enum {
    MAX_ROTATION_SECONDS = 2
};

/* BL_OK if the GTIDs prove that nothing is missing, and BL_END if they say nothing. */
static bl_status find_missing_gtids(const bl_gap_rules *rules, const bl_file_head *head,
                                    bl_gtid_set *missing, bl_error *err)
{
    if (!rules->list_read || !head->lists_gtids)
        return BL_END;
    bl_gtid_set read = {0};
    bl_status status = rules->list_read(rules->user, &read, err);
    if (status == BL_OK)
        status = bl_gtid_set_add_difference(missing, &head->earlier, &read, err);
    bl_gtid_set_clear(&read);
    /* MySQL writes an empty list when it has no GTIDs. */
    bool has_gtids = head->format.mariadb || !bl_gtid_set_empty(&head->earlier);
    return status == BL_OK && !has_gtids ? BL_END : status;
}

/* A restart may give the log another name, whose numbers start anew. */
static bl_status check_name(const bl_file_end *end, bl_next_file next, bool is_proven,
                            bl_error *err)
{
    char expected[BL_FILE_NAME_SIZE];
    bool is_rotated = end->next[0] != '\0';
    if (is_rotated)
        memcpy(expected, end->next, sizeof expected);
    else if (!bl_file_neighbour(end->at.file, 1, expected))
        return BL_OK;
    bool is_renamed = !bl_span_equal(bl_file_stem(expected), bl_file_stem(next.name));
    if (strcmp(expected, next.name) != 0 && !(is_renamed && is_proven))
        return bl_fail(err, BL_BLOCKED, "%s is missing: %s is followed by it, not by %s", expected,
                       end->at.file, next.name);
    bool is_later = llabs((long long)next.head->time - end->time) > MAX_ROTATION_SECONDS;
    if (is_rotated && !is_proven &&
        (next.head->server_id != end->server_id || (next.is_name_guessed && is_later)))
        return bl_fail(err, BL_BLOCKED,
                       "%s is missing: the file in its place is from another time or server",
                       expected);
    return BL_OK;
}

/* A search beside the stream has no rules, and leaves the proof to the stream. */
static bl_status check_open_end(const bl_gap_rules *rules, const bl_file_end *end,
                                bl_next_file next, bool is_proven, bl_error *err)
{
    bool is_doubtful = end->may_be_early_copy && !is_proven && rules->list_read;
    if (next.head->after_restart && !is_doubtful)
        return BL_OK;
    return bl_fail(err, BL_BLOCKED,
                   "%s is truncated, or was copied while in use: it ends at offset %" PRIu64
                   " without the event that closes a file",
                   BL_POSITION_ARGS(end->at));
}

bl_status bl_find_gap(const bl_gap_rules *rules, const bl_file_end *end, bl_next_file next,
                      bool *is_proven, bl_error *err)
{
    bl_gtid_set missing = {0};
    bl_status status = find_missing_gtids(rules, next.head, &missing, err);
    bool lacks_gtids = !bl_gtid_set_empty(&missing);
    bl_gtid_summary summary = bl_gtid_set_summary(&missing);
    bl_gtid_set_clear(&missing);
    if (bl_is_error(status))
        return status;
    *is_proven = status == BL_OK && !lacks_gtids;
    bool has_previous = end->at.file[0] != '\0';
    status = has_previous ? check_name(end, next, *is_proven, err) : BL_OK;
    if (status == BL_OK && has_previous && !end->is_closed)
        status = check_open_end(rules, end, next, *is_proven, err);
    if (!lacks_gtids)
        return status;
    if (status == BL_OK)
        bl_error_set(err, BL_BLOCKED, "%s does not continue the files that were read", next.name);
    return bl_error_advise(err, "The missing transactions %s %s",
                           next.head->format.mariadb ? "go up to" : "are", summary.text);
}

bl_status bl_check_for_gap(const bl_context *context, const bl_gap_rules *rules,
                           const bl_file_end *end, bl_next_file next, bl_error *err)
{
    bool is_proven = false;
    bl_status status = bl_find_gap(rules, end, next, &is_proven, err);
    if (status == BL_OK && end->at.file[0] != '\0' && !end->is_closed && rules->list_read)
        bl_log(context, is_proven ? BL_LOG_INFO : BL_LOG_WARNING,
               "%s ends at offset %" PRIu64 ", where the server crashed. %s",
               BL_POSITION_ARGS(end->at),
               is_proven ? "The GTIDs show that no transaction is missing"
                         : "Without GTIDs, nothing proves that no transaction is missing");
    if (status != BL_BLOCKED)
        return status;
    if (!rules->may_pass || !rules->may_pass(rules->user))
        return bl_error_advise(err,
                               "Supply an intact copy. To accept the gap, use `binlane state set "
                               "STATE %s:4`, and read the tables again",
                               next.name);
    bl_log(context, BL_LOG_WARNING, "%s. The changes and DDL in between are not seen",
           err->message);
    return BL_OK;
}
