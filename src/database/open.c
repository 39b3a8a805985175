/* Chooses the dialect by the URL, and connects. */
#include <stdlib.h>

#include "client/url.h"
#include "database/target.h"
#include "os/clock.h"

enum {
    BATCH_SIZE = 256 << 10,
    STOP_GRACE_MS = 3000 /* after a stop is requested, for the last commit */
};

static const struct {
    const char *scheme;
    const bl_dialect *dialect;
} schemes[] = {
    {"postgres", &bl_postgres_dialect}, {"postgresql", &bl_postgres_dialect},
    {"mysql", &bl_mysql_dialect},       {"mariadb", &bl_mysql_dialect},
    {"sqlite", &bl_sqlite_dialect},
};

static const bl_dialect *find_dialect(const char *url, const char **address)
{
    for (size_t i = 0; url && i < BL_COUNT(schemes); i++) {
        if ((*address = bl_url_after_scheme(url, schemes[i].scheme)))
            return schemes[i].dialect;
    }
    return NULL;
}

const bl_dialect *bl_dialect_of(const char *url)
{
    const char *address = NULL;
    return find_dialect(url, &address);
}

static bool before_wait(void *user)
{
    bl_target *target = user;
    uint64_t now = bl_clock_ms();
    bl_before_wait(target->context);
    if (target->on_wait && now > target->wait_seen_ms)
        target->on_wait(target->user, now - target->wait_seen_ms, now - target->wait_start_ms);
    target->wait_seen_ms = now;
    if (target->stop_seen_ms == 0 && bl_stop_requested(target->context))
        target->stop_seen_ms = now;
    return target->stop_seen_ms == 0 || now - target->stop_seen_ms < STOP_GRACE_MS;
}

static void init_link(bl_target *target, const bl_config *config)
{
    target->link.config = &target->link_config;
    target->link_config = (bl_config){
        .log = config->log,
        .log_user = config->log_user,
        .wait = before_wait,
        .wait_user = target,
        .url = config->to,
        .password_file = config->to_password_file,
        .is_of_target = true,
        .connect_timeout = config->connect_timeout,
        .read_timeout = config->read_timeout,
    };
}

bl_status bl_target_open(const bl_context *context, bl_store_access access, bl_target **out,
                         bl_error *err)
{
    const char *address = NULL;
    const bl_dialect *dialect = find_dialect(context->config->to, &address);
    if (!dialect)
        return bl_fail(err, BL_USAGE,
                       "--to must name a database, as postgres://…, mysql://… or sqlite://…");
    bl_target *target = calloc(1, sizeof *target);
    if (!target)
        return bl_fail_memory(err);
    target->dialect = dialect;
    target->context = context;
    init_link(target, context->config);
    bl_status status = dialect->driver->connect(target, address, access, err);
    if (status != BL_OK) {
        bl_target_free(target);
        return bl_is_error(status) ? bl_error_wrap(err, "the target") : status;
    }
    /*
     * A script can hold a batch of statements, and then one of a batch of rows and a further row.
     */
    size_t quarter = target->max_script_size / 4;
    target->batch_size = quarter < BATCH_SIZE ? quarter : BATCH_SIZE;
    *out = target;
    return BL_OK;
}

static void clear_script(bl_script *script)
{
    bl_buffer_clear(&script->sql);
    bl_buffer_clear(&script->expectations);
}

void bl_target_free(bl_target *target)
{
    if (!target)
        return;
    target->on_wait = NULL;
    if (target->connection)
        target->dialect->driver->close(target->connection);
    clear_script(&target->filling);
    clear_script(&target->running);
    bl_buffer_clear(&target->query);
    bl_map_clear(&target->collations, NULL);
    free(target);
}
