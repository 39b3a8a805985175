#include "binlog/gtid_set.h"

#include <stdlib.h>

void bl_gtid_set_clear(bl_gtid_set *set)
{
    for (size_t i = 0; i < set->origin_count; i++)
        free(set->origins[i].ranges);
    free(set->origins);
    free(set->domains);
    *set = (bl_gtid_set){0};
}

/* Inserts a zeroed item at `place` and returns the array. NULL, with no change, on failure. */
static void *insert_item(void *items, size_t *count, size_t place, size_t size, bl_error *err)
{
    if (*count >= BL_GTID_SET_LIMIT) {
        bl_error_set(err, BL_BLOCKED, "a GTID set has more than %d parts", BL_GTID_SET_LIMIT);
        return NULL;
    }
    char *grown = realloc(items, (*count + 1) * size);
    if (!grown) {
        (void)bl_fail_memory(err);
        return NULL;
    }
    memmove(grown + (place + 1) * size, grown + place * size, (*count - place) * size);
    memset(grown + place * size, 0, size);
    ++*count;
    return grown;
}

/* The origin's ranges, or NULL; `place` is where they are or belong. */
static bl_gtid_ranges *find_origin(const bl_gtid_set *set, const bl_gtid_origin *origin,
                                   size_t *place)
{
    size_t high = set->origin_count;
    for (*place = 0; *place < high;) {
        size_t middle = (*place + high) / 2;
        int order = memcmp(&set->origins[middle].origin, origin, sizeof *origin);
        if (order == 0)
            return &set->origins[middle];
        if (order < 0)
            *place = middle + 1;
        else
            high = middle;
    }
    return NULL;
}

