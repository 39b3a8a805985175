#include "binlog/gtid.h"

enum {
    MARIADB_STANDALONE = 0x01,
    MARIADB_GROUP_COMMIT = 0x02,
    MARIADB_PREPARED_XA = 0x40,
    MARIADB_COMPLETED_XA = 0x80
};

/* MariaDB's second byte of flags. */
enum {
    MARIADB_MANY_ENGINES = 0x01,
    MARIADB_ENDS_ALTER = 0x04 | 0x08,
    MARIADB_HAS_THREAD = 0x10
};

/* Field ids of the tagged GTID event. */
enum {
    FIELD_UUID = 1,
    FIELD_NUMBER = 2,
    FIELD_TAG = 3,
    FIELD_COMMIT_TIME = 6,
    FIELD_ORIGINAL_COMMIT_TIME = 7,
    FIELD_LENGTH = 8
};

/* Its type byte, and the two numbers of the logical clock. */
enum {
    LOGICAL_CLOCK_SIZE = 17,
    COMMIT_TIME_SIZE = 7
};
#define ORIGINAL_TIME_FOLLOWS (UINT64_C(1) << 55)

uint64_t bl_reader_varint(bl_reader *in)
{
    /* The low one-bits of the first byte count the bytes after it. */
    size_t size = (size_t)__builtin_ctz(~(unsigned)bl_reader_peek(in)) + 1;
    if (size <= 8)
        return bl_reader_le(in, size) >> size;
    bl_reader_skip(in, 1);
    return bl_reader_u64(in);
}

bool bl_gtid_origin_set_tag(bl_gtid_origin *origin, bl_span tag)
{
    memset(origin->tag, 0, sizeof origin->tag);
    if (tag.size >= sizeof origin->tag)
        return false;
    for (size_t i = 0; i < tag.size; i++) {
        uint8_t character = tag.data[i];
        if (character >= 'A' && character <= 'Z')
            character += 'a' - 'A';
        bool letter = character == '_' || (character >= 'a' && character <= 'z');
        bool digit = bl_is_digit(character);
        if (!letter && !(digit && i > 0))
            return false;
        origin->tag[i] = (char)character;
    }
    return true;
}

static void read_plain(bl_reader *in, bl_gtid_event *out)
{
    bl_reader_skip(in, 1);
    bl_span uuid = bl_reader_bytes(in, BL_UUID_SIZE);
    memcpy(out->gtid.origin.uuid, uuid.data, uuid.size);
    out->gtid.number = bl_reader_u64(in);

    /* Each release appended fields. */
    if (bl_reader_left(in) < LOGICAL_CLOCK_SIZE + COMMIT_TIME_SIZE)
        return;
    bl_reader_skip(in, LOGICAL_CLOCK_SIZE);
    out->commit_us = bl_reader_le(in, COMMIT_TIME_SIZE);
    if (out->commit_us & ORIGINAL_TIME_FOLLOWS)
        out->commit_us = bl_reader_le(in, COMMIT_TIME_SIZE);
    if (bl_reader_left(in) > 0)
        out->length = bl_reader_lenenc(in);
}

static void read_tagged_field(bl_reader *in, uint64_t field, bl_gtid_event *out)
{
    if (field == FIELD_UUID) {
        for (size_t i = 0; i < BL_UUID_SIZE; i++)
            out->gtid.origin.uuid[i] = (uint8_t)bl_reader_varint(in);
        return;
    }
    uint64_t number = bl_reader_varint(in);
    if (field == FIELD_TAG) {
        if (!bl_gtid_origin_set_tag(&out->gtid.origin, bl_reader_bytes(in, number)))
            bl_reader_invalidate(in);
    } else if (field == FIELD_NUMBER) {
        out->gtid.number = number >> 1; /* the low bit is a sign */
    } else if (field == FIELD_COMMIT_TIME || field == FIELD_ORIGINAL_COMMIT_TIME) {
        out->commit_us = number;
    } else if (field == FIELD_LENGTH) {
        out->length = number;
    }
}

