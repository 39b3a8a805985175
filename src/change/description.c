#include "change/description.h"

#include <stdlib.h>

#include "schema/column_type.h"
#include "schema/column_value.h"
#include "value/text.h"

static void write_type(const bl_column_def *def, bl_buffer *out)
{
    bl_error ignored;
    size_t start = out->size;
    bl_column_write_type(def, out);
    out->failed |= bl_utf8_repair(out, start, &ignored) != BL_OK; /* labels may be binary */
}

/* Made on first use, since most runs never ask. */
const char *bl_table_column_type(const bl_table *table, size_t column)
{
    char **types =
        table->types ? table->types : (char **)calloc(table->column_count, sizeof *types);
    ((bl_table *)table)->types = types;
    if (types && !types[column]) {
        bl_buffer text = {0};
        write_type(table->columns[column].def, &text);
        types[column] = text.failed ? NULL : bl_span_dup(bl_buffer_view(&text));
        bl_buffer_clear(&text);
    }
    return types ? types[column] : NULL;
}

bool bl_table_column_default(const bl_table_column *column, bl_buffer *own, bl_value *value)
{
    own->size = 0;
    if (!bl_column_parse_default(column->def, own, value))
        return false;
    bl_column_rule_apply_globs(&column->rule, value);
    bl_column_rule_apply_to_default(&column->rule, value, own);
    return !own->failed;
}

uint64_t bl_table_description_hash(const bl_table *table)
{
    bl_buffer text = {0};
    bl_buffer own = {0};
    for (size_t i = 0; i < table->column_count; i++) {
        const bl_table_column *column = &table->columns[i];
        bl_value value;
        if (!bl_table_column_is_shown(column))
            continue;
        bl_buffer_printf(&text, "\n%s\n%d%d", column->def->name, column->def->nullable,
                         bl_table_column_is_masked(column));
        write_type(column->def, &text);
        if (bl_table_column_default(column, &own, &value)) {
            bl_buffer_byte(&text, '=');
            bl_value_write_text(&value, &text);
        }
    }
    for (size_t part = 0; part < table->key_count; part++)
        bl_buffer_printf(&text, "\n%s", table->columns[table->key[part]].def->name);
    uint64_t hash = text.failed || own.failed ? 0 : bl_hash(bl_buffer_view(&text)) | 1;
    bl_buffer_clear(&text);
    bl_buffer_clear(&own);
    return hash;
}
