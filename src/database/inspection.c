#include "database/inspection.h"

#include <stdlib.h>

#include "schema/names.h"

static bool keep_cell(char **field, bl_span cell)
{
    free(*field);
    *field = bl_span_dup(cell);
    return *field != NULL;
}

static bool add_cell(bl_text_list *list, bl_span cell)
{
    char *text = bl_span_dup(cell);
    bool ok = text && bl_text_list_add(list, text);
    free(text);
    return ok;
}

static bool read_row(const bl_span *cells, bl_inspection *found)
{
    found->has_schema |= bl_span_is(cells[0], "schema");
    found->exists |= bl_span_is(cells[0], "table");
    found->has_references |= bl_span_is(cells[0], "reference");
    if (bl_span_is(cells[0], "table") && cells[1].size > 0)
        return keep_cell(&found->problem, cells[1]);
    if (bl_span_is(cells[0], "column"))
        return add_cell(&found->columns, cells[1]) && add_cell(&found->types, cells[2]);
    if (bl_span_is(cells[0], "key"))
        return add_cell(&found->key, cells[1]) && keep_cell(&found->key_name, cells[2]);
    return !bl_span_is(cells[0], "trigger") || keep_cell(&found->trigger, cells[1]);
}

bl_status bl_target_inspect(bl_target *target, const bl_table_name *name, bl_inspection *found,
                            bl_error *err)
{
    const bl_span *cells = NULL;
    bl_buffer_reset(&target->query);
    target->dialect->write_inspection(target, name, &target->query);
    bl_status status = bl_target_query_text(target, &target->query, err);
    while (status == BL_OK && (status = bl_target_next_row(target, 3, &cells, err)) == BL_OK) {
        if (!read_row(cells, found))
            return bl_fail_memory(err);
    }
    return status == BL_END ? BL_OK : status;
}

void bl_inspection_clear(bl_inspection *found)
{
    free(found->problem);
    free(found->key_name);
    free(found->trigger);
    bl_text_list_clear(&found->columns);
    bl_text_list_clear(&found->types);
    bl_text_list_clear(&found->key);
    *found = (bl_inspection){0};
}

size_t bl_find_name(const bl_text_list *names, const char *name)
{
    size_t index = 0;
    while (index < names->count && !bl_name_equal(names->items[index], name))
        index++;
    return index;
}

bl_status bl_target_has_rows(bl_target *target, const bl_table_name *name, uint64_t count,
                             bool *has_more, bl_error *err)
{
    uint64_t found = 0;
    bl_status status =
        bl_target_query(target, err, "SELECT 1 FROM %T LIMIT 1 OFFSET %U", name, count);
    if (status == BL_OK)
        status = bl_target_read_number(target, &found, err);
    *has_more = found > 0;
    return status;
}
