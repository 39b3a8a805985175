/* Which changes of the captured tables are chosen, by --op, --where, --gtid and --thread. */
#ifndef BL_CHANGE_FILTER_H
#define BL_CHANGE_FILTER_H

#include "binlog/gtid_set.h"
#include "change/where.h"

typedef struct bl_filter {
    const bl_context *context;
    unsigned ops;        /* a bit for each bl_op */
    bl_where *where;     /* NULL without --where */
    bl_gtid_set gtids;   /* each MariaDB domain and server is an origin here */
    bl_gtid_kind flavor; /* of those; BL_GTID_NONE without --gtid */
    uint64_t unseen;     /* how many of them have not come yet */
    bool is_active;
} bl_filter;

/* The first of the options that is set, as "--op". NULL if none is. */
const char *bl_filter_option(const bl_config *config);

BL_MUST_USE bl_status bl_filter_check_options(const bl_config *config, bl_error *err);

/* `filter` must be zeroed. Call bl_filter_clear even after an error. */
BL_MUST_USE bl_status bl_filter_init(bl_filter *filter, const bl_context *context, bl_error *err);
void bl_filter_clear(bl_filter *filter);

/* Fails if such a server does not log what the filter needs. */
BL_MUST_USE bl_status bl_filter_check_server(const bl_filter *filter, bool mariadb,
                                             uint32_t version, bl_error *err);

/* Only rows and truncates are chosen by their operation. */
static inline bool bl_filter_takes_op(const bl_filter *filter, bl_op op)
{
    return op > BL_OP_TRUNCATE || (filter->ops >> op & 1);
}

bool bl_filter_takes_transaction(const bl_filter *filter, const bl_gtid *gtid, uint32_t thread_id);

/* Tests the operation and --where. */
BL_MUST_USE bl_status bl_filter_takes_row(bl_filter *filter, const bl_change *change, bool *takes,
                                          bl_error *err);

/* Whether one of the transactions of --gtid may be among those that a server has executed. */
bool bl_filter_has_gtid_among(const bl_filter *filter, const bl_gtid_set *executed);

void bl_filter_note_transaction(bl_filter *filter, const bl_gtid *gtid);

/* At the end of the input: reports a --gtid or --where that could not choose what it names. */
BL_MUST_USE bl_status bl_filter_finish(const bl_filter *filter, bl_error *err);

#endif
