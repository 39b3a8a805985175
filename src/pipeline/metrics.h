/* A running pipeline's metrics, for other threads to read. */
#ifndef BL_PIPELINE_METRICS_H
#define BL_PIPELINE_METRICS_H

#include <pthread.h>

#include "base/map.h"
#include "capture/capture.h"
#include "change/table_cache.h"
#include "copy/copy.h"
#include "pipeline/log_watch.h"

typedef struct bl_table_counts {
    char *db;
    char *name;
    atomic_uint_fast64_t by_op[BL_OP_TRUNCATE + 1];
} bl_table_counts;

typedef struct bl_metrics {
    /* Only the pipeline's thread uses these. */
    uint64_t last_serial;
    bl_table_counts *last;
    bl_table_cache by_table; /* faster than a lookup by name */
    bl_buffer key;

    atomic_uint_fast64_t sink_busy_since_ms; /* 0 while the sink is idle */

    /* For a database as the sink. */
    bl_copy_history copy;
    atomic_uint_fast64_t target_commits;
    atomic_uint_fast64_t target_retries;
    atomic_uint_fast64_t uncommitted_since_ms; /* the source's time of the oldest such change */
    atomic_bool target_is_lost;

    pthread_mutex_t lock;
    bl_map tables; /* only the pipeline's thread adds to it, so that thread reads it unlocked */
    bl_capture_report report;
    bl_position committed;

    pthread_mutex_t watch_lock; /* separate, since it is held during server queries */
    bl_log_watch watch;
} bl_metrics;

/* For a zeroed struct. */
void bl_metrics_init(bl_metrics *metrics);
void bl_metrics_clear(bl_metrics *metrics);

/* Call it before a new capture, which numbers its tables and changes anew. */
void bl_metrics_forget_tables(bl_metrics *metrics);

/* The slow path of bl_metrics_count. */
void bl_metrics_find_table(bl_metrics *metrics, const bl_change *change);

static inline void bl_metrics_count(bl_metrics *metrics, const bl_change *change)
{
    if (change->op > BL_OP_TRUNCATE)
        return;
    if (change->serial != metrics->last_serial)
        bl_metrics_find_table(metrics, change);
    if (!metrics->last)
        return;
    /* With one writer, this needs no locked instruction. */
    atomic_uint_fast64_t *count = &metrics->last->by_op[change->op];
    atomic_store_explicit(count, atomic_load_explicit(count, memory_order_relaxed) + 1,
                          memory_order_relaxed);
}

void bl_metrics_publish(bl_metrics *metrics, const bl_capture *capture,
                        const bl_position *committed);

/* For how long the sink has been working on one write, in seconds. */
uint64_t bl_metrics_sink_wait(bl_metrics *metrics);

BL_MUST_USE bl_status bl_metrics_health(bl_metrics *metrics, bl_error *err);

/* Prometheus's text format. */
void bl_metrics_write(bl_metrics *metrics, const bl_config *config, bl_buffer *out);

#endif
