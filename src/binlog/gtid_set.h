/*
 * Transactions by their GTIDs. For MySQL that is ranges of numbers for each origin. For MariaDB it
 * is the last GTID of each domain, which stands for all before it.
 */
#ifndef BL_BINLOG_GTID_SET_H
#define BL_BINLOG_GTID_SET_H

#include "base/buffer.h"
#include "binlog/gtid.h"

/* The most origins, ranges of one origin, or domains. */
enum {
    BL_GTID_SET_LIMIT = 100000
};

typedef struct bl_gtid_range {
    uint64_t first;
    uint64_t last;
} bl_gtid_range;

typedef struct bl_gtid_ranges {
    bl_gtid_origin origin;
    bl_gtid_range *ranges; /* ascending, and not touching */
    size_t count;
} bl_gtid_ranges;

/* A zeroed struct is the empty set. */
typedef struct bl_gtid_set {
    bl_gtid_ranges *origins; /* ascending */
    size_t origin_count;
    bl_gtid *domains;
    size_t domain_count;
} bl_gtid_set;

void bl_gtid_set_clear(bl_gtid_set *set);

static inline bool bl_gtid_set_empty(const bl_gtid_set *set)
{
    return set->origin_count == 0 && set->domain_count == 0;
}

/* A MariaDB GTID replaces the one of its domain. */
BL_MUST_USE bl_status bl_gtid_set_add(bl_gtid_set *set, const bl_gtid *gtid, bl_error *err);
BL_MUST_USE bl_status bl_gtid_set_add_range(bl_gtid_set *set, const bl_gtid_origin *origin,
                                            bl_gtid_range range, bl_error *err);
BL_MUST_USE bl_status bl_gtid_set_add_all(bl_gtid_set *set, const bl_gtid_set *more, bl_error *err);

bool bl_gtid_set_covers(const bl_gtid_set *set, const bl_gtid_set *other);

/* Adds to `out` what `set` has and `other` lacks. Of a MariaDB domain, that is its last GTID. */
BL_MUST_USE bl_status bl_gtid_set_add_difference(bl_gtid_set *out, const bl_gtid_set *set,
                                                 const bl_gtid_set *other, bl_error *err);

/* Removes all GTIDs of this one's origin or domain. */
void bl_gtid_set_remove_origin(bl_gtid_set *set, const bl_gtid *gtid);

/* The domain's GTID, or NULL. */
const bl_gtid *bl_gtid_set_domain(const bl_gtid_set *set, uint32_t domain);

/*
 * For a set of transactions to skip, checked in binlog order: whether to skip this one. A MariaDB
 * domain is skipped up to its GTID; bl_gtid_set_note_reached then removes the domain from the set.
 */
bool bl_gtid_set_should_skip(const bl_gtid_set *set, const bl_gtid *gtid);
void bl_gtid_set_note_reached(bl_gtid_set *set, const bl_gtid *gtid);

/* Text is as the servers print it; a syntax error is BL_USAGE. Parsing adds to the set. */
BL_MUST_USE bl_status bl_gtid_set_parse(bl_gtid_set *set, bl_span text, bl_error *err);
BL_MUST_USE bl_status bl_gtid_parse(bl_span text, bl_gtid *gtid, bl_error *err);

/*
 * Adds a Previous_gtids or Gtid_list event. Removes from `to_skip` the domains it shows as reached.
 */
BL_MUST_USE bl_status bl_gtid_set_read_event(bl_gtid_set *set, const bl_event *event,
                                             bl_gtid_set *to_skip, bl_error *err);

/* Both append. The binary form is MySQL's, for a dump request. */
void bl_gtid_set_format(const bl_gtid_set *set, bl_buffer *out);
void bl_gtid_set_encode(const bl_gtid_set *set, bl_buffer *out);

/* For a message: the set's text, cut short if it is long. */
typedef struct bl_gtid_summary {
    char text[512];
} bl_gtid_summary;

bl_gtid_summary bl_gtid_set_summary(const bl_gtid_set *set);

#endif
