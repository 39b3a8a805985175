/* Counts the chosen changes by table, transaction and minute. */
#ifndef BL_TOOLS_STATS_H
#define BL_TOOLS_STATS_H

#include <jansson.h>

#include "base/map.h"
#include "binlane/undo.h"
#include "change/change.h"

enum {
    BL_STATS_LISTED = 10, /* transactions in each list */
    BL_STATS_TEXT_SIZE = 512
};

/* Indexed by bl_op. The bytes are those of row images, after inflating. */
typedef struct bl_tally {
    uint64_t changes[BL_OP_DELETE + 1];
    uint64_t bytes[BL_OP_DELETE + 1];
} bl_tally;

static inline uint64_t bl_tally_sum(const uint64_t counts[BL_OP_DELETE + 1])
{
    return counts[BL_OP_INSERT] + counts[BL_OP_UPDATE] + counts[BL_OP_DELETE];
}

static inline void bl_tally_add(bl_tally *sum, const bl_tally *more)
{
    for (size_t op = 0; op < BL_COUNT(sum->changes); op++) {
        sum->changes[op] += more->changes[op];
        sum->bytes[op] += more->bytes[op];
    }
}

typedef struct bl_table_tally {
    bl_tally committed;
    bl_tally pending; /* in the current transaction */
    struct bl_table_tally *next_pending;
    bool is_pending;
    const char *name;
    char db[]; /* and then the name */
} bl_table_tally;

typedef struct bl_transaction_tally {
    bl_tally tally;
    uint64_t seconds;
    uint64_t time_ms;
    uint64_t end;
    uint32_t thread_id;
    uint64_t table_count;
    const bl_table_tally *main_table; /* the one with the most changes */
    bl_position start;
    char gtid[BL_GTID_TEXT_SIZE];
    char sql[BL_STATS_TEXT_SIZE]; /* the start of its first statement, or "" */
} bl_transaction_tally;

typedef struct bl_ranking {
    bl_transaction_tally items[BL_STATS_LISTED];
    size_t count;
} bl_ranking;

typedef struct bl_minute_tally {
    uint64_t minute; /* since the epoch */
    uint64_t changes;
    uint64_t bytes;
} bl_minute_tally;

typedef struct bl_tallies {
    bl_map tables;
    uint64_t transactions;
    bl_ranking largest;
    bl_ranking longest;
    bl_buffer minutes;                              /* of bl_minute_tally, in order */
    bl_transaction_tally removals[BL_STATS_LISTED]; /* the latest TRUNCATE and DROP, in a ring */
    uint64_t removal_count;
} bl_tallies;

/* It adapts `config`. */
BL_MUST_USE bl_status bl_stats_collect(bl_config *config, char **json, bl_error *err);

/* stats_json.c. NULL if out of memory. */
json_t *bl_tallies_to_json(const bl_tallies *tallies, bool shows_queries);

#endif
