/* The payloads of the client protocol: reading the server's and writing ours. */
#ifndef BL_WIRE_PACKETS_H
#define BL_WIRE_PACKETS_H

#include "base/buffer.h"

/* The first byte of a payload from the server. */
enum {
    BL_PACKET_OK = 0x00,
    BL_PACKET_MORE_DATA = 0x01,
    BL_PACKET_EOF = 0xfe, /* during login, a switch to another method */
    BL_PACKET_ERROR = 0xff
};

enum {
    BL_COMMAND_QUIT = 0x01,
    BL_COMMAND_QUERY = 0x03,
    BL_COMMAND_DUMP = 0x12,
    BL_COMMAND_DUMP_GTID = 0x1e
};

enum {
    BL_NONCE_SIZE = 20,
    BL_METHOD_NAME_SIZE = 64,
    BL_RESULT_COLUMN_LIMIT = 65535
};

typedef struct bl_greeting {
    uint32_t capabilities;
    bool claims_mariadb; /* a proxy may greet as any server */
    bool offers_tls;
    uint8_t nonce[BL_NONCE_SIZE];
    char method[BL_METHOD_NAME_SIZE];
    bool wants_scripts; /* set by the client: several statements in a query, and matched rows */
} bl_greeting;

/* 80402 for "8.4.2-log". */
uint32_t bl_version_from_text(bl_span text);

static inline bool bl_packet_starts_with(bl_span payload, uint8_t kind)
{
    return payload.size > 0 && payload.data[0] == kind;
}

/* A row can start with the same byte, but is then at least 16 MiB long. */
static inline bool bl_packet_is_eof(bl_span payload)
{
    return bl_packet_starts_with(payload, BL_PACKET_EOF) && payload.size < 9;
}

/* Turns an error packet into BL_FAILED if a retry may help, and otherwise into BL_BLOCKED. */
bl_status bl_packet_read_error(bl_span payload, bl_error *err);

BL_MUST_USE bl_status bl_packet_read_greeting(bl_span payload, bl_greeting *greeting,
                                              bl_error *err);

/* The first answer to a query. `columns` is 0 when there is no result set. */
BL_MUST_USE bl_status bl_packet_read_result(bl_span payload, size_t *columns, bl_error *err);

/* The answer to a statement without a result set. `has_more`: another answer follows. */
BL_MUST_USE bl_status bl_packet_read_ok(bl_span payload, uint64_t *rows, bool *has_more,
                                        bl_error *err);

/* The cells point into the payload. SQL NULL has a NULL `data`. */
BL_MUST_USE bl_status bl_packet_read_row(bl_span payload, bl_span *cells, size_t count,
                                         bl_error *err);

void bl_packet_write_tls_request(bl_buffer *out, const bl_greeting *greeting);
void bl_packet_write_login(bl_buffer *out, const bl_greeting *greeting, bool tls, const char *user,
                           const char *method, bl_span auth_response);
void bl_packet_write_dump(bl_buffer *out, const char *file, uint32_t offset, uint32_t replica_id,
                          uint16_t flags);
void bl_packet_write_dump_gtid(bl_buffer *out, const char *file, uint64_t offset,
                               uint32_t replica_id, uint16_t flags, bl_span gtids);

#endif
