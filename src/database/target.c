#include "database/target.h"

#include "os/clock.h"

enum {
    KEPT_CAPACITY = 4 << 20
};

typedef struct expectation {
    size_t statement;
    bl_missing_row_fn *on_missing;
    void *user;
} expectation;

static void start_wait(bl_target *target)
{
    target->wait_start_ms = target->wait_seen_ms = bl_clock_ms();
    if (target->busy_since_ms)
        atomic_store(target->busy_since_ms, target->wait_start_ms);
}

static bl_status end_wait(bl_target *target, bl_status status)
{
    if (target->busy_since_ms)
        atomic_store(target->busy_since_ms, 0);
    target->has_failed |= bl_is_error(status);
    return status;
}

static void reset_script(bl_script *script)
{
    if (script->sql.capacity > KEPT_CAPACITY)
        bl_buffer_clear(&script->sql);
    bl_buffer_reset(&script->sql);
    bl_buffer_reset(&script->expectations);
    script->count = 0;
}

static bl_status await_script(bl_target *target, bl_error *err)
{
    bl_script *script = &target->running;
    const expectation *expected = (const expectation *)script->expectations.data;
    size_t left = script->expectations.size / sizeof *expected;
    bl_status status = script->count > 0 ? BL_OK : BL_END;
    for (size_t statement = 0; status == BL_OK; statement++) {
        uint64_t count = 0;
        if ((status = target->dialect->driver->next_count(target, &count, err)) != BL_OK)
            break;
        target->last_count = count;
        if (left == 0 || expected->statement != statement)
            continue;
        if (count == 0)
            status = expected->on_missing(expected->user, err);
        expected++;
        left--;
    }
    reset_script(script);
    return status == BL_END ? BL_OK : status;
}

static bl_status check_script(const bl_target *target, const bl_script *script, bl_error *err)
{
    if (script->sql.failed || script->expectations.failed)
        return bl_fail_memory(err);
    if (script->sql.size <= target->max_script_size)
        return BL_OK;
    return bl_fail(err, BL_BLOCKED,
                   "a statement has %zu bytes, and the target takes at most %zu. On MySQL and "
                   "MariaDB, raise max_allowed_packet",
                   script->sql.size, target->max_script_size);
}

static bl_status start_script(bl_target *target, bl_span rows, bl_error *err)
{
    if (target->filling.count == 0)
        return BL_OK;
    start_wait(target);
    bl_status status = await_script(target, err);
    bl_script script = target->filling;
    target->filling = target->running;
    bl_buffer_terminated(&script.sql);
    if (status == BL_OK)
        status = check_script(target, &script, err);
    if (status == BL_OK)
        status = target->dialect->driver->send(target, bl_buffer_view(&script.sql), rows, err);
    if (status != BL_OK)
        reset_script(&script);
    target->running = script;
    return end_wait(target, status);
}

bl_status bl_target_send(bl_target *target, bl_error *err)
{
    return start_script(target, bl_span_of(NULL, 0), err);
}

bl_buffer *bl_target_statement(bl_target *target)
{
    if (target->filling.count++ > 0)
        bl_buffer_text(&target->filling.sql, ";\n");
    return &target->filling.sql;
}

void bl_target_expect_row(bl_target *target, bl_missing_row_fn *on_missing, void *user)
{
    expectation expected = {target->filling.count - 1, on_missing, user};
    bl_buffer_append(&target->filling.expectations, &expected, sizeof expected);
}

bl_status bl_target_end_statement(bl_target *target, bl_error *err)
{
    return target->filling.sql.size < target->batch_size ? BL_OK : bl_target_send(target, err);
}

bl_status bl_target_load(bl_target *target, const bl_table_name *table, const char *columns,
                         bl_span rows, bl_error *err)
{
    bl_status status = bl_target_send(target, err);
    if (status != BL_OK)
        return status;
    bl_target_format(target, bl_target_statement(target), target->dialect->load, table, columns);
    return start_script(target, rows, err);
}

bl_status bl_target_finish(bl_target *target, bl_error *err)
{
    bl_status status = bl_target_send(target, err);
    if (status != BL_OK)
        return status;
    start_wait(target);
    return end_wait(target, await_script(target, err));
}

bl_status bl_target_run(bl_target *target, bl_error *err, const char *pattern, ...)
{
    va_list arguments;
    va_start(arguments, pattern);
    bl_target_vformat(target, bl_target_statement(target), pattern, arguments);
    va_end(arguments);
    return bl_target_finish(target, err);
}

bl_status bl_target_query_text(bl_target *target, bl_buffer *sql, bl_error *err)
{
    bl_buffer_terminated(sql);
    bl_status status = bl_buffer_check(sql, err);
    if (status != BL_OK || (status = bl_target_finish(target, err)) != BL_OK)
        return status;
    start_wait(target);
    return end_wait(target, target->dialect->driver->query(target, bl_buffer_view(sql), err));
}

bl_status bl_target_query(bl_target *target, bl_error *err, const char *pattern, ...)
{
    va_list arguments;
    va_start(arguments, pattern);
    bl_buffer_reset(&target->query);
    bl_target_vformat(target, &target->query, pattern, arguments);
    va_end(arguments);
    return bl_target_query_text(target, &target->query, err);
}

bl_status bl_target_next_row(bl_target *target, size_t least, const bl_span **cells, bl_error *err)
{
    bl_status status = target->dialect->driver->next_row(target, least, cells, err);
    target->has_failed |= bl_is_error(status);
    return status;
}

bl_status bl_target_read_number(bl_target *target, uint64_t *number, bl_error *err)
{
    const bl_span *cells = NULL;
    bl_status status = bl_target_next_row(target, 1, &cells, err);
    if (status != BL_OK || !bl_span_to_u64(cells[0], number))
        *number = 0;
    /* SQLite keeps its read lock until the result has ended. */
    while (status == BL_OK)
        status = bl_target_next_row(target, 1, &cells, err);
    return status == BL_END ? BL_OK : status;
}

void bl_target_begin(bl_target *target)
{
    if (!target->in_transaction)
        bl_buffer_text(bl_target_statement(target), target->dialect->begin);
    target->in_transaction = true;
}

/* COMMIT goes alone, since a statement before it may turn out to have matched no row. */
bl_status bl_target_commit(bl_target *target, bl_error *err)
{
    bl_status status = bl_target_finish(target, err);
    if (status == BL_OK && target->in_transaction)
        status = bl_target_run(target, err, "COMMIT");
    if (status == BL_OK)
        target->in_transaction = target->wants_lenient = false;
    return status;
}

bl_status bl_target_roll_back(bl_target *target, bl_error *err)
{
    bl_error ignored;
    reset_script(&target->filling);
    bl_buffer_reset(&target->running.expectations);
    (void)!await_script(target, &ignored);
    bool was_open = target->in_transaction;
    target->in_transaction = target->wants_lenient = false;
    return was_open ? bl_target_run(target, err, "ROLLBACK") : BL_OK;
}
