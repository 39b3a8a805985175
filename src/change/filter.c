#include "change/filter.h"

enum {
    MARIADB_LOGGING_THREADS = 110500,
    ALL_OPS = (1 << (BL_OP_TRUNCATE + 1)) - 1
};

/* The spellings of each bl_op. */
static const char *const op_names[] = {
    [BL_OP_INSERT] = "c|i|insert|inserts|create", [BL_OP_UPDATE] = "u|update|updates",
    [BL_OP_DELETE] = "d|delete|deletes",          [BL_OP_READ] = "r|read|snapshot",
    [BL_OP_TRUNCATE] = "t|truncate|truncates",
};

const char *bl_filter_option(const bl_config *config)
{
    if (config->ops.count > 0)
        return "--op";
    if (config->conditions.count > 0)
        return "--where";
    if (config->gtids.count > 0)
        return "--gtid";
    return config->thread_id != 0 ? "--thread" : NULL;
}

static bl_status add_op(bl_filter *filter, bl_span word, bl_error *err)
{
    for (unsigned op = 0; op < BL_COUNT(op_names); op++) {
        if (bl_span_index_among(op_names[op], word) >= 0) {
            filter->ops |= 1U << op;
            return BL_OK;
        }
    }
    return bl_fail(err, BL_USAGE,
                   "op: \"%.*s\" is none of c (insert), u (update), d (delete), r (snapshot row) "
                   "and t (truncate). Separate them with commas",
                   BL_SPAN_ARGS(word));
}

static bl_status parse_ops(bl_filter *filter, const bl_text_list *texts, bl_error *err)
{
    static const char separators[] = ",;| \t";
    filter->ops = texts->count == 0 ? ALL_OPS : 0;
    for (size_t i = 0; i < texts->count; i++) {
        const char *at = texts->items[i];
        while (*(at += strspn(at, separators)) != '\0') {
            bl_span word = bl_span_of(at, strcspn(at, separators));
            if (add_op(filter, word, err) != BL_OK)
                return BL_USAGE;
            at += word.size;
        }
    }
    return filter->ops != 0 ? BL_OK : bl_fail(err, BL_USAGE, "op: it names no operation");
}

/* A bl_gtid_set has one position for a MariaDB domain, but here each GTID stands for itself. */
static bl_gtid as_mysql_gtid(bl_gtid gtid)
{
    if (gtid.kind != BL_GTID_MARIADB)
        return gtid;
    bl_gtid ranged = {.kind = BL_GTID_MYSQL, .number = gtid.number};
    memcpy(ranged.origin.uuid, &gtid.domain, sizeof gtid.domain);
    memcpy(ranged.origin.uuid + sizeof gtid.domain, &gtid.server_id, sizeof gtid.server_id);
    return ranged;
}

/* DOMAIN-SERVER-NUMBER, or DOMAIN-SERVER-FIRST-LAST. */
static bool parse_mariadb_range(bl_span text, bl_gtid *first, uint64_t *last)
{
    uint64_t parts[4];
    size_t count = 0;
    for (; text.size > 0; count++) {
        if (count == BL_COUNT(parts) || !bl_span_to_u64(bl_span_split(&text, '-'), &parts[count]))
            return false;
    }
    if (count < 3 || parts[0] > UINT32_MAX || parts[1] > UINT32_MAX)
        return false;
    *first = (bl_gtid){.kind = BL_GTID_MARIADB,
                       .domain = (uint32_t)parts[0],
                       .server_id = (uint32_t)parts[1],
                       .number = parts[2]};
    *last = parts[count - 1];
    return first->number <= *last && *last < INT64_MAX;
}

static bl_status add_gtids(bl_filter *filter, bl_span item, bl_error *err)
{
    bl_gtid first;
    uint64_t last = 0;
    bl_gtid_kind flavor =
        parse_mariadb_range(item, &first, &last) ? BL_GTID_MARIADB : BL_GTID_MYSQL;
    if (filter->flavor != BL_GTID_NONE && filter->flavor != flavor)
        return bl_fail(err, BL_USAGE, "\"%.*s\" is not in the form of the GTIDs before it",
                       BL_SPAN_ARGS(item));
    filter->flavor = flavor;
    if (flavor == BL_GTID_MYSQL)
        return bl_gtid_set_parse(&filter->gtids, item, err);
    first = as_mysql_gtid(first);
    return bl_gtid_set_add_range(&filter->gtids, &first.origin, (bl_gtid_range){first.number, last},
                                 err);
}

static uint64_t count_gtids(const bl_gtid_set *set)
{
    uint64_t count = 0;
    for (size_t i = 0; i < set->origin_count; i++) {
        const bl_gtid_ranges *origin = &set->origins[i];
        for (size_t at = 0; at < origin->count; at++)
            count += origin->ranges[at].last - origin->ranges[at].first + 1;
    }
    return count;
}

