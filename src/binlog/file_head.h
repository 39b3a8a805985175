/* What the first events of a binlog file say about it. */
#ifndef BL_BINLOG_FILE_HEAD_H
#define BL_BINLOG_FILE_HEAD_H

#include "binlog/gtid_set.h"

/* A zeroed struct has seen no event. */
typedef struct bl_file_head {
    bool is_read;
    bl_log_format format;
    uint32_t time;
    uint32_t server_id;
    bool in_use;        /* the server had not closed the file */
    bool after_restart; /* the server made the file as it started */
    bool lists_gtids;
    bl_gtid_set earlier; /* the transactions of all earlier files */
} bl_file_head;

/* Call it for each event from the format description on, for as long as it returns BL_AGAIN. */
BL_MUST_USE bl_status bl_file_head_add(bl_file_head *head, const bl_event *event, bl_error *err);
void bl_file_head_clear(bl_file_head *head);

#endif
