#include "client/connection.h"

void bl_sql_identifier(bl_buffer *sql, const char *name)
{
    bl_buffer_byte(sql, '`');
    for (; *name; name++) {
        if (*name == '`')
            bl_buffer_byte(sql, '`');
        bl_buffer_byte(sql, (uint8_t)*name);
    }
    bl_buffer_byte(sql, '`');
}

void bl_sql_string(bl_buffer *sql, bl_span text)
{
    bl_buffer_byte(sql, '\'');
    for (size_t i = 0; i < text.size; i++) {
        uint8_t character = text.data[i];
        if (character == '\0') {
            bl_buffer_text(sql, "\\0");
            continue;
        }
        if (character == '\'' || character == '\\')
            bl_buffer_byte(sql, character);
        bl_buffer_byte(sql, character);
    }
    bl_buffer_byte(sql, '\'');
}
