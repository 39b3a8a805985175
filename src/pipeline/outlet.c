#include "pipeline/outlet.h"

#include <pthread.h>
#include <signal.h>
#include <stdlib.h>

#include "client/clock.h"

enum {
    PARCELS = 16,
    KEPT_CAPACITY = 1 << 20,
    /* A slow reader must take the backlog before a stop, so it is kept short. */
    READER_BACKLOG = 768 << 10,
    /* This outlasts a time slice, so the reading thread need not wait when cores are few. */
    FILE_BACKLOG = 6 << 20
};

struct bl_outlet {
    bl_sink *sink;
    atomic_uint_fast64_t *busy_since_ms;
    pthread_t thread;
    bl_parcel open; /* the reading thread's */
    bl_parcel parcels[PARCELS];

    pthread_mutex_t lock; /* guards the rest */
    pthread_cond_t changed;
    uint64_t sent;
    uint64_t written;
    size_t backlog;            /* bytes sent and not yet written */
    bl_buffer spares[PARCELS]; /* the latest is used first, so that few are touched */
    size_t spare_count;
    bool finishing;
    bl_outlet_report report;
    bl_status status;
    bl_error failure;
};

static bl_status deliver(bl_sink *sink, bl_parcel *parcel, bl_error *err)
{
    bl_status status = bl_buffer_check(&parcel->batch.bytes, err);
    if (status == BL_OK && parcel->batch.bytes.size > 0)
        status = sink->write(sink, &parcel->batch, err);
    if (status == BL_OK && parcel->commits)
        status = sink->commit(sink, &parcel->journal, err);
    bl_journal_clear(&parcel->journal);
    return status;
}

/* A giant record gives its memory back, but not while others like it follow. */
static void take_back(bl_outlet *outlet, bl_parcel *parcel)
{
    bl_buffer *bytes = &parcel->batch.bytes;
    outlet->backlog -= bytes->size;
    if (bytes->capacity > KEPT_CAPACITY && bytes->size < bytes->capacity / 4)
        bl_buffer_clear(bytes);
    bl_buffer_reset(bytes);
    outlet->spares[outlet->spare_count++] = *bytes;
    *bytes = (bl_buffer){0};
    outlet->written++;
}

static void wait_a_while(bl_outlet *outlet)
{
    struct timespec until;
    clock_gettime(CLOCK_MONOTONIC, &until);
    long nanoseconds = until.tv_nsec + BL_STOP_CHECK_MS * 1000000L;
    until.tv_sec += nanoseconds / 1000000000;
    until.tv_nsec = nanoseconds % 1000000000;
    pthread_cond_timedwait(&outlet->changed, &outlet->lock, &until);
}

/* Called with the lock held, which it gives up while it works. */
static void take_turn(bl_outlet *outlet, bl_error *err)
{
    bl_sink *sink = outlet->sink;
    bl_parcel *parcel =
        outlet->written < outlet->sent ? &outlet->parcels[outlet->written % PARCELS] : NULL;
    pthread_mutex_unlock(&outlet->lock);
    atomic_store(outlet->busy_since_ms, bl_clock_ms());
    bl_status status = parcel ? deliver(sink, parcel, err) : sink->check(sink, err);
    atomic_store(outlet->busy_since_ms, 0);
    pthread_mutex_lock(&outlet->lock);

    outlet->status = status;
    outlet->report.wants_commit = sink->wants_commit;
    if (bl_is_error(status))
        outlet->failure = *err;
    if (parcel && status == BL_OK && parcel->commits && sink->store)
        outlet->report.committed = parcel->position;
    if (parcel)
        take_back(outlet, parcel);
    pthread_cond_signal(&outlet->changed);
}

static void *work(void *user)
{
    bl_outlet *outlet = user;
    bl_error err = {0};
    pthread_mutex_lock(&outlet->lock);
    while (outlet->status == BL_OK) {
        if (outlet->written == outlet->sent && !outlet->finishing)
            wait_a_while(outlet);
        if (outlet->written == outlet->sent && outlet->finishing)
            break;
        take_turn(outlet, &err);
    }
    pthread_mutex_unlock(&outlet->lock);
    return NULL;
}

