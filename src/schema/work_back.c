#include "schema/work_back.h"

#include <stdlib.h>

#include "schema/edit.h"
#include "schema/names.h"

/* A column, followed back in time. */
typedef struct trace {
    const char *name;     /* at the time reached; NULL if it was not added yet */
    const char *previous; /* before the statement being undone */
    bool is_lost;         /* its definition at that time is not known */
} trace;

typedef struct traces {
    trace *items; /* the columns of the later definition, and then those that were dropped */
    size_t count;
} traces;

static trace *find_trace(const traces *columns, const char *name)
{
    for (size_t i = 0; i < columns->count; i++) {
        if (columns->items[i].name && bl_name_equal(columns->items[i].name, name))
            return &columns->items[i];
    }
    return NULL;
}

static bool undo_effect(traces *columns, const bl_effect *effect)
{
    for (size_t i = 0; i < columns->count; i++)
        columns->items[i].previous = columns->items[i].name;
    for (size_t i = 0; i < effect->column_change_count; i++) {
        const bl_column_change *change = &effect->column_changes[i];
        trace *column =
            change->to ? find_trace(columns, change->to) : &columns->items[columns->count++];
        if (!column)
            return false;
        column->previous = change->from;
        column->is_lost |= change->redefined || !change->to;
    }
    for (size_t i = 0; i < columns->count; i++)
        columns->items[i].name = columns->items[i].previous;
    return true;
}

static bool undo_effects(traces *columns, const bl_table_def *def, const bl_effect *const *effects,
                         size_t count)
{
    for (size_t i = count; i-- > 0;) {
        /* Without a primary key, a unique key decides what identifies a row. */
        bool may_change_key = effects[i]->adds_unique_key && !bl_table_def_primary_key(def);
        if (effects[i]->opaque || may_change_key || !undo_effect(columns, effects[i]))
            return false;
    }
    for (size_t i = 0; i < columns->count; i++) {
        if (columns->items[i].name && columns->items[i].is_lost)
            return false;
    }
    return true;
}

static void add_clause(bl_parser *parser, bl_edit *edit, const char *name, const char *earlier)
{
    bl_column_clause *clause =
        bl_edit_add_column(parser, edit, earlier ? BL_COLUMN_RENAME : BL_COLUMN_DROP);
    if (!clause)
        return;
    clause->target = bl_parser_copy(parser, name);
    clause->column.name = bl_parser_copy(parser, earlier);
}

static bl_status build(const bl_table_def *def, const traces *columns, bl_table_def **out,
                       bl_error *err)
{
    const bl_statement no_statement = {0};
    bl_parser parser = {.statement = &no_statement};
    bl_edit edit = {0};
    for (size_t i = 0; i < def->column_count; i++) {
        if (columns->items[i].name != def->columns[i].name)
            add_clause(&parser, &edit, def->columns[i].name, columns->items[i].name);
    }
    *out = bl_edit_apply(&parser, &edit, def);
    bl_edit_clear(&edit);
    return parser.out_of_memory ? bl_fail_memory(err) : BL_OK;
}

bl_status bl_def_work_back(const bl_table_def *def, const bl_effect *const *effects, size_t count,
                           bl_table_def **out, bl_error *err)
{
    size_t room = def->column_count;
    for (size_t i = 0; i < count; i++)
        room += effects[i]->column_change_count;
    traces columns = {calloc(room, sizeof(trace)), def->column_count};
    if (!columns.items)
        return bl_fail_memory(err);
    for (size_t i = 0; i < def->column_count; i++)
        columns.items[i].name = def->columns[i].name;
    bl_status status = BL_OK;
    *out = NULL;
    if (!def->partial && undo_effects(&columns, def, effects, count))
        status = build(def, &columns, out, err);
    free(columns.items);
    return status;
}
