#include "tools/stats.h"

#include <stdlib.h>

#include "base/position.h"
#include "capture/observer.h"
#include "schema/history.h"

enum {
    MINUTE_MS = 60000
};

typedef struct counter {
    bl_context context;
    bl_tallies tallies;
    bl_buffer key;
    bl_table_tally *latest_table;
    bool warned_of_statements;

    /* The current transaction. It counts only once it commits. */
    bl_table_tally *pending;
    uint64_t start;
    uint32_t timestamp;
    uint32_t earliest; /* of its events' timestamps */
    char sql[BL_STATS_TEXT_SIZE];
} counter;

static bl_table_tally *find_table(counter *self, const char *db, const char *name)
{
    bl_table_tally *latest = self->latest_table;
    if (latest && strcmp(latest->name, name) == 0 && strcmp(latest->db, db) == 0)
        return latest;
    void **slot = bl_map_slot(&self->tallies.tables, bl_name_key(&self->key, db, name));
    if (!slot || self->key.failed)
        return NULL;
    if (!*slot) {
        size_t db_size = strlen(db) + 1;
        size_t name_size = strlen(name) + 1;
        bl_table_tally *table = *slot = calloc(1, sizeof *table + db_size + name_size);
        if (!table)
            return NULL;
        memcpy(table->db, db, db_size);
        table->name = memcpy(table->db + db_size, name, name_size);
    }
    return self->latest_table = *slot;
}

/* Cuts between two UTF-8 characters. */
static void copy_start(bl_span text, char out[BL_STATS_TEXT_SIZE])
{
    size_t size = text.size < BL_STATS_TEXT_SIZE ? text.size : BL_STATS_TEXT_SIZE - 1;
    while (size > 0 && size < text.size && (text.data[size] & 0xc0) == 0x80)
        size--;
    bl_span_copy(bl_span_of(text.data, size), out, BL_STATS_TEXT_SIZE);
}

static void drop_pending(counter *self)
{
    for (; self->pending; self->pending = self->pending->next_pending) {
        self->pending->pending = (bl_tally){0};
        self->pending->is_pending = false;
    }
}

static bool is_pending(const counter *self, const bl_transaction *transaction)
{
    return self->pending && self->start == transaction->start &&
           self->timestamp == transaction->timestamp;
}

static bl_status on_rows(void *user, const bl_change *change, uint64_t count, uint64_t bytes,
                         bl_error *err)
{
    counter *self = user;
    if (!is_pending(self, change->transaction)) {
        drop_pending(self);
        self->start = change->transaction->start;
        self->timestamp = self->earliest = change->transaction->timestamp;
        copy_start(change->query, self->sql);
    }
    bl_table_tally *table = find_table(self, change->db, change->table_name);
    if (!table)
        return bl_fail_memory(err);
    if (!table->is_pending) {
        table->is_pending = true;
        table->next_pending = self->pending;
        self->pending = table;
    }
    table->pending.changes[change->op] += count;
    table->pending.bytes[change->op] += bytes;
    self->earliest = change->timestamp < self->earliest ? change->timestamp : self->earliest;
    return BL_OK;
}

static bl_status on_decoded_row(void *user, const bl_change *change, bl_error *err)
{
    return on_rows(user, change, 1, bl_rows_last_size(change->rows), err);
}

/* Times can go back, so the minute is not always the last. */
static void add_to_minute(bl_buffer *minutes, uint64_t minute, const bl_tally *tally)
{
    size_t count = minutes->size / sizeof(bl_minute_tally);
    if (!bl_buffer_reserve(minutes, sizeof(bl_minute_tally)))
        return;
    bl_minute_tally *items = (void *)minutes->data;
    size_t place = count;
    while (place > 0 && items[place - 1].minute >= minute)
        place--;
    if (place == count || items[place].minute != minute) {
        memmove(&items[place + 1], &items[place], (count - place) * sizeof *items);
        items[place] = (bl_minute_tally){.minute = minute};
        minutes->size += sizeof *items;
    }
    items[place].changes += bl_tally_sum(tally->changes);
    items[place].bytes += bl_tally_sum(tally->bytes);
}

static void describe(bl_transaction_tally *item, const bl_change *last, bl_span sql)
{
    *item = (bl_transaction_tally){
        .time_ms = last->time_ms, .end = last->end, .thread_id = last->thread_id};
    bl_position_set(&item->start, last->cursor_file, last->transaction->start);
    memcpy(item->gtid, last->transaction->gtid, sizeof item->gtid);
    copy_start(sql, item->sql);
}