static void clear_parcel(bl_parcel *parcel)
{
    bl_buffer_clear(&parcel->batch.bytes);
    bl_journal_clear(&parcel->journal);
}

static void free_outlet(bl_outlet *outlet)
{
    clear_parcel(&outlet->open);
    for (size_t i = 0; i < PARCELS; i++)
        clear_parcel(&outlet->parcels[i]);
    for (size_t i = 0; i < outlet->spare_count; i++)
        bl_buffer_clear(&outlet->spares[i]);
    pthread_cond_destroy(&outlet->changed);
    pthread_mutex_destroy(&outlet->lock);
    free(outlet);
}

/* The caller's signals stay with the caller's threads. */
static int start_thread(bl_outlet *outlet)
{
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &before);
    int result = pthread_create(&outlet->thread, NULL, work, outlet);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return result;
}

bl_status bl_outlet_start(bl_sink *sink, atomic_uint_fast64_t *busy_since_ms, bl_outlet **out,
                          bl_error *err)
{
    bl_outlet *outlet = calloc(1, sizeof *outlet);
    if (!outlet)
        return bl_fail_memory(err);
    outlet->sink = sink;
    outlet->busy_since_ms = busy_since_ms;
    pthread_condattr_t monotonic;
    pthread_condattr_init(&monotonic);
    pthread_condattr_setclock(&monotonic, CLOCK_MONOTONIC);
    pthread_cond_init(&outlet->changed, &monotonic);
    pthread_condattr_destroy(&monotonic);
    pthread_mutex_init(&outlet->lock, NULL);
    int result = start_thread(outlet);
    if (result != 0) {
        free_outlet(outlet);
        return bl_fail_errno(err, BL_FAILED, result, "cannot start a thread");
    }
    *out = outlet;
    return BL_OK;
}

static bl_status outcome(const bl_outlet *outlet, bl_error *err)
{
    if (bl_is_error(outlet->status))
        *err = outlet->failure;
    return outlet->status;
}

bl_status bl_outlet_finish(bl_outlet *outlet, bl_error *err)
{
    pthread_mutex_lock(&outlet->lock);
    outlet->finishing = true;
    pthread_cond_signal(&outlet->changed);
    pthread_mutex_unlock(&outlet->lock);
    pthread_join(outlet->thread, NULL);
    bl_status status = outcome(outlet, err);
    free_outlet(outlet);
    return status;
}

bl_parcel *bl_outlet_parcel(bl_outlet *outlet)
{
    return &outlet->open;
}

/* A giant record fills the backlog alone, so that there is never more than one in memory. */
static bool is_full(const bl_outlet *outlet)
{
    return outlet->sent - outlet->written >= PARCELS ||
           outlet->backlog >= (outlet->sink->is_file ? FILE_BACKLOG : READER_BACKLOG);
}

bl_status bl_outlet_send(bl_outlet *outlet, bl_error *err)
{
    pthread_mutex_lock(&outlet->lock);
    if (outlet->status == BL_OK) {
        outlet->backlog += outlet->open.batch.bytes.size;
        outlet->parcels[outlet->sent++ % PARCELS] = outlet->open;
        outlet->open.batch.bytes = (bl_buffer){0};
        outlet->open.journal = (bl_journal){0};
        outlet->open.commits = false;
    }
    pthread_cond_signal(&outlet->changed);
    while (outlet->status == BL_OK && is_full(outlet))
        pthread_cond_wait(&outlet->changed, &outlet->lock);
    bl_status status = outcome(outlet, err);
    if (status == BL_OK && outlet->spare_count > 0)
        outlet->open.batch.bytes = outlet->spares[--outlet->spare_count];
    pthread_mutex_unlock(&outlet->lock);
    return status;
}

bl_status bl_outlet_describe(bl_outlet *outlet, bl_outlet_report *report, bl_error *err)
{
    pthread_mutex_lock(&outlet->lock);
    *report = outlet->report;
    report->idle = outlet->written == outlet->sent;
    bl_status status = outcome(outlet, err);
    pthread_mutex_unlock(&outlet->lock);
    return status;
}
