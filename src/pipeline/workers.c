#include "pipeline/workers.h"

#include <stdlib.h>

#include "os/threads.h"

/* A job is long enough to make its hand-over cheap, and short enough to stay in the CPU cache. */
enum {
    USUAL_RECORDS_SIZE = 256 << 10,
    MOST_RECORDS_SIZE = 2 * USUAL_RECORDS_SIZE,
    LEAST_EVENTS_SIZE = 2 << 10,
    FIRST_EVENTS_SIZE = 32 << 10,
    MOST_EVENTS_SIZE = 256 << 10,
    JOBS_PER_THREAD = 2,
    SPARE_JOBS = 3
};

typedef struct worker {
    bl_workers *pool;
    pthread_t thread;
    bl_config config; /* the run's, with another log function */
    bl_context context;
    bl_encoder encoder;
} worker;

/* Jobs are counted from the start. In the ring they are done or running, then queued, then open. */
struct bl_workers {
    const bl_context *context;
    bl_encoder *own;
    worker *workers;
    unsigned wanted;
    unsigned started;
    bl_job *jobs;
    size_t job_count;
    uint64_t released;
    size_t events_size; /* at which a job is full */

    pthread_mutex_t lock; /* guards the rest, and `is_done` */
    pthread_cond_t has_work;
    pthread_cond_t has_result;
    uint64_t claimed;
    uint64_t queued;
    bool is_ending;
};

static bl_job *job_at(const bl_workers *pool, uint64_t number)
{
    return &pool->jobs[number % pool->job_count];
}

static void encode(bl_encoder *encoder, bl_job *job)
{
    bl_error ignored;
    bl_status status = BL_OK;
    for (bl_deferred *event = job->first; event && status == BL_OK; event = event->next)
        status = bl_encoder_write(encoder, event, job->now_ns, MOST_RECORDS_SIZE, &job->records,
                                  &ignored);
}

/* Called with the lock held; releases it meanwhile. */
static void run_next_job(bl_workers *pool, bl_encoder *encoder)
{
    bl_job *job = job_at(pool, pool->claimed++);
    pthread_mutex_unlock(&pool->lock);
    encode(encoder, job);
    pthread_mutex_lock(&pool->lock);
    job->is_done = true;
}

static void *worker_main(void *user)
{
    worker *self = user;
    bl_workers *pool = self->pool;
    pthread_mutex_lock(&pool->lock);
    while (!pool->is_ending) {
        if (pool->claimed == pool->queued) {
            pthread_cond_wait(&pool->has_work, &pool->lock);
            continue;
        }
        run_next_job(pool, &self->encoder);
        pthread_cond_signal(&pool->has_result);
    }
    pthread_mutex_unlock(&pool->lock);
    return NULL;
}

static void give_up_row(void *encoder, bl_log_level level, const char *message)
{
    (void)level;
    (void)message;
    ((bl_encoder *)encoder)->gives_up = true;
}

static void clear_worker(worker *self)
{
    bl_formatter_free(self->encoder.formatter);
    bl_encoder_clear(&self->encoder);
}

static bl_status start_worker(bl_workers *pool, worker *self, bl_error *err)
{
    bl_formatter *formatter = NULL;
    self->pool = pool;
    self->config = *pool->context->config;
    self->config.log = give_up_row;
    self->config.log_user = &self->encoder;
    self->context.config = &self->config;
    bl_status status = bl_formatter_new_twin(pool->own->formatter, &self->context, &formatter, err);
    if (status == BL_OK)
        status = bl_encoder_init(&self->encoder, formatter, pool->own->json_style, err);
    if (status == BL_OK)
        status = bl_thread_start(&self->thread, worker_main, self, err);
    if (status != BL_OK)
        clear_worker(self);
    return status;
}

static void add_worker(bl_workers *pool)
{
    bl_error err;
    if (start_worker(pool, &pool->workers[pool->started], &err) == BL_OK) {
        pool->started++;
        return;
    }
    pool->wanted = pool->started;
    bl_log(pool->context, BL_LOG_INFO, "%s; going on with %u thread%s to decode and encode",
           err.message, pool->started + 1, bl_plural(pool->started + 1));
}

