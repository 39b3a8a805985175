/* Follows the tables of prepared XA transactions through DDL, which MySQL 5.7 lets through. */
#include "capture/internal.h"
#include "resume/search.h"

enum {
    MYSQL_LOCKING_PREPARED_TABLES = 80013,
    MARIADB_LOCKING_PREPARED_TABLES = 100600
};

typedef struct follower {
    bl_prepared *prepared;
    const char *xid; /* NULL for all */
} follower;

static bool lets_ddl_through(const bl_log_format *format)
{
    return format->server_version <
           (format->mariadb ? MARIADB_LOCKING_PREPARED_TABLES : MYSQL_LOCKING_PREPARED_TABLES);
}

static bl_status note_moves(void *user, bl_outcome *outcome, const bl_event *event, bl_error *err)
{
    const follower *self = user;
    bl_status status = BL_OK;
    for (size_t i = 0; status == BL_OK && i < outcome->effect_count; i++) {
        const bl_effect *effect = &outcome->effects[i];
        bl_table_move move = {effect->db, effect->table ? effect->table : "", "", ""};
        if (effect->kind == BL_EFFECT_RENAME)
            move = (bl_table_move){effect->old_db, effect->old_table, effect->db, effect->table};
        else if (effect->kind != BL_EFFECT_DROP && outcome->kind != BL_STATEMENT_TRUNCATE)
            continue;
        if (lets_ddl_through(&event->format))
            status = bl_prepared_note_move(self->prepared, self->xid, &move, err);
    }
    return status;
}

bl_status bl_capture_note_xa_moves(bl_capture *capture, const bl_event *event, bl_error *err)
{
    return note_moves(&(follower){&capture->commit_filter.prepared, NULL}, &capture->outcome, event,
                      err);
}

bl_status bl_capture_search_xa_moves(bl_capture *capture, const char *xid, const bl_event *commit,
                                     bl_error *err)
{
    follower self = {&capture->commit_filter.prepared, xid};
    bl_event_buffer events = {.spool = bl_prepared_find(self.prepared, xid)};
    bl_search_start from = {0};
    bl_position until;
    bl_status status =
        lets_ddl_through(&commit->format) ? bl_event_buffer_next(&events, err) : BL_END;
    if (status == BL_OK) {
        bl_position_set(&from.at.position, events.event.file, events.event.end);
        from.at.resume_info = events.event.resume_info;
        bl_position_set(&until, commit->file, commit->start);
        status = bl_search_ddl(capture->server, &from, &until,
                               (bl_ddl_observer){.seen = note_moves, .user = &self}, err);
    }
    bl_buffer_clear(&events.scratch);
    return status == BL_END ? BL_OK : status;
}

static bool follow(void *user, bl_span *db, bl_span *table)
{
    const bl_commit_filter *filter = user;
    return bl_prepared_follow_moves(&filter->prepared, filter->xid, db, table);
}

bl_status bl_capture_move_table_map(bl_capture *capture, bl_span *bytes, bl_error *err)
{
    if (bl_table_map_rename(*bytes, follow, &capture->commit_filter, &capture->moved_map))
        *bytes = bl_buffer_view(&capture->moved_map);
    return bl_buffer_check(&capture->moved_map, err);
}