/* What a transaction is ranked by. */
typedef struct measures {
    bl_tally tally;
    uint64_t seconds;
    uint64_t table_count;
    const bl_table_tally *main_table;
} measures;

static bool ranks_before(const measures *found, const bl_transaction_tally *item, bool by_time)
{
    if (by_time && found->seconds != item->seconds)
        return found->seconds > item->seconds;
    return bl_tally_sum(found->tally.bytes) > bl_tally_sum(item->tally.bytes);
}

static inline void rank(counter *self, const measures *found, const bl_change *commit, bool by_time)
{
    bl_ranking *ranking = by_time ? &self->tallies.longest : &self->tallies.largest;
    size_t place = ranking->count;
    while (place > 0 && ranks_before(found, &ranking->items[place - 1], by_time))
        place--;
    if (place == BL_STATS_LISTED)
        return;
    ranking->count += ranking->count < BL_STATS_LISTED;
    bl_transaction_tally *item = &ranking->items[place];
    memmove(item + 1, item, (ranking->count - 1 - place) * sizeof *item);
    describe(item, commit, bl_span_text(self->sql));
    item->tally = found->tally;
    item->seconds = found->seconds;
    item->table_count = found->table_count;
    item->main_table = found->main_table;
}

static void on_commit(void *user, const bl_change *commit)
{
    counter *self = user;
    if (!is_pending(self, commit->transaction))
        return;
    uint64_t committed = commit->time_ms / 1000;
    measures found = {.seconds = committed > self->earliest ? committed - self->earliest : 0,
                      .main_table = self->pending};
    for (bl_table_tally *table = self->pending; table; table = table->next_pending) {
        bl_tally_add(&table->committed, &table->pending);
        bl_tally_add(&found.tally, &table->pending);
        found.table_count++;
        if (bl_tally_sum(table->pending.changes) >= bl_tally_sum(found.main_table->pending.changes))
            found.main_table = table;
    }
    drop_pending(self);
    self->tallies.transactions++;
    add_to_minute(&self->tallies.minutes, commit->time_ms / MINUTE_MS, &found.tally);
    rank(self, &found, commit, false);
    rank(self, &found, commit, true);
}

static bl_status on_statement(void *user, const bl_change *change, const bl_outcome *outcome,
                              bool is_chosen, bl_error *err)
{
    counter *self = user;
    bl_tallies *tallies = &self->tallies;
    (void)err;
    if (is_chosen && outcome->kind == BL_STATEMENT_DML && !self->warned_of_statements) {
        self->warned_of_statements = true;
        bl_log(
            &self->context, BL_LOG_WARNING,
            "changes that were logged as statements are not counted, first at " BL_POSITION_FORMAT
            ". Set binlog_format=ROW, for the server and for every session",
            change->file, change->offset);
    }
    if (is_chosen && outcome->kind != BL_STATEMENT_DML && bl_outcome_removes_rows(outcome))
        describe(&tallies->removals[tallies->removal_count++ % BL_STATS_LISTED], change,
                 bl_span_text(outcome->sql));
    return BL_OK;
}

static bl_status count_and_describe(counter *self, char **json, bl_error *err)
{
    bl_observer observer = {
        .user = self, .statement = on_statement, .rows = on_rows, .commit = on_commit};
    bl_capture *capture = NULL;
    bl_status status =
        bl_capture_open(&self->context, (bl_needs){.observer = &observer}, NULL, &capture, err);
    if (status == BL_OK)
        status = bl_capture_observe(capture, on_decoded_row, err);
    bl_capture_free(capture);
    if (status != BL_OK || bl_buffer_check(&self->tallies.minutes, err) != BL_OK)
        return bl_failure(err);
    json_t *result = bl_tallies_to_json(&self->tallies, self->context.config->origin);
    *json = result ? json_dumps(result, JSON_COMPACT) : NULL;
    json_decref(result);
    return *json ? BL_OK : bl_fail_memory(err);
}

bl_status bl_stats_collect(bl_config *config, char **json, bl_error *err)
{
    if (bl_observer_settle_options(config, err) != BL_OK)
        return bl_failure(err);
    counter *self = calloc(1, sizeof *self);
    if (!self)
        return bl_fail_memory(err);
    self->context.config = config;
    bl_status status = count_and_describe(self, json, err);
    bl_map_clear(&self->tallies.tables, free);
    bl_buffer_clear(&self->tallies.minutes);
    bl_buffer_clear(&self->key);
    free(self);
    return status;
}
