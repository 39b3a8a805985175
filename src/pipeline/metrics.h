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
    const char *db; /* both point into its key in `tables` */
    const char *name;
    atomic_uint_fast64_t by_op[BL_OP_TRUNCATE + 1];
} bl_table_counts;

typedef struct bl_outage {
    uint64_t since_ms; /* 0 if there is none */
    char reason[BL_ERROR_SIZE];
} bl_outage;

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
    uint64_t current_at; /* when the stream last had all of the binlog, in seconds since 1970 */
    uint64_t silence_limit_ms;
    bl_outage outages[BL_PEER_SINK + 1];

    pthread_mutex_t watch_lock; /* separate, since it is held during server queries */
    bl_log_watch watch;
    const bl_config *config;
} bl_metrics;

/* For a zeroed struct. */
void bl_metrics_init(bl_metrics *metrics);
void bl_metrics_clear(bl_metrics *metrics);

/* The config must stay valid until the next call. */
void bl_metrics_set_config(bl_metrics *metrics, const bl_config *config);

/* A bl_outage_fn. */
void bl_metrics_note_outage(void *user, bl_peer peer, const char *reason);

/* Adds the changes of all tables to `counts`, by operation. For the pipeline's thread. */
void bl_metrics_sum_changes(const bl_metrics *metrics, uint64_t counts[BL_OP_TRUNCATE + 1]);

/* Call it before a new capture, which numbers its tables and changes anew. */
void bl_metrics_forget_tables(bl_metrics *metrics);

/* The slow path of bl_metrics_add. */
void bl_metrics_find_table(bl_metrics *metrics, const bl_change *change);

/* Counts changes like this one, but with the operation `op`. */
static inline void bl_metrics_add(bl_metrics *metrics, const bl_change *change, bl_op op,
                                  uint64_t more)
{
    if (change->serial != metrics->last_serial)
        bl_metrics_find_table(metrics, change);
    if (!metrics->last)
        return;
    /* With one writer, this needs no locked instruction. */
    atomic_uint_fast64_t *count = &metrics->last->by_op[op];
    atomic_store_explicit(count, atomic_load_explicit(count, memory_order_relaxed) + more,
                          memory_order_relaxed);
}

static inline void bl_metrics_count(bl_metrics *metrics, const bl_change *change)
{
    if (change->op <= BL_OP_TRUNCATE)
        bl_metrics_add(metrics, change, change->op, 1);
}

/* An empty `committed` keeps the last one. */
void bl_metrics_publish(bl_metrics *metrics, const bl_capture *capture,
                        const bl_position *committed);

/* For how long the sink has been working on one write, in seconds. */
uint64_t bl_metrics_sink_wait(bl_metrics *metrics);

/* health.c. None of these asks the server. */

enum {
    BL_STALLED_AFTER_S = 5
};

/* BL_FAILED, with the reason, while something is wrong. */
BL_MUST_USE bl_status bl_metrics_health(bl_metrics *metrics, bl_error *err);

/* For how many seconds of the binlog the changes may not have been read. */
uint64_t bl_metrics_lag(bl_metrics *metrics);

/* The answer of /health. Returns whether it is healthy. */
bool bl_metrics_write_health(bl_metrics *metrics, bl_buffer *out);

/* Prometheus's text format. */
void bl_metrics_write(bl_metrics *metrics, bl_buffer *out);

#endif
