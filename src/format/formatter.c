#include "format/formatter.h"

#include <stdlib.h>

#include "format/format.h"

struct bl_formatter {
    const bl_format *format;
    void *state;
};

static const bl_format *const formats[] = {
    [BL_FORMAT_JSON] = &bl_json_format,
    [BL_FORMAT_DEBEZIUM] = &bl_debezium_format,
    [BL_FORMAT_ESTUARY] = &bl_estuary_format,
};

static bl_status check_options(const bl_config *config, bl_error *err)
{
    if (config->format == BL_FORMAT_JSON && config->with_keys)
        return bl_fail(err, BL_USAGE, "--with-keys is for the debezium and estuary formats");
    for (size_t i = 0; config->format != BL_FORMAT_DEBEZIUM && i < config->debezium_options.count;
         i++) {
        bl_span setting = bl_span_text(config->debezium_options.items[i]);
        bl_span name = bl_span_split(&setting, '=');
        if (bl_span_starts_with(name, "column."))
            return bl_fail(err, BL_USAGE,
                           "%.*s hides values only in the debezium format. Use --exclude-column or "
                           "--mask-column in its place",
                           BL_SPAN_ARGS(name));
    }
    return BL_OK;
}

bl_status bl_formatter_new(const bl_context *context, bool messages, bl_formatter **out,
                           bl_error *err)
{
    if (check_options(context->config, err) != BL_OK)
        return bl_failure(err);
    bl_formatter *formatter = calloc(1, sizeof *formatter);
    if (!formatter)
        return bl_fail_memory(err);
    formatter->format = formats[context->config->format];
    bl_status status = formatter->format->open(context, messages, &formatter->state, err);
    if (status == BL_OK)
        *out = formatter;
    else
        free(formatter);
    return status;
}

void bl_formatter_free(bl_formatter *formatter)
{
    if (formatter)
        formatter->format->close(formatter->state);
    free(formatter);
}

/* Keeps all that was appended, or none of it. */
static bl_status settle(bl_batch *batch, bl_status status, bl_error *err)
{
    if (status == BL_OK)
        status = bl_buffer_check(&batch->bytes, err);
    if (status != BL_OK) {
        batch->bytes.size = batch->settled;
        batch->bytes.failed = false;
    }
    return status;
}

bl_status bl_formatter_write(bl_formatter *formatter, const bl_change *change, uint64_t now_ns,
                             bl_batch *batch, bl_error *err)
{
    batch->settled = batch->bytes.size;
    bl_status status = formatter->format->write(formatter->state, change, now_ns, batch, err);
    return settle(batch, status, err);
}

bl_status bl_formatter_tick(bl_formatter *formatter, uint64_t now_ns, bl_batch *batch,
                            bl_error *err)
{
    batch->settled = batch->bytes.size;
    if (!formatter->format->tick)
        return BL_OK;
    return settle(batch, formatter->format->tick(formatter->state, now_ns, batch, err), err);
}

void bl_formatter_save(bl_formatter *formatter, bl_journal *journal)
{
    if (formatter->format->save)
        formatter->format->save(formatter->state, journal);
}

bl_status bl_formatter_restore(bl_formatter *formatter, bl_span saved, bl_error *err)
{
    if (!formatter->format->restore)
        return BL_OK;
    return formatter->format->restore(formatter->state, saved, err);
}
