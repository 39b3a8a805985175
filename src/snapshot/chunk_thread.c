#include "snapshot/chunk_thread.h"

#include <stdlib.h>

#include "os/threads.h"
#include "snapshot/view.h"

typedef enum stage {
    STARTED,
    KNOWS_NEXT,
    ENDED
} stage;

struct bl_chunk_thread {
    const bl_context *owner;
    bl_config config; /* the owner's, without its callbacks */
    bl_context context;
    pthread_t thread;
    bool is_started;

    /* The thread's own, until `reached` passes them on. */
    bl_connection *connection;
    bl_chunk_query query;
    char *condition;
    char *filter;
    char *next_condition;
    bl_chunk chunk;
    bl_error failure;

    pthread_mutex_t lock; /* guards the rest */
    pthread_cond_t changed;
    stage reached;
    bl_status status;
};

static void reach(bl_chunk_thread *self, stage reached, bl_status status)
{
    pthread_mutex_lock(&self->lock);
    self->reached = reached;
    self->status = status;
    pthread_cond_signal(&self->changed);
    pthread_mutex_unlock(&self->lock);
}

/* Both queries use one view, so the next chunk starts just after this one's last row. */
static bl_status read_chunk(bl_chunk_thread *self, bl_error *err)
{
    bl_status status = bl_connection_execute(self->connection, BL_START_VIEW, err);
    if (status == BL_OK)
        status = bl_chunk_find_next(self->connection, self->query, &self->next_condition, err);
    if (status != BL_OK)
        return status;
    reach(self, KNOWS_NEXT, BL_OK);
    status = bl_chunk_start(&self->chunk, self->connection, &self->query, err);
    if (status == BL_OK)
        status = bl_chunk_spool(&self->chunk, &self->context, err);
    return status == BL_OK ? bl_connection_execute(self->connection, "ROLLBACK", err) : status;
}

static void *thread_main(void *user)
{
    bl_chunk_thread *self = user;
    bl_status status = read_chunk(self, &self->failure);
    if (status != BL_OK) {
        bl_connection_free(self->connection); /* this ends its locks at once */
        self->connection = NULL;
    }
    reach(self, ENDED, status);
    return NULL;
}

static bl_status copy_query(bl_chunk_thread *self, const bl_chunk_query *query, bl_error *err)
{
    self->query = *query;
    if (query->condition && !(self->query.condition = self->condition = strdup(query->condition)))
        return bl_fail_memory(err);
    if (query->filter && !(self->query.filter = self->filter = strdup(query->filter)))
        return bl_fail_memory(err);
    return BL_OK;
}

static void take_over(bl_chunk_thread *self, const bl_context *context, bl_connection *connection)
{
    self->owner = context;
    self->config = *context->config;
    self->config.log = NULL;
    self->config.wait = NULL;
    self->context.config = &self->config;
    self->connection = connection;
    bl_connection_set_context(connection, &self->context);
}

bl_status bl_chunk_thread_start(const bl_context *context, bl_connection *connection,
                                const bl_chunk_query *query, bl_chunk_thread **out, bl_error *err)
{
    bl_chunk_thread *self = calloc(1, sizeof *self);
    if (!self) {
        bl_connection_free(connection);
        return bl_fail_memory(err);
    }
    pthread_mutex_init(&self->lock, NULL);
    bl_condition_init(&self->changed);
    take_over(self, context, connection);
    self->is_started = copy_query(self, query, err) == BL_OK &&
                       bl_thread_start(&self->thread, thread_main, self, err) == BL_OK;
    if (!self->is_started) {
        bl_chunk_thread_free(self);
        return bl_failure(err);
    }
    *out = self;
    return BL_OK;
}

void bl_chunk_thread_cancel(bl_chunk_thread *self)
{
    if (self)
        atomic_store(&self->context.stop, true);
}

void bl_chunk_thread_free(bl_chunk_thread *self)
{
    if (!self)
        return;
    bl_chunk_thread_cancel(self);
    if (self->is_started)
        pthread_join(self->thread, NULL);
    bl_chunk_clear(&self->chunk);
    bl_connection_free(self->connection);
    free(self->condition);
    free(self->filter);
    free(self->next_condition);
    pthread_cond_destroy(&self->changed);
    pthread_mutex_destroy(&self->lock);
    free(self);
}

static bl_status await(bl_chunk_thread *self, stage wanted, bl_error *err)
{
    bl_before_wait(self->owner);
    pthread_mutex_lock(&self->lock);
    if (self->reached < wanted)
        bl_condition_wait_ms(&self->changed, &self->lock, BL_STOP_CHECK_MS);
    bl_status status = self->reached < wanted ? BL_AGAIN : self->status;
    pthread_mutex_unlock(&self->lock);
    if (bl_is_error(status))
        *err = self->failure;
    return status == BL_AGAIN && bl_stop_requested(self->owner) ? BL_STOPPED : status;
}

bl_status bl_chunk_thread_await_next(bl_chunk_thread *self, const char **condition, bl_error *err)
{
    bl_status status = await(self, KNOWS_NEXT, err);
    if (status == BL_OK)
        *condition = self->next_condition;
    return status;
}

bl_status bl_chunk_thread_await_rows(bl_chunk_thread *self, bl_error *err)
{
    return await(self, ENDED, err);
}

bl_connection *bl_chunk_thread_take_connection(bl_chunk_thread *self)
{
    pthread_mutex_lock(&self->lock);
    bl_connection *connection = self->reached == ENDED ? self->connection : NULL;
    pthread_mutex_unlock(&self->lock);
    if (connection) {
        self->connection = NULL;
        bl_connection_set_context(connection, self->owner);
    }
    return connection;
}

void bl_chunk_thread_take_rows(bl_chunk_thread *self, bl_chunk *chunk)
{
    bl_chunk_clear(chunk);
    *chunk = self->chunk;
    chunk->query.filter = NULL;
    self->chunk = (bl_chunk){0};
}
