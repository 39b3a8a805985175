/* Query events, their session settings, and XA transaction ids. */
#ifndef BL_BINLOG_QUERY_H
#define BL_BINLOG_QUERY_H

#include "base/buffer.h"
#include "binlog/event.h"

typedef struct bl_query {
    bl_span sql;
    bl_span db;
    bl_span settings; /* see bl_query_settings */
    uint32_t thread_id;
} bl_query;

/* For plain, compressed and LOAD DATA queries. Inflated text is kept in `scratch`. */
BL_MUST_USE bl_status bl_query_parse(const bl_event *event, bl_buffer *scratch, bl_query *query,
                                     bl_error *err);

typedef struct bl_session {
    uint64_t sql_mode;
    uint16_t client_collation; /* 0 where not logged */
    uint16_t server_collation;
    bool explicit_defaults_for_timestamp;
    bool uncommitted_alter; /* MariaDB's two-phase ALTER: its start or rollback event */
} bl_session;

bl_session bl_query_settings(const bl_query *query, const bl_log_format *format);

/* Two parts of 64 bytes in hexadecimal, and a number. */
enum {
    BL_XID_SIZE = 2 * 128 + 24
};

/* An XA transaction's id as GTRID-BQUAL-FORMAT, from the event, its parts or X'…',X'…',N. */
BL_MUST_USE bl_status bl_xid_from_event(const bl_event *event, char xid[BL_XID_SIZE],
                                        bool *one_phase, bl_error *err);
BL_MUST_USE bl_status bl_xid_from_parts(bl_span global, bl_span branch, uint32_t format,
                                        char xid[BL_XID_SIZE], bl_error *err);
BL_MUST_USE bl_status bl_xid_from_text(bl_span text, char xid[BL_XID_SIZE], bl_error *err);

#endif
