/* Feeds bytes to the framer in pieces, and each payload to every reader of the wire layer. */
#include <stdlib.h>

#include "base/reader.h"
#include "snapshot/cell.h"
#include "value/text.h"
#include "wire/auth.h"
#include "wire/framer.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void read_as_typed(bl_span payload, size_t cell_count)
{
    bl_cell_type types[8] = {
        {BL_CELL_INTEGER, 1}, {BL_CELL_DATE, 0}, {BL_CELL_REAL, 8}, {BL_CELL_TIME, 0}};
    bl_span cells[8];
    bl_error err;
    uint32_t statement = 0;
    if (bl_packet_read_prepared(payload, &statement, &err) > BL_BLOCKED ||
        bl_packet_read_column(payload, &types[4], &err) > BL_FAILED)
        abort();
    if (bl_packet_read_typed_row(payload, types, cells, cell_count, &err) != BL_OK)
        return;
    for (size_t i = 0; i < cell_count; i++) {
        for (bl_sql_type type = BL_SQL_TINYINT; type <= BL_SQL_INET6; type++) {
            bl_column_def column = {.type = type, .length = (int64_t)cell_count};
            bl_value value;
            bl_buffer text = {0};
            if (bl_cell_to_value(&column, types[i].form, cells[i], &value))
                bl_value_write_text(&value, &text);
            bl_buffer_clear(&text);
        }
    }
}

static void read_payload(bl_span borrowed, bl_auth *auth, size_t cell_count)
{
    /* A copy of the exact size lets the sanitizer see a read past its end. */
    uint8_t *copy = malloc(borrowed.size);
    if (!copy)
        return;
    memcpy(copy, borrowed.data, borrowed.size);
    bl_span payload = bl_span_of(copy, borrowed.size);
    bl_error err;
    bl_greeting greeting;
    bl_span cells[8];
    size_t columns = 0;

    if (bl_packet_read_result(payload, &columns, &err) == BL_OK && columns > BL_RESULT_COLUMN_LIMIT)
        abort();
    if (bl_packet_read_row(payload, cells, cell_count, &err) == BL_OK && payload.size < cell_count)
        abort();
    read_as_typed(payload, cell_count);
    if (bl_packet_read_greeting(payload, &greeting, &err) == BL_OK) {
        bl_auth_clear(auth);
        if (bl_auth_start(auth, auth->credentials, &greeting, &err) != BL_OK)
            abort();
    } else if (auth->method && bl_auth_step(auth, payload, &err) == BL_AGAIN) {
        const bl_credentials *given = auth->credentials;
        bool exposed = auth->reply.size > 0 && memmem(auth->reply.data, auth->reply.size,
                                                      given->password.data, given->password.size);
        if (exposed && !given->over_tls && !given->over_socket)
            abort();
    }
    free(copy);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    bl_reader in = bl_reader_over(bl_span_of(data, size));
    uint8_t choice = bl_reader_u8(&in);
    size_t piece = (size_t)bl_reader_u8(&in) + 1;
    bl_credentials credentials = {.user = "user",
                                  .password = bl_span_text("a long enough password"),
                                  .may_fetch_key = choice & 0x10,
                                  .over_tls = choice & 0x20,
                                  .over_socket = choice & 0x40};
    bl_auth auth = {.credentials = &credentials};
    bl_framer framer = {0};
    bl_error err;
    bl_status status = BL_AGAIN;
    while (status == BL_AGAIN && bl_reader_left(&in) > 0) {
        size_t room = 0;
        uint8_t *out = bl_framer_reserve(&framer, &room);
        if (!out || room < piece)
            abort();
        bl_span bytes = bl_reader_bytes(&in, piece < in.left ? piece : in.left);
        memcpy(out, bytes.data, bytes.size);
        bl_framer_commit(&framer, bytes.size);
        bl_span payload;
        while ((status = bl_framer_next(&framer, &payload, &err)) == BL_OK)
            read_payload(payload, &auth, choice & 0x07);
    }
    bl_auth_clear(&auth);
    bl_framer_clear(&framer);
    return 0;
}
