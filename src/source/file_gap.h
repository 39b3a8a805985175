/* Proves that a binlog file continues the one before it. */
#ifndef BL_SOURCE_FILE_GAP_H
#define BL_SOURCE_FILE_GAP_H

#include "base/context.h"
#include "binlog/file_head.h"

/* How the file before ended. A zeroed struct means that there was none. */
typedef struct bl_file_end {
    bl_position at;
    bool is_closed;               /* by a rotate or stop event */
    char next[BL_FILE_NAME_SIZE]; /* the rotate event's target, or "" */
    uint32_t time;                /* of the closing event */
    uint32_t server_id;
    bool may_be_early_copy; /* it is marked as in use, which a crash can leave too */
} bl_file_end;

/* The stream's part in the proof. A zeroed struct knows no GTIDs and passes no gap. */
typedef struct bl_gap_rules {
    /* Adds every GTID that was read. BL_END if they are not all known. */
    bl_status (*list_read)(void *user, bl_gtid_set *read, bl_error *err);
    /* Whether a gap gets only a warning. */
    bool (*may_pass)(void *user);
    void *user;
} bl_gap_rules;

typedef struct bl_next_file {
    const char *name;
    const bl_file_head *head;
    bool is_name_guessed;
} bl_next_file;

/* BL_BLOCKED if anything is missing in between. `is_proven`: the GTIDs confirm that nothing is. */
BL_MUST_USE bl_status bl_find_gap(const bl_gap_rules *rules, const bl_file_end *end,
                                  bl_next_file next, bool *is_proven, bl_error *err);

/* The same, but logs a crash, and only warns of a gap that the rules let the stream pass. */
BL_MUST_USE bl_status bl_check_for_gap(const bl_context *context, const bl_gap_rules *rules,
                                       const bl_file_end *end, bl_next_file next, bl_error *err);

#endif
