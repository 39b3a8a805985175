#include "pipeline/metrics.h"

#include <stdlib.h>

#include "os/clock.h"
#include "schema/history.h"

enum {
    MISSED_HEARTBEATS = 3,
    HEARTBEAT_GRACE_MS = 2000,
    MAX_TABLES = 20000 /* later ones are counted together, under empty names */
};

void bl_metrics_init(bl_metrics *metrics)
{
    pthread_mutex_init(&metrics->lock, NULL);
    pthread_mutex_init(&metrics->watch_lock, NULL);
}

void bl_metrics_clear(bl_metrics *metrics)
{
    bl_log_watch_clear(&metrics->watch);
    bl_map_clear(&metrics->tables, free);
    bl_table_cache_clear(&metrics->by_table);
    bl_buffer_clear(&metrics->key);
    bl_unfit_tally_clear(&metrics->copy.tally);
    pthread_mutex_destroy(&metrics->lock);
    pthread_mutex_destroy(&metrics->watch_lock);
}

void bl_metrics_set_config(bl_metrics *metrics, const bl_config *config)
{
    pthread_mutex_lock(&metrics->watch_lock);
    bl_log_watch_clear(&metrics->watch);
    metrics->config = config;
    pthread_mutex_unlock(&metrics->watch_lock);
    pthread_mutex_lock(&metrics->lock);
    metrics->silence_limit_ms = MISSED_HEARTBEATS * config->heartbeat + HEARTBEAT_GRACE_MS;
    pthread_mutex_unlock(&metrics->lock);
}

void bl_metrics_note_outage(void *user, bl_peer peer, const char *reason)
{
    bl_metrics *metrics = user;
    bl_outage *outage = &metrics->outages[peer];
    pthread_mutex_lock(&metrics->lock);
    if (!reason || outage->since_ms == 0)
        outage->since_ms = reason ? bl_clock_ms() : 0;
    bl_span_copy(bl_span_text(reason ? reason : ""), outage->reason, sizeof outage->reason);
    pthread_mutex_unlock(&metrics->lock);
}

void bl_metrics_sum_changes(const bl_metrics *metrics, uint64_t counts[BL_OP_TRUNCATE + 1])
{
    for (const bl_map_entry *entry = NULL; (entry = bl_map_next(&metrics->tables, entry));) {
        const bl_table_counts *table = entry->value;
        for (size_t op = 0; op < BL_COUNT(table->by_op); op++)
            counts[op] += atomic_load(&table->by_op[op]);
    }
}

void bl_metrics_forget_tables(bl_metrics *metrics)
{
    bl_table_cache_clear(&metrics->by_table);
    metrics->last_serial = 0;
}

/* Adds the table that `key` names. NULL if out of memory, which should not stop the stream. */
static bl_table_counts *add_table(bl_metrics *metrics)
{
    bl_table_counts *counts = calloc(1, sizeof *counts);
    if (!counts)
        return NULL;
    pthread_mutex_lock(&metrics->lock);
    bl_map_entry *entry = bl_map_add(&metrics->tables, bl_buffer_view(&metrics->key));
    if (entry) {
        counts->db = entry->key;
        counts->name = bl_name_key_table(entry->key);
        entry->value = counts;
    }
    pthread_mutex_unlock(&metrics->lock);
    if (entry)
        return counts;
    free(counts);
    return NULL;
}

static bl_table_counts *find_by_name(bl_metrics *metrics, const char *db, const char *name)
{
    bl_table_counts *counts = bl_map_get(&metrics->tables, bl_name_key(&metrics->key, db, name));
    if (!counts && metrics->tables.count >= MAX_TABLES) {
        db = name = "";
        counts = bl_map_get(&metrics->tables, bl_name_key(&metrics->key, db, name));
    }
    return counts || metrics->key.failed ? counts : add_table(metrics);
}

void bl_metrics_find_table(bl_metrics *metrics, const bl_change *change)
{
    const bl_table *table = change->op <= BL_OP_READ ? change->table : NULL;
    metrics->last_serial = change->serial;
    metrics->last = table ? bl_table_cache_get(&metrics->by_table, table) : NULL;
    if (metrics->last)
        return;
    metrics->last = find_by_name(metrics, change->db, change->table_name);
    if (table)
        bl_table_cache_put(&metrics->by_table, table, metrics->last);
}

void bl_metrics_publish(bl_metrics *metrics, const bl_capture *capture,
                        const bl_position *committed)
{
    pthread_mutex_lock(&metrics->lock);
    bl_capture_describe(capture, &metrics->report);
    if (metrics->report.connected)
        metrics->outages[BL_PEER_SERVER].since_ms = 0;
    if (metrics->report.is_current)
        metrics->current_at = (bl_wall_clock_ns() / 1000000 - metrics->report.silent_ms) / 1000;
    if (committed->file[0] != '\0')
        metrics->committed = *committed;
    pthread_mutex_unlock(&metrics->lock);
}

uint64_t bl_metrics_sink_wait(bl_metrics *metrics)
{
    uint64_t since = atomic_load(&metrics->sink_busy_since_ms);
    return since == 0 ? 0 : (bl_clock_ms() - since) / 1000;
}
