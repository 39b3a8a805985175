/* One committed change. Everything it points to is valid only until the next change is read. */
#ifndef BL_CHANGE_CHANGE_H
#define BL_CHANGE_CHANGE_H

#include "binlog/gtid.h"
#include "change/table.h"
#include "schema/schema.h"
#include "value/value.h"

typedef struct bl_transaction {
    uint64_t start;               /* offset of its first event */
    uint64_t begin_offset;        /* offset of its BEGIN event, or `start` if it has none */
    uint64_t commit_us;           /* the original commit time; 0 where the server logs none */
    uint32_t timestamp;           /* of its first event */
    uint32_t thread_id;           /* from BEGIN or MariaDB's GTID, or 0 */
    char gtid[BL_GTID_TEXT_SIZE]; /* "" if it has none */
} bl_transaction;

/* The commit time if it is logged, or else that of the event. */
static inline uint64_t bl_transaction_time_ms(const bl_transaction *transaction, uint32_t timestamp)
{
    uint64_t time_ms = transaction->commit_us / 1000;
    return time_ms != 0 ? time_ms : (uint64_t)timestamp * 1000;
}

/* Replaces the file name in the cursor of a snapshot change. */
#define BL_SNAPSHOT_CURSOR_FILE "snapshot"

/* Flags for a change that comes from a snapshot. */
enum {
    BL_SNAPSHOT_FIRST = 1,
    BL_SNAPSHOT_LAST = 2,
    BL_SNAPSHOT_FIRST_IN_TABLE = 4,
    BL_SNAPSHOT_LAST_IN_TABLE = 8,
    BL_SNAPSHOT_REREAD = 16, /* not part of the initial snapshot */
    BL_SNAPSHOT_DDL = 32     /* generated DDL; see snapshot/initial_ddl.h */
};

struct bl_change {
    bl_op op;
    const char *db;         /* NULL for begin and commit */
    const char *table_name; /* NULL for begin, commit and DDL on a database */
    const bl_table *table;  /* set for rows and schema records; for others, if it is known */
    const bl_value *before; /* indexed by slot; NULL if the operation has no such image */
    const bl_value *after;

    /* The same rows before pattern rules are applied. Use them only for keys and comparisons. */
    const bl_value *unmasked_before;
    const bl_value *unmasked_after;
    const bl_rows *rows; /* the decoder of those, for bl_rows_stored; NULL in a snapshot */

    /* The event that holds the change; for a snapshot row, the current stream position. */
    const char *file;
    uint64_t offset;
    uint64_t end;
    uint64_t row;
    uint64_t first_row; /* the event's first `row`; nonzero only in a compressed transaction */

    /* The cursor is FILE:OFFSET:INDEX. A snapshot's is snapshot:RUN:INDEX. */
    const char *cursor_file;
    uint64_t cursor_offset;
    uint64_t cursor_index;
    bool shares_offset; /* with other events, as in a compressed or XA transaction */

    /* Cache key. Changes with the same serial differ only in values, op, `row` and index. */
    uint64_t serial;

    const bl_transaction *transaction; /* zeroed for a snapshot row */
    uint32_t server_id;
    uint32_t thread_id;          /* 0 where it is not logged */
    uint32_t timestamp;          /* the event header's seconds */
    uint32_t previous_timestamp; /* timestamp of the transaction's previous event */
    uint64_t time_ms;            /* the commit time if logged, or else `timestamp` */
    bool mariadb;
    bool checks_foreign_keys; /* they were in force for this row */
    bool may_cascade;         /* and what they changed is not logged */
    bool is_during_snapshot;  /* so the consumer may not have its row yet, or have it already */
    bool is_read_later; /* for a copy: its table's snapshot has not begun, and will have the row */
    unsigned snapshot_flags;
    bl_span query;             /* the SQL statement behind the rows, if logged */
    const bl_outcome *outcome; /* the statement behind DDL or a truncate */
    const bl_effect *effect;   /* for a schema record at DDL: what was done to its table */
    uint64_t seq;              /* 0 without --describe */
};

/* Call it for each table before bl_change_set_rows, which then never allocates. */
BL_MUST_USE bl_status bl_change_reserve_rows(const bl_table *table, bl_buffer *room, bl_error *err);

/* The slow path of bl_change_set_rows. */
bool bl_change_apply_rules(bl_change *change, bl_value *before, bl_value *after, bl_buffer *room);

/*
 * Sets the change's rows as consumers see them: applies the column rules and, in a system-versioned
 * table, turns an update that ends a row's period into a delete. `op` and `table` must be set. Pass
 * NULL for an image that the operation lacks. Returns false for a history row.
 */
static inline bool bl_change_set_rows(bl_change *change, bl_value *before, bl_value *after,
                                      bl_buffer *room)
{
    if (!change->table->is_plain)
        return bl_change_apply_rules(change, before, after, room);
    change->before = change->unmasked_before = before;
    change->after = change->unmasked_after = after;
    return true;
}

/* A minimal after image leaves out what did not change. `fallback` may be NULL. */
static inline const bl_value *bl_row_value(const bl_value *row, const bl_value *fallback,
                                           size_t slot)
{
    return row[slot].type == BL_VALUE_ABSENT && fallback ? &fallback[slot] : &row[slot];
}

/* A key column's unmasked value: after the change, or else before it. It may be absent. */
static inline const bl_value *bl_change_key_value(const bl_change *change, size_t slot)
{
    const bl_value *before = change->unmasked_before;
    return bl_row_value(change->unmasked_after ? change->unmasked_after : before, before, slot);
}

/* Whether the operation has a row image. */
static inline bool bl_op_is_row(bl_op op)
{
    return op <= BL_OP_READ;
}

/* Whether an update gives the column another value. */
bool bl_change_alters(const bl_change *change, size_t slot);

/* Whether it is an update that changes the row's key. */
bool bl_change_moves_key(const bl_change *change);

/* For a schema record: the name that its statement took from the column, or NULL. */
const char *bl_change_old_name(const bl_change *change, size_t column);

/* Whether it is a row whose new image has every column that is not excluded, as a whole value. */
bool bl_change_has_whole_row(const bl_change *change);

enum {
    BL_TRANSACTION_ID_SIZE = BL_FILE_NAME_SIZE + 24
};

/* Its transaction's GTID, or else FILE:OFFSET of the start. NULL for a snapshot's change. */
const char *bl_change_transaction_id(const bl_change *change, char room[BL_TRANSACTION_ID_SIZE]);

/* The truncate that a snapshot emits before it reads a table again from its start. */
static inline bool bl_change_restarts_table(const bl_change *change)
{
    return change->op == BL_OP_TRUNCATE && !change->outcome;
}

/* Text for a warning, to follow the table's name. */
static inline const char *bl_change_truncate_cause(const bl_change *change)
{
    if (bl_change_restarts_table(change))
        return "is read again from its start";
    return change->outcome->kind == BL_STATEMENT_TRUNCATE ? "was truncated" : "lost all its rows";
}

#endif
