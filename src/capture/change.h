/* One committed change. All of it is borrowed until the next one is asked for. */
#ifndef BL_CAPTURE_CHANGE_H
#define BL_CAPTURE_CHANGE_H

#include "binlog/gtid.h"
#include "capture/table.h"
#include "schema/schema.h"
#include "value/value.h"

typedef struct bl_transaction {
    uint64_t start;               /* of its first event */
    uint64_t begin_offset;        /* of its BEGIN event; `start` where it has none */
    uint64_t commit_us;           /* the original commit time; 0 where the server logs none */
    uint32_t timestamp;           /* of its first event */
    uint32_t thread_id;           /* from BEGIN; 0 without */
    char gtid[BL_GTID_TEXT_SIZE]; /* "" without */
} bl_transaction;

/* A snapshot row's place among the others. */
enum {
    BL_MARK_FIRST = 1,
    BL_MARK_LAST = 2,
    BL_MARK_FIRST_IN_TABLE = 4,
    BL_MARK_LAST_IN_TABLE = 8,
    BL_MARK_READ_AGAIN = 16, /* not part of the initial snapshot */
    BL_MARK_PREFACE = 32     /* made-up DDL; see snapshot_preface.h */
};

struct bl_change {
    bl_op op;
    const char *db;         /* NULL for begin and commit */
    const char *table_name; /* NULL for those, and for DDL on a database */
    bl_table *table;        /* rows; TRUNCATE too when the definition is known */
    const bl_value *before; /* by slot; NULL where the operation has none */
    const bl_value *after;

    /* The event that holds the change; for a snapshot row, where the stream stood. */
    const char *file;
    uint64_t offset;
    uint64_t end;
    uint64_t row;
    uint64_t first_row; /* of its rows event: not 0 later in a compressed transaction */

    /* The cursor is FILE:OFFSET:INDEX. A snapshot's is snapshot:RUN:INDEX. */
    const char *cursor_file;
    uint64_t cursor_offset;
    uint64_t cursor_index;
    bool shares_offset; /* with other events, as in a compressed or XA transaction */

    /* Differs from the last change's whenever more than the values, op, `row` and index do. */
    uint64_t serial;

    const bl_transaction *transaction; /* zeroed for a snapshot row */
    uint32_t server_id;
    uint32_t timestamp;          /* the event header's seconds */
    uint32_t previous_timestamp; /* those of the event before, which Debezium shows */
    uint64_t time_ms;            /* the commit time where it is logged, or else `timestamp` */
    bool mariadb;
    unsigned snapshot_marks;
    bl_span query;             /* the statement behind the rows, where it is logged */
    const bl_outcome *outcome; /* DDL and TRUNCATE */
};

/* The truncate with which a snapshot takes back a keyless table's rows before it starts over. */
static inline bool bl_change_restarts_table(const bl_change *change)
{
    return change->op == BL_OP_TRUNCATE && !change->outcome;
}

/* For a warning that begins with the table's name. */
static inline const char *bl_change_truncate_cause(const bl_change *change)
{
    return bl_change_restarts_table(change) ? "has no key and is read again from its start"
                                            : "was truncated";
}

#endif
