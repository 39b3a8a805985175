#include "format/json_members.h"

#include "change/description.h"
#include "format/json_row.h"
#include "format/writer.h"

static void write_effect(bl_buffer *out, const bl_effect *effect)
{
    static const char *const kinds[] = {[BL_EFFECT_CREATE] = "create",
                                        [BL_EFFECT_ALTER] = "alter",
                                        [BL_EFFECT_DROP] = "drop",
                                        [BL_EFFECT_RENAME] = "rename",
                                        [BL_EFFECT_ROWS] = "rows"};
    bl_buffer_byte(out, '{');
    bl_json_write_names(out, effect->db, effect->table);
    bl_buffer_text(out, ",\"kind\":");
    bl_write_name(out, kinds[effect->kind]);
    if (effect->kind == BL_EFFECT_RENAME) {
        bl_buffer_text(out, ",\"old_db\":");
        bl_write_name(out, effect->old_db);
        bl_buffer_text(out, ",\"old_table\":");
        bl_write_name(out, effect->old_table);
    }
    bl_buffer_text(out, effect->unlogged_rows ? ",\"unlogged_rows\":true}" : "}");
}

void bl_json_write_ddl(bl_buffer *out, const bl_outcome *outcome)
{
    bool unlogged_rows = false;
    bl_buffer_text(out, ",\"sql\":");
    bl_write_name(out, outcome->sql);
    bl_buffer_text(out, ",\"tables\":[");
    for (size_t i = 0; i < outcome->effect_count; i++) {
        bl_buffer_text(out, i > 0 ? "," : "");
        write_effect(out, &outcome->effects[i]);
        unlogged_rows |= outcome->effects[i].unlogged_rows;
    }
    bl_buffer_text(out, unlogged_rows ? "],\"unlogged_rows\":true" : "]");
}

static void write_default(bl_buffer *out, const bl_table_column *column, bool nest_json)
{
    bl_buffer own = {0};
    bl_value value;
    if (bl_table_column_default(column, &own, &value)) {
        bl_buffer_text(out, ",\"default\":");
        bl_write_json_value(out, &value, nest_json);
    }
    out->failed |= own.failed;
    bl_buffer_clear(&own);
}

static void write_column(bl_buffer *out, const bl_change *change, size_t index, bool nest_json)
{
    const bl_table_column *column = &change->table->columns[index];
    const char *old_name = bl_change_old_name(change, index);
    const char *type = bl_table_column_type(change->table, index);
    bl_buffer_text(out, "{\"name\":");
    bl_write_name(out, column->def->name);
    if (old_name) {
        bl_buffer_text(out, ",\"old_name\":");
        bl_write_name(out, old_name);
    }
    bl_buffer_text(out, ",\"type\":");
    bl_write_name(out, type);
    out->failed |= !type;
    bl_buffer_text(out, column->def->nullable ? ",\"nullable\":true" : ",\"nullable\":false");
    write_default(out, column, nest_json);
    bl_buffer_text(out, bl_table_column_is_masked(column) ? ",\"masked\":true}" : "}");
}

void bl_json_write_schema(bl_buffer *out, const bl_change *change, bool nest_json)
{
    const bl_table *table = change->table;
    bl_buffer_text(out, ",\"key\":[");
    for (size_t part = 0; part < table->key_count; part++) {
        bl_buffer_text(out, part > 0 ? "," : "");
        bl_write_name(out, table->columns[table->key[part]].def->name);
    }
    bl_buffer_text(out, "],\"columns\":[");
    const char *separator = "";
    for (size_t i = 0; i < table->column_count; i++) {
        if (!bl_table_column_is_shown(&table->columns[i]))
            continue;
        bl_buffer_text(out, separator);
        write_column(out, change, i, nest_json);
        separator = ",";
    }
    bl_buffer_byte(out, ']');
}
