#include "undo/script.h"

#include <stdio.h>

#include "format/sql_row.h"
#include "value/sql_text.h"

#define STEPS BL_SQL_VARIABLE "steps"
#define SKIPPED BL_SQL_VARIABLE "skipped"
#define COUNT_STEP STEPS " = " STEPS " + 1;\n"
#define RUN_OWN_VARIABLE "PREPARE binlane FROM " BL_SQL_VARIABLE "0;\nEXECUTE binlane;\n"

enum {
    WRITE_SIZE = 1 << 16,
    PIECE_OVERHEAD = 64
};

static bl_status write_text(bl_script *script, size_t least, bl_error *err)
{
    bl_buffer *text = &script->text;
    if (text->failed || text->size < least)
        return bl_buffer_check(text, err);
    bl_status status = script->write(script->user, text->data, text->size, err);
    bl_buffer_reset(text);
    return status;
}

void bl_script_begin(bl_script *script)
{
    bl_sql_write_session(&script->text);
    bl_buffer_text(&script->text, "SET autocommit = 0, " STEPS " = 0, " SKIPPED " = 0;\n"
                                  "START TRANSACTION;\n");
}

/*
 * Plain SQL cannot raise an error, but an unknown sql_mode does, and the server quotes it. It takes
 * a comma for the end of the mode. `condition` ends with the number that is expected.
 */
static void write_check(bl_script *script, const char *condition, uint64_t number)
{
    bl_buffer *message = &script->message;
    for (size_t i = 0; i < message->size; i++)
        message->data[i] = message->data[i] == ',' ? ' ' : message->data[i];
    bl_buffer_printf(&script->text, "SET sql_mode = IF(%s %" PRIu64 ", @@sql_mode, ", condition,
                     number);
    bl_sql_printable_string(&script->text, bl_buffer_view(message));
    bl_buffer_text(&script->text, "), " COUNT_STEP);
    script->text.failed |= message->failed;
    script->steps++;
    bl_buffer_reset(message);
}

bl_status bl_script_set_variable(bl_script *script, uint32_t number, bl_span bytes, bl_error *err)
{
    char name[32];
    size_t piece_size = (script->limit - PIECE_OVERHEAD) / 2;
    (void)snprintf(name, sizeof name, BL_SQL_VARIABLE "%" PRIu32, number);
    bl_buffer_printf(&script->text, "SET %s = X'';\n", name);
    for (size_t at = 0; at < bytes.size; at += piece_size) {
        size_t left = bytes.size - at;
        bl_buffer_printf(&script->text, "SET %s = CONCAT(%s, ", name, name);
        bl_sql_hex(&script->text,
                   bl_span_of(bytes.data + at, left < piece_size ? left : piece_size));
        bl_buffer_text(&script->text, ");\n");
        bl_status status = write_text(script, WRITE_SIZE, err);
        if (status != BL_OK)
            return status;
    }
    char condition[64];
    (void)snprintf(condition, sizeof condition, "LENGTH(%s) =", name);
    bl_buffer_printf(&script->message, "a value needs a max_allowed_packet of %zu", bytes.size);
    write_check(script, condition, bytes.size);
    return BL_OK;
}

static void write_row_check(bl_script *script, const bl_script_statement *statement)
{
    const bl_table_name *name = &statement->table->name;
    if (statement->shortfall == BL_SHORTFALL_FAILS) {
        bl_buffer_printf(&script->message, "a row of %s.%s has changed since: see --on-conflict",
                         name->db, name->table);
        write_check(script, "ROW_COUNT() =", statement->rows);
        return;
    }
    /* The count is -1 after an error. */
    bl_buffer_text(&script->text, "SET " STEPS " = " STEPS " + (ROW_COUNT() >= 0)");
    if (statement->shortfall == BL_SHORTFALL_IS_COUNTED)
        bl_buffer_printf(&script->text, ", " SKIPPED " = " SKIPPED " + %" PRIu64 " - ROW_COUNT()",
                         statement->rows);
    bl_buffer_text(&script->text, ";\n");
    script->counts_skipped |= statement->shortfall == BL_SHORTFALL_IS_COUNTED;
    script->steps++;
}

bl_status bl_script_add(bl_script *script, const bl_script_statement *statement, bl_error *err)
{
    bl_buffer *text = &script->text;
    bl_sql_switch_settings(text, &script->settings, statement->settings);
    if (statement->sql.size > script->limit) {
        bl_status status = bl_script_set_variable(script, 0, statement->sql, err);
        if (status != BL_OK)
            return status;
        bl_buffer_text(text, RUN_OWN_VARIABLE);
    } else {
        /* The client runs a last statement even if it is cut, perhaps just before its WHERE. */
        bool must_be_whole = !bl_undo_table_rolls_back(statement->table);
        bl_buffer_text(text, must_be_whole ? "/*! " : "");
        bl_buffer_span(text, statement->sql);
        bl_buffer_text(text, must_be_whole ? " */;\n" : ";\n");
    }
    write_row_check(script, statement);
    return write_text(script, WRITE_SIZE, err);
}

bl_status bl_script_end(bl_script *script, bl_error *err)
{
    bl_buffer *text = &script->text;
    bl_buffer_printf(text,
                     "SET " BL_SQL_VARIABLE "0 = IF(" STEPS " = %" PRIu64
                     ", 'DO 0', 'ROLLBACK');\n" RUN_OWN_VARIABLE,
                     script->steps);
    if (script->counts_skipped)
        bl_buffer_text(text, "SELECT " SKIPPED " AS skipped_rows;\n");
    bl_buffer_text(text, "COMMIT;\n");
    return write_text(script, 0, err);
}

void bl_script_clear(bl_script *script)
{
    bl_buffer_clear(&script->text);
    bl_buffer_clear(&script->message);
}
