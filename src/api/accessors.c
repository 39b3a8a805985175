/* The public view of events, changes and values. */
#include <string.h>

#include "binlane/changes.h"
#include "binlane/events.h"
#include "change/change.h"
#include "change/description.h"
#include "value/number.h"

const char *bl_event_file(const bl_event *event)
{
    return event->file;
}

uint64_t bl_event_start(const bl_event *event)
{
    return event->start;
}

uint64_t bl_event_end(const bl_event *event)
{
    return event->end;
}

unsigned bl_event_type(const bl_event *event)
{
    return event->type;
}

const char *bl_event_type_name(const bl_event *event)
{
    return bl_event_name(event->type);
}

uint32_t bl_event_server_id(const bl_event *event)
{
    return event->server_id;
}

uint32_t bl_event_timestamp(const bl_event *event)
{
    return event->timestamp;
}

const uint8_t *bl_event_bytes(const bl_event *event)
{
    return event->bytes.data;
}

bl_op bl_change_op(const bl_change *change)
{
    return change->op;
}

const char *bl_change_db(const bl_change *change)
{
    return change->db;
}

const char *bl_change_table(const bl_change *change)
{
    return change->table_name;
}

const char *bl_change_sql(const bl_change *change)
{
    return change->outcome ? change->outcome->sql : NULL;
}

const char *bl_change_file(const bl_change *change)
{
    return change->file;
}

uint64_t bl_change_pos(const bl_change *change)
{
    return change->offset;
}

uint64_t bl_change_row(const bl_change *change)
{
    return change->row;
}

const char *bl_change_gtid(const bl_change *change)
{
    return change->transaction->gtid[0] != '\0' ? change->transaction->gtid : NULL;
}

uint32_t bl_change_server_id(const bl_change *change)
{
    return change->server_id;
}

uint64_t bl_change_time_ms(const bl_change *change)
{
    return change->time_ms;
}

uint32_t bl_change_thread(const bl_change *change)
{
    return change->thread_id;
}

const uint8_t *bl_change_query(const bl_change *change, size_t *size)
{
    *size = bl_op_is_row(change->op) ? change->query.size : 0;
    return *size > 0 ? change->query.data : NULL;
}

/* Bindings get the cursor of every change, and snprintf would take 5% of their time. */
static char *put_part(char *out, uint64_t number)
{
    *out++ = ':';
    return (char *)bl_put_u64((uint8_t *)out, number);
}

const char *bl_change_cursor(const bl_change *change, char out[BL_CURSOR_SIZE])
{
    char *end = stpcpy(out, change->cursor_file);
    *put_part(put_part(end, change->cursor_offset), change->cursor_index) = '\0';
    return out;
}

size_t bl_change_column_count(const bl_change *change)
{
    bool has_columns = change->before || change->after || change->op == BL_OP_SCHEMA;
    return has_columns ? change->table->column_count : 0;
}

const char *bl_change_column_name(const bl_change *change, size_t column)
{
    return column < bl_change_column_count(change) ? change->table->columns[column].def->name
                                                   : NULL;
}

bool bl_change_column_is_key(const bl_change *change, size_t column)
{
    for (size_t i = 0; column < bl_change_column_count(change) && i < change->table->key_count;
         i++) {
        if (change->table->key[i] == column)
            return true;
    }
    return false;
}

const char *bl_change_column_type(const bl_change *change, size_t column)
{
    bool is_shown = column < bl_change_column_count(change) &&
                    bl_table_column_is_shown(&change->table->columns[column]);
    return is_shown ? bl_table_column_type(change->table, column) : NULL;
}

bool bl_change_column_is_nullable(const bl_change *change, size_t column)
{
    return column < bl_change_column_count(change) && change->table->columns[column].def->nullable;
}

const char *bl_change_column_old_name(const bl_change *change, size_t column)
{
    return column < bl_change_column_count(change) ? bl_change_old_name(change, column) : NULL;
}

size_t bl_change_key_count(const bl_change *change)
{
    return bl_change_column_count(change) > 0 ? change->table->key_count : 0;
}

size_t bl_change_key_column(const bl_change *change, size_t part)
{
    return part < bl_change_key_count(change) ? change->table->key[part] : SIZE_MAX;
}

uint64_t bl_change_seq(const bl_change *change)
{
    return change->seq;
}

const char *bl_change_tx(const bl_change *change, char room[BL_CURSOR_SIZE])
{
    _Static_assert(BL_CURSOR_SIZE >= BL_TRANSACTION_ID_SIZE, "an id fits where a cursor does");
    return bl_change_transaction_id(change, room);
}

static const bl_value *value_in(const bl_change *change, const bl_value *image, size_t column)
{
    if (!image || column >= change->table->column_count)
        return NULL;
    return &image[change->table->columns[column].slot];
}

const bl_value *bl_change_before(const bl_change *change, size_t column)
{
    return value_in(change, change->before, column);
}

const bl_value *bl_change_after(const bl_change *change, size_t column)
{
    return value_in(change, change->after, column);
}

bl_value_type bl_value_type_of(const bl_value *value)
{
    return value->type;
}

int64_t bl_value_int(const bl_value *value)
{
    return value->type == BL_VALUE_INT ? value->integer : 0;
}

uint64_t bl_value_uint(const bl_value *value)
{
    return value->type == BL_VALUE_UINT ? value->natural : 0;
}

double bl_value_double(const bl_value *value)
{
    if (value->type == BL_VALUE_FLOAT)
        return value->single;
    return value->type == BL_VALUE_DOUBLE ? value->real : 0;
}

const bl_time *bl_value_time(const bl_value *value)
{
    return value->type >= BL_VALUE_DATE && value->type <= BL_VALUE_TIMESTAMP ? &value->time : NULL;
}

const uint8_t *bl_value_bytes(const bl_value *value, size_t *size)
{
    bool has_bytes = bl_value_has_bytes(value);
    *size = has_bytes ? value->bytes.size : 0;
    if (!has_bytes)
        return NULL;
    return value->bytes.data ? value->bytes.data : (const uint8_t *)"";
}