/* The first range that ends at or after `number`. */
static size_t find_range(const bl_gtid_ranges *list, uint64_t number)
{
    size_t low = 0;
    size_t high = list->count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (list->ranges[middle].last < number)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static bl_status merge_range(bl_gtid_ranges *list, bl_gtid_range range, bl_error *err)
{
    size_t first = find_range(list, range.first - 1);
    size_t past = first;
    for (; past < list->count && list->ranges[past].first <= range.last + 1; past++) {
        if (list->ranges[past].first < range.first)
            range.first = list->ranges[past].first;
        if (list->ranges[past].last > range.last)
            range.last = list->ranges[past].last;
    }
    if (past == first) {
        bl_gtid_range *grown = insert_item(list->ranges, &list->count, first, sizeof range, err);
        if (!grown)
            return bl_failure(err);
        list->ranges = grown;
    } else if (past > first + 1) {
        memmove(&list->ranges[first + 1], &list->ranges[past], (list->count - past) * sizeof range);
        list->count -= past - first - 1;
    }
    list->ranges[first] = range;
    return BL_OK;
}

bl_status bl_gtid_set_add_range(bl_gtid_set *set, const bl_gtid_origin *origin, bl_gtid_range range,
                                bl_error *err)
{
    size_t place = 0;
    bl_gtid_ranges *list = find_origin(set, origin, &place);
    if (!list) {
        list = insert_item(set->origins, &set->origin_count, place, sizeof *list, err);
        if (!list)
            return bl_failure(err);
        set->origins = list;
        list += place;
        list->origin = *origin;
    }
    return merge_range(list, range, err);
}

static bl_gtid *find_domain(const bl_gtid_set *set, uint32_t domain, size_t *place)
{
    for (*place = 0; *place < set->domain_count; ++*place) {
        if (set->domains[*place].domain >= domain)
            return set->domains[*place].domain == domain ? &set->domains[*place] : NULL;
    }
    return NULL;
}

bl_status bl_gtid_set_add(bl_gtid_set *set, const bl_gtid *gtid, bl_error *err)
{
    if (gtid->kind == BL_GTID_NONE)
        return BL_OK;
    if (gtid->kind == BL_GTID_MYSQL)
        return bl_gtid_set_add_range(set, &gtid->origin,
                                     (bl_gtid_range){gtid->number, gtid->number}, err);
    size_t place = 0;
    if (!find_domain(set, gtid->domain, &place)) {
        bl_gtid *grown = insert_item(set->domains, &set->domain_count, place, sizeof *gtid, err);
        if (!grown)
            return bl_failure(err);
        set->domains = grown;
    }
    set->domains[place] = *gtid;
    return BL_OK;
}

bl_status bl_gtid_set_add_all(bl_gtid_set *set, const bl_gtid_set *more, bl_error *err)
{
    bl_status status = BL_OK;
    for (size_t i = 0; i < more->origin_count; i++) {
        const bl_gtid_ranges *list = &more->origins[i];
        for (size_t range = 0; status == BL_OK && range < list->count; range++)
            status = bl_gtid_set_add_range(set, &list->origin, list->ranges[range], err);
    }
    for (size_t i = 0; status == BL_OK && i < more->domain_count; i++)
        status = bl_gtid_set_add(set, &more->domains[i], err);
    return status;
}

/* The set's first range of that origin that ends at or after `number`, or NULL. */
static const bl_gtid_range *range_from(const bl_gtid_set *set, const bl_gtid_origin *origin,
                                       uint64_t number)
{
    size_t place = 0;
    const bl_gtid_ranges *list = find_origin(set, origin, &place);
    if (!list)
        return NULL;
    place = find_range(list, number);
    return place < list->count ? &list->ranges[place] : NULL;
}

bool bl_gtid_set_covers(const bl_gtid_set *set, const bl_gtid_set *other)
{
    for (size_t i = 0; i < other->origin_count; i++) {
        const bl_gtid_ranges *list = &other->origins[i];
        for (size_t range = 0; range < list->count; range++) {
            bl_gtid_range wanted = list->ranges[range];
            const bl_gtid_range *found = range_from(set, &list->origin, wanted.last);
            if (!found || found->first > wanted.first)
                return false;
        }
    }
    for (size_t i = 0; i < other->domain_count; i++) {
        size_t place = 0;
        const bl_gtid *last = find_domain(set, other->domains[i].domain, &place);
        if (!last || last->number < other->domains[i].number)
            return false;
    }
    return true;
}

static bl_status add_uncovered(bl_gtid_set *out, const bl_gtid_origin *origin, bl_gtid_range range,
                               const bl_gtid_set *other, bl_error *err)
{
    bl_status status = BL_OK;
    while (status == BL_OK && range.first <= range.last) {
        const bl_gtid_range *next = range_from(other, origin, range.first);
        if (!next || next->first > range.last)
            return bl_gtid_set_add_range(out, origin, range, err);
        if (next->first > range.first)
            status = bl_gtid_set_add_range(out, origin,
                                           (bl_gtid_range){range.first, next->first - 1}, err);
        range.first = next->last + 1;
    }
    return status;
}

const bl_gtid *bl_gtid_set_domain(const bl_gtid_set *set, uint32_t domain)
{
    size_t place = 0;
    return find_domain(set, domain, &place);
}

bl_status bl_gtid_set_add_difference(bl_gtid_set *out, const bl_gtid_set *set,
                                     const bl_gtid_set *other, bl_error *err)
{
    bl_status status = BL_OK;
    for (size_t i = 0; i < set->origin_count; i++) {
        const bl_gtid_ranges *list = &set->origins[i];
        for (size_t range = 0; status == BL_OK && range < list->count; range++)
            status = add_uncovered(out, &list->origin, list->ranges[range], other, err);
    }
    for (size_t i = 0; status == BL_OK && i < set->domain_count; i++) {
        const bl_gtid *last = bl_gtid_set_domain(other, set->domains[i].domain);
        if (!last || last->number < set->domains[i].number)
            status = bl_gtid_set_add(out, &set->domains[i], err);
    }
    return status;
}

void bl_gtid_set_remove_origin(bl_gtid_set *set, const bl_gtid *gtid)
{
    size_t place = 0;
    bl_gtid *last = gtid->kind == BL_GTID_MARIADB ? find_domain(set, gtid->domain, &place) : NULL;
    if (last)
        memmove(last, last + 1, (--set->domain_count - place) * sizeof *last);
    bl_gtid_ranges *list =
        gtid->kind == BL_GTID_MYSQL ? find_origin(set, &gtid->origin, &place) : NULL;
    if (!list)
        return;
    free(list->ranges);
    size_t later = --set->origin_count - (size_t)(list - set->origins);
    memmove(list, list + 1, later * sizeof *list);
}

bool bl_gtid_set_should_skip(const bl_gtid_set *set, const bl_gtid *gtid)
{
    if (gtid->kind == BL_GTID_MYSQL) {
        const bl_gtid_range *found = range_from(set, &gtid->origin, gtid->number);
        return found && found->first <= gtid->number;
    }
    size_t place = 0;
    const bl_gtid *last =
        gtid->kind == BL_GTID_MARIADB ? find_domain(set, gtid->domain, &place) : NULL;
    /* Numbers rise only within one server id, so no other server's GTID can end the skipping. */
    return last && (last->server_id != gtid->server_id || gtid->number <= last->number);
}

void bl_gtid_set_note_reached(bl_gtid_set *set, const bl_gtid *gtid)
{
    size_t place = 0;
    bl_gtid *last = gtid->kind == BL_GTID_MARIADB ? find_domain(set, gtid->domain, &place) : NULL;
    if (last && last->server_id == gtid->server_id && gtid->number >= last->number)
        bl_gtid_set_remove_origin(set, gtid);
}
