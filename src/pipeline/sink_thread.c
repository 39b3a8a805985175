#include "pipeline/sink_thread.h"

#include <stdlib.h>

#include "os/clock.h"
#include "os/threads.h"
#include "snapshot/snapshot.h"

enum {
    MAX_JOBS = 16,
    KEPT_CAPACITY = 1 << 20,
    REQUEST_POLL_MS = 500
};

struct bl_sink_thread {
    bl_sink *sink;
    atomic_uint_fast64_t *busy_since_ms;
    pthread_t thread;
    uint64_t polled_ms;
    bl_sink_job filling; /* being filled by the reading thread */
    bool is_behind;      /* used only by the reading thread */
    bl_sink_job jobs[MAX_JOBS];

    pthread_mutex_t lock; /* guards the rest */
    pthread_cond_t changed;
    uint64_t sent;
    uint64_t written;
    size_t backlog;             /* bytes sent and not yet written */
    bl_buffer spares[MAX_JOBS]; /* a stack, so that few buffers are ever touched */
    size_t spare_count;
    bool finishing;
    bl_sink_thread_report report;
    bl_status status;
    bl_error failure;
};

static bl_status deliver(bl_sink *sink, bl_sink_job *job, bl_error *err)
{
    bl_status status = bl_buffer_check(&job->batch.bytes, err);
    if (status == BL_OK && job->batch.bytes.size > 0)
        status = sink->write(sink, &job->batch, err);
    if (status == BL_OK && job->commits)
        status = sink->commit(sink, &job->journal, err);
    bl_journal_clear(&job->journal);
    return status;
}

/* Frees an oversized buffer, unless it is still being filled with large records. */
static void recycle_buffer(bl_sink_thread *self, bl_sink_job *job)
{
    bl_buffer *bytes = &job->batch.bytes;
    self->backlog -= bytes->size;
    if (bytes->capacity > KEPT_CAPACITY && bytes->size < bytes->capacity / 4)
        bl_buffer_clear(bytes);
    bl_buffer_reset(bytes);
    self->spares[self->spare_count++] = *bytes;
    *bytes = (bl_buffer){0};
    self->written++;
}

static void wait_for_change(bl_sink_thread *self)
{
    bl_condition_wait_ms(&self->changed, &self->lock, BL_STOP_CHECK_MS);
}

static bool finds_request(bl_sink_thread *self)
{
    uint64_t now = bl_clock_ms();
    if (!self->sink->store || now - self->polled_ms < REQUEST_POLL_MS)
        return false;
    self->polled_ms = now;
    return bl_snapshot_is_requested(self->sink->store);
}

/* Runs the next job, or checks an idle sink. Called with the lock held; releases it meanwhile. */
static void run_next_job(bl_sink_thread *self, bl_error *err)
{
    bl_sink *sink = self->sink;
    bl_sink_job *job = self->written < self->sent ? &self->jobs[self->written % MAX_JOBS] : NULL;
    pthread_mutex_unlock(&self->lock);
    atomic_store(self->busy_since_ms, bl_clock_ms());
    bl_status status = job ? deliver(sink, job, err) : sink->check(sink, err);
    atomic_store(self->busy_since_ms, 0);
    bool has_request = status == BL_OK && finds_request(self);
    pthread_mutex_lock(&self->lock);

    self->status = status;
    self->report.has_request |= has_request;
    self->report.wants_commit = sink->wants_commit;
    if (bl_is_error(status))
        self->failure = *err;
    if (job && status == BL_OK && job->commits && sink->store)
        self->report.committed = job->position;
    if (job)
        recycle_buffer(self, job);
    pthread_cond_signal(&self->changed);
}

static void *thread_main(void *user)
{
    bl_sink_thread *self = user;
    bl_error err = {0};
    pthread_mutex_lock(&self->lock);
    while (self->status == BL_OK) {
        if (self->written == self->sent && !self->finishing)
            wait_for_change(self);
        if (self->written == self->sent && self->finishing)
            break;
        run_next_job(self, &err);
    }
    pthread_mutex_unlock(&self->lock);
    /* The other thread now waits for this one to end, and reads nothing before. */
    if (self->status == BL_OK && self->sink->finish)
        self->status = self->sink->finish(self->sink, &self->failure);
    return NULL;
}

static void clear_job(bl_sink_job *job)
{
    bl_buffer_clear(&job->batch.bytes);
    bl_journal_clear(&job->journal);
}

static void free_thread(bl_sink_thread *self)
{
    clear_job(&self->filling);
    for (size_t i = 0; i < MAX_JOBS; i++)
        clear_job(&self->jobs[i]);
    for (size_t i = 0; i < self->spare_count; i++)
        bl_buffer_clear(&self->spares[i]);
    pthread_cond_destroy(&self->changed);
    pthread_mutex_destroy(&self->lock);
    free(self);
}