static void read_tagged(bl_reader *in, bl_gtid_event *out)
{
    /* The format's version, the size, and the last field that a server must know. */
    for (int i = 0; i < 3; i++)
        bl_reader_varint(in);
    while (bl_reader_left(in) > 0) {
        uint64_t field = bl_reader_varint(in);
        if (field > FIELD_LENGTH)
            break;
        read_tagged_field(in, field, out);
    }
}

/* Each field is there only if its flag is set. A missing one reads as 0. */
static uint32_t read_mariadb_thread(bl_reader in, uint8_t flags)
{
    bl_reader_skip(&in, flags & MARIADB_GROUP_COMMIT ? 8 : 0);
    if (flags & (MARIADB_PREPARED_XA | MARIADB_COMPLETED_XA)) {
        bl_reader_skip(&in, 4);
        size_t global_size = bl_reader_u8(&in);
        bl_reader_skip(&in, global_size + bl_reader_u8(&in));
    }
    uint8_t more = bl_reader_u8(&in);
    bl_reader_skip(&in, more & MARIADB_MANY_ENGINES ? 1 : 0);
    bl_reader_skip(&in, more & MARIADB_ENDS_ALTER ? 8 : 0);
    return more & MARIADB_HAS_THREAD ? bl_reader_u32(&in) : 0;
}

static void read_mariadb(bl_reader *in, uint32_t server_id, bl_gtid_event *out)
{
    out->gtid.number = bl_reader_u64(in);
    out->gtid.domain = bl_reader_u32(in);
    out->gtid.server_id = server_id;
    uint8_t flags = bl_reader_u8(in);
    out->begins = !(flags & MARIADB_STANDALONE);
    out->prepares_xa = flags & MARIADB_PREPARED_XA;
    out->thread_id = read_mariadb_thread(*in, flags);
}

bl_status bl_gtid_event_parse(const bl_event *event, bl_gtid_event *out, bl_error *err)
{
    bl_reader in = bl_reader_over(event->body);
    memset(out, 0, sizeof *out);
    if (event->type == BL_EVENT_MARIADB_GTID) {
        out->gtid.kind = BL_GTID_MARIADB;
        read_mariadb(&in, event->server_id, out);
    } else if (event->type == BL_EVENT_TAGGED_GTID) {
        out->gtid.kind = BL_GTID_MYSQL;
        read_tagged(&in, out);
    } else {
        out->gtid.kind = event->type == BL_EVENT_GTID ? BL_GTID_MYSQL : BL_GTID_NONE;
        read_plain(&in, out);
    }
    bool numbered = out->gtid.number > 0 && out->gtid.number < INT64_MAX;
    if (bl_reader_overran(&in) || (out->gtid.kind == BL_GTID_MYSQL && !numbered))
        return bl_fail(err, BL_CORRUPT, "it holds no valid GTID");
    return BL_OK;
}

void bl_uuid_format(const uint8_t uuid[BL_UUID_SIZE], char *out)
{
    static const char digits[] = "0123456789abcdef";
    for (size_t i = 0; i < BL_UUID_SIZE; i++) {
        if (i == 4 || i == 6 || i == 8 || i == 10)
            *out++ = '-';
        *out++ = digits[uuid[i] >> 4];
        *out++ = digits[uuid[i] & 0x0f];
    }
}

/* This runs for every transaction, where printf would show in the profile. */
static char *put_number(char *out, uint64_t number, char after)
{
    char digits[20];
    size_t count = 0;
    do {
        digits[count++] = (char)('0' + number % 10);
        number /= 10;
    } while (number > 0);
    while (count > 0)
        *out++ = digits[--count];
    *out++ = after;
    return out;
}

void bl_gtid_format(const bl_gtid *gtid, char out[BL_GTID_TEXT_SIZE])
{
    *out = '\0';
    if (gtid->kind == BL_GTID_MARIADB) {
        out = put_number(out, gtid->domain, '-');
        out = put_number(out, gtid->server_id, '-');
        put_number(out, gtid->number, '\0');
    } else if (gtid->kind == BL_GTID_MYSQL) {
        bl_uuid_format(gtid->origin.uuid, out);
        out += 36;
        *out++ = ':';
        if (gtid->origin.tag[0] != '\0') {
            out = stpcpy(out, gtid->origin.tag);
            *out++ = ':';
        }
        put_number(out, gtid->number, '\0');
    }
}