static bl_status parse_gtids(bl_filter *filter, const bl_text_list *texts, bl_error *err)
{
    for (size_t i = 0; i < texts->count; i++) {
        bl_span rest = bl_span_trim(bl_span_text(texts->items[i]));
        if (bl_span_starts_with(rest, "gtid:"))
            bl_span_split(&rest, ':');
        while (rest.size > 0) {
            bl_span item = bl_span_trim(bl_span_split(&rest, ','));
            if (item.size > 0 && add_gtids(filter, item, err) != BL_OK)
                return bl_error_wrap(err, "gtid");
        }
    }
    filter->unseen = count_gtids(&filter->gtids);
    if (texts->count > 0 && filter->unseen == 0)
        return bl_fail(err, BL_USAGE, "gtid: it names no transaction");
    return BL_OK;
}

bl_status bl_filter_init(bl_filter *filter, const bl_context *context, bl_error *err)
{
    const bl_config *config = context->config;
    filter->context = context;
    filter->is_active = bl_filter_option(config) != NULL;
    bl_status status = parse_ops(filter, &config->ops, err);
    if (status == BL_OK)
        status = parse_gtids(filter, &config->gtids, err);
    if (status == BL_OK && config->conditions.count > 0)
        status = bl_where_new(context, &filter->where, err);
    return status;
}

void bl_filter_clear(bl_filter *filter)
{
    bl_where_free(filter->where);
    bl_gtid_set_clear(&filter->gtids);
}

bl_status bl_filter_check_options(const bl_config *config, bl_error *err)
{
    bl_context context = {.config = config};
    bl_filter filter = {0};
    bl_status status = bl_filter_init(&filter, &context, err);
    bl_filter_clear(&filter);
    return status;
}

bl_status bl_filter_check_server(const bl_filter *filter, bool mariadb, uint32_t version,
                                 bl_error *err)
{
    if (filter->flavor == (mariadb ? BL_GTID_MYSQL : BL_GTID_MARIADB))
        return bl_fail(err, BL_USAGE,
                       "gtid: the log is from %s, but the GTIDs are in the other server's format",
                       mariadb ? "MariaDB" : "MySQL");
    if (filter->context->config->thread_id != 0 && mariadb && version < MARIADB_LOGGING_THREADS)
        return bl_fail(err, BL_USAGE,
                       "thread: MariaDB logs the thread of a row change only from 11.5 on. Choose "
                       "with --gtid, which `binlane stats` shows");
    return BL_OK;
}

static bool has_gtid(const bl_filter *filter, const bl_gtid *gtid)
{
    if (gtid->kind != filter->flavor)
        return false;
    bl_gtid ranged = as_mysql_gtid(*gtid);
    return bl_gtid_set_should_skip(&filter->gtids, &ranged);
}

bool bl_filter_takes_transaction(const bl_filter *filter, const bl_gtid *gtid, uint32_t thread_id)
{
    uint64_t wanted_thread = filter->context->config->thread_id;
    return (wanted_thread == 0 || wanted_thread == thread_id) &&
           (filter->flavor == BL_GTID_NONE || has_gtid(filter, gtid));
}

bl_status bl_filter_takes_row(bl_filter *filter, const bl_change *change, bool *takes,
                              bl_error *err)
{
    *takes = bl_filter_takes_op(filter, change->op);
    return *takes && filter->where ? bl_where_test(filter->where, change, takes, err) : BL_OK;
}

/* A server numbers the transactions of an origin or domain upwards, so the first one decides. */
static bool has_begun(const bl_filter *filter, const bl_gtid_ranges *chosen,
                      const bl_gtid_set *executed)
{
    uint64_t first = chosen->ranges[0].first;
    if (filter->flavor == BL_GTID_MARIADB) {
        uint32_t domain = 0;
        memcpy(&domain, chosen->origin.uuid, sizeof domain);
        const bl_gtid *last = bl_gtid_set_domain(executed, domain);
        return last && last->number >= first;
    }
    for (size_t i = 0; i < executed->origin_count; i++) {
        const bl_gtid_ranges *known = &executed->origins[i];
        if (memcmp(&known->origin, &chosen->origin, sizeof known->origin) == 0)
            return known->count > 0 && known->ranges[known->count - 1].last >= first;
    }
    return false;
}

bool bl_filter_has_gtid_among(const bl_filter *filter, const bl_gtid_set *executed)
{
    for (size_t i = 0; i < filter->gtids.origin_count; i++) {
        if (has_begun(filter, &filter->gtids.origins[i], executed))
            return true;
    }
    return false;
}

void bl_filter_note_transaction(bl_filter *filter, const bl_gtid *gtid)
{
    if (filter->unseen > 0 && has_gtid(filter, gtid))
        filter->unseen--;
}

bl_status bl_filter_finish(const bl_filter *filter, bl_error *err)
{
    if (filter->unseen > 0)
        bl_log(filter->context, BL_LOG_WARNING,
               "the part of the log that was read lacks %" PRIu64 " of the %" PRIu64
               " transactions that --gtid names",
               filter->unseen, count_gtids(&filter->gtids));
    return filter->where ? bl_where_check_used(filter->where, err) : BL_OK;
}