bl_status bl_sink_thread_start(bl_sink *sink, atomic_uint_fast64_t *busy_since_ms,
                               bl_sink_thread **out, bl_error *err)
{
    bl_sink_thread *self = calloc(1, sizeof *self);
    if (!self)
        return bl_fail_memory(err);
    self->sink = sink;
    self->busy_since_ms = busy_since_ms;
    self->polled_ms = bl_clock_ms();
    bl_condition_init(&self->changed);
    pthread_mutex_init(&self->lock, NULL);
    if (bl_thread_start(&self->thread, thread_main, self, err) != BL_OK) {
        free_thread(self);
        return bl_failure(err);
    }
    *out = self;
    return BL_OK;
}

static bl_status outcome(const bl_sink_thread *self, bl_error *err)
{
    if (bl_is_error(self->status))
        *err = self->failure;
    return self->status;
}

bl_status bl_sink_thread_finish(bl_sink_thread *self, bl_error *err)
{
    pthread_mutex_lock(&self->lock);
    self->finishing = true;
    pthread_cond_signal(&self->changed);
    pthread_mutex_unlock(&self->lock);
    pthread_join(self->thread, NULL);
    bl_status status = outcome(self, err);
    free_thread(self);
    return status;
}

bl_sink_job *bl_sink_thread_job(bl_sink_thread *self)
{
    return &self->filling;
}

/* One giant record fills the backlog, so at most one is in memory. */
static bool is_full(const bl_sink_thread *self)
{
    return self->sent - self->written >= MAX_JOBS || self->backlog >= self->sink->tuning.backlog;
}

static bool has_jobs(const bl_sink_thread *self)
{
    return self->written < self->sent;
}

/* Called with the lock held; releases it meanwhile. */
static void wait_while(bl_sink_thread *self, bool (*holds)(const bl_sink_thread *),
                       bl_stall_fn *on_stall, void *user)
{
    uint64_t start = bl_clock_ms();
    while (self->status == BL_OK && holds(self)) {
        uint64_t before = bl_clock_ms();
        wait_for_change(self);
        pthread_mutex_unlock(&self->lock);
        uint64_t now = bl_clock_ms();
        on_stall(user, now - before, now - start);
        pthread_mutex_lock(&self->lock);
    }
}

/* A new buffer starts as large as the last one, so that it is not copied as it grows. */
static void take_buffer(bl_sink_thread *self, size_t last_capacity)
{
    bl_buffer *bytes = &self->filling.batch.bytes;
    if (self->spare_count > 0)
        *bytes = self->spares[--self->spare_count];
    else if (last_capacity > 0 && last_capacity <= KEPT_CAPACITY)
        (void)bl_buffer_reserve(bytes, last_capacity);
}

bl_status bl_sink_thread_send(bl_sink_thread *self, bl_stall_fn *on_stall, void *user,
                              bl_error *err)
{
    size_t capacity = self->filling.batch.bytes.capacity;
    pthread_mutex_lock(&self->lock);
    if (self->status == BL_OK) {
        self->backlog += self->filling.batch.bytes.size;
        self->jobs[self->sent++ % MAX_JOBS] = self->filling;
        self->filling.batch.bytes = (bl_buffer){0};
        self->filling.journal = (bl_journal){0};
        self->filling.commits = false;
    }
    /* Woken under the lock, the thread would only go back to sleep on it. */
    pthread_mutex_unlock(&self->lock);
    pthread_cond_signal(&self->changed);
    pthread_mutex_lock(&self->lock);
    self->is_behind = self->backlog > self->sink->tuning.backlog / 2;
    wait_while(self, is_full, on_stall, user);
    bl_status status = outcome(self, err);
    if (status == BL_OK)
        take_buffer(self, capacity);
    pthread_mutex_unlock(&self->lock);
    return status;
}

bool bl_sink_thread_is_behind(const bl_sink_thread *self)
{
    return self->is_behind;
}

bl_status bl_sink_thread_drain(bl_sink_thread *self, bl_stall_fn *on_stall, void *user,
                               bl_error *err)
{
    pthread_mutex_lock(&self->lock);
    wait_while(self, has_jobs, on_stall, user);
    bl_status status = outcome(self, err);
    pthread_mutex_unlock(&self->lock);
    return status;
}

bl_status bl_sink_thread_describe(bl_sink_thread *self, bl_sink_thread_report *report,
                                  bl_error *err)
{
    pthread_mutex_lock(&self->lock);
    *report = self->report;
    report->idle = self->written == self->sent;
    bl_status status = outcome(self, err);
    pthread_mutex_unlock(&self->lock);
    return status;
}