bl_status bl_workers_new(const bl_context *context, bl_encoder *own, unsigned count,
                         bl_workers **out, bl_error *err)
{
    bl_workers *pool = calloc(1, sizeof *pool);
    if (!pool)
        return bl_fail_memory(err);
    *pool = (bl_workers){.context = context,
                         .own = own,
                         .wanted = count - 1,
                         .job_count = SPARE_JOBS + JOBS_PER_THREAD * (size_t)count,
                         .events_size = FIRST_EVENTS_SIZE};
    pthread_mutex_init(&pool->lock, NULL);
    pthread_cond_init(&pool->has_work, NULL);
    pthread_cond_init(&pool->has_result, NULL);
    pool->workers = calloc(pool->wanted, sizeof *pool->workers);
    pool->jobs = calloc(pool->job_count, sizeof *pool->jobs);
    if (!pool->workers || !pool->jobs) {
        bl_workers_free(pool);
        return bl_fail_memory(err);
    }
    *out = pool;
    return BL_OK;
}

static void empty_job(bl_job *job)
{
    for (const bl_deferred *event = job->first; event; event = event->next)
        bl_table_release(event->rows.change.table);
    job->first = job->last = NULL;
    job->is_done = false;
    bl_arena_reset(&job->memory);
    bl_buffer_reset(&job->records.bytes);
}

static void end_threads(bl_workers *pool)
{
    pthread_mutex_lock(&pool->lock);
    pool->is_ending = true;
    pthread_cond_broadcast(&pool->has_work);
    pthread_mutex_unlock(&pool->lock);
    for (unsigned i = 0; i < pool->started; i++) {
        pthread_join(pool->workers[i].thread, NULL);
        clear_worker(&pool->workers[i]);
    }
}

void bl_workers_free(bl_workers *workers)
{
    if (!workers)
        return;
    end_threads(workers);
    for (size_t i = 0; workers->jobs && i < workers->job_count; i++) {
        empty_job(&workers->jobs[i]);
        bl_arena_clear(&workers->jobs[i].memory);
        bl_buffer_clear(&workers->jobs[i].records.bytes);
    }
    pthread_cond_destroy(&workers->has_result);
    pthread_cond_destroy(&workers->has_work);
    pthread_mutex_destroy(&workers->lock);
    free(workers->jobs);
    free(workers->workers);
    free(workers);
}

/* Another thread starts only if those that run leave a job waiting. */
static void queue_open_job(bl_workers *pool)
{
    pthread_mutex_lock(&pool->lock);
    bool is_behind = pool->claimed < pool->queued++;
    pthread_mutex_unlock(&pool->lock);
    pthread_cond_signal(&pool->has_work);
    if (is_behind && pool->started < pool->wanted)
        add_worker(pool);
}

bl_status bl_workers_add(bl_workers *workers, const bl_deferred *event, uint64_t now_ns,
                         bl_error *err)
{
    bl_job *job = job_at(workers, workers->queued);
    bl_deferred *copy = bl_deferred_copy(event, &job->memory);
    if (!copy)
        return bl_fail_memory(err);
    bl_table_retain(copy->rows.change.table);
    copy->next = NULL;
    *(job->last ? &job->last->next : &job->first) = copy;
    job->last = copy;
    job->now_ns = now_ns;
    if (job->memory.size < workers->events_size)
        return BL_OK;
    queue_open_job(workers);
    return BL_AGAIN;
}

/* Called with the lock held. False if the oldest job is not done and need not be. */
static bool await_oldest(bl_workers *pool, bool wants_all)
{
    const bl_job *oldest = job_at(pool, pool->released);
    while (!oldest->is_done) {
        if (!wants_all && pool->queued - pool->released < pool->job_count)
            return false;
        if (pool->claimed < pool->queued)
            run_next_job(pool, pool->own);
        else
            pthread_cond_wait(&pool->has_result, &pool->lock);
    }
    return true;
}

bl_job *bl_workers_take_back(bl_workers *workers, bool wants_all)
{
    bl_job *oldest = job_at(workers, workers->released);
    /* The open job wakes no thread, so a quiet stream's rows are written at once. */
    if (workers->released == workers->queued)
        return wants_all && oldest->first ? oldest : NULL;
    pthread_mutex_lock(&workers->lock);
    bool is_done = await_oldest(workers, wants_all);
    pthread_mutex_unlock(&workers->lock);
    return is_done ? oldest : NULL;
}

/* Records may be a hundred times as large as their rows, so the last job sizes the next. */
static size_t next_events_size(size_t events_size, size_t records_size)
{
    uint64_t size = (uint64_t)events_size * USUAL_RECORDS_SIZE / (records_size + 1);
    if (size > MOST_EVENTS_SIZE)
        return MOST_EVENTS_SIZE;
    return size < LEAST_EVENTS_SIZE ? LEAST_EVENTS_SIZE : (size_t)size;
}

void bl_workers_release(bl_workers *workers, bl_job *job, size_t records_size)
{
    if (workers->released < workers->queued) {
        workers->released++;
        workers->events_size = next_events_size(job->memory.size, records_size);
    }
    empty_job(job);
}
