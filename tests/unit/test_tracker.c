/* The tracker against a model that simply knows where it is. */
#include "unit.h"

#include <stdio.h>

#include "binlog/tracker.h"
#include "events.h"

typedef struct model {
    uint64_t seed;
    bool mariadb;
    bl_tracker tracker;
    bl_buffer bytes;
    bl_buffer body;
    bl_event event;
    bl_track_result sighting;
    char file[32];
    uint64_t offset;
    uint64_t anchor;
} model;

static uint64_t below(model *world, uint64_t limit)
{
    return next_random(&world->seed) % limit;
}

static bl_status show(model *world, uint8_t type, uint16_t flags, uint64_t log_pos)
{
    bl_error err;
    bl_span bytes = make_event(&world->bytes, type, flags, log_pos, bl_buffer_view(&world->body));
    world->event = (bl_event){.type = type,
                              .flags = flags,
                              .bytes = bytes,
                              .body = bl_buffer_view(&world->body),
                              .format.mariadb = world->mariadb};
    bl_status status = bl_tracker_update(&world->tracker, &world->event, &world->sighting, &err);
    bl_buffer_reset(&world->body);
    return status;
}

static void move_model(model *world, uint64_t offset)
{
    world->offset = offset;
    if (offset < BL_WRAP)
        world->anchor = offset;
}

static void assert_place(const model *world, uint64_t start, bl_track_result sighting)
{
    assert_int_equal(world->sighting, sighting);
    assert_string_equal(world->event.file, world->file);
    assert_int_equal(world->event.start, start);
    assert_int_equal(world->event.end, world->offset);
    assert_int_equal(world->event.resume_info.anchor, world->anchor);
}

static void open_dump(model *world, uint64_t offset)
{
    (void)snprintf(world->file, sizeof world->file, "bin.%06u", (unsigned)below(world, 2000000));
    bl_buffer_le(&world->body, offset, 8);
    bl_buffer_text(&world->body, world->file);
    assert_ok(show(world, BL_EVENT_ROTATE, BL_FLAG_ARTIFICIAL, 0));
    world->anchor = 0;
    move_model(world, offset);
    assert_place(world, offset, BL_TRACK_ARTIFICIAL);
}

/* Only the header and the last four bytes are read, so a long event needs no real body. */
static bl_status show_real(model *world, uint32_t size, uint64_t log_pos)
{
    static uint8_t bytes[1 << 28];
    bl_buffer_reset(&world->bytes);
    bl_buffer_le(&world->bytes, 0, 8);
    bl_buffer_byte(&world->bytes, 0);
    bl_buffer_le(&world->bytes, size, 4);
    bl_buffer_le(&world->bytes, log_pos, 4);
    memcpy(bytes, world->bytes.data, world->bytes.size);
    bl_error err;
    world->event = (bl_event){.type = BL_EVENT_WRITE_ROWS,
                              .bytes = bl_span_of(bytes, size),
                              .format.mariadb = world->mariadb};
    return bl_tracker_update(&world->tracker, &world->event, &world->sighting, &err);
}

static void send_real(model *world)
{
    uint64_t start = world->offset;
    uint64_t to_wrap = BL_WRAP - start % BL_WRAP;
    uint64_t size = BL_EVENT_HEADER_SIZE + below(world, below(world, 2) ? 500 : (1 << 28) - 100);
    if (to_wrap >= BL_EVENT_HEADER_SIZE && to_wrap <= 1 << 28 && below(world, 2))
        size = to_wrap;
    bool zeroed = world->mariadb && below(world, 2);
    assert_ok(show_real(world, (uint32_t)size, zeroed ? 0 : start + size));
    move_model(world, start + size);
    assert_place(world, start, BL_TRACK_IN_FILE);
}

static bl_status send_whole_heartbeat(model *world, uint64_t offset)
{
    if (world->mariadb) {
        bl_buffer_le(&world->body, offset, 8);
        bl_buffer_text(&world->body, world->file);
        return show(world, BL_EVENT_HEARTBEAT, 0, 0);
    }
    bl_buffer_printf(&world->body, "\x01%c%s\x02\x09\xfe", (int)strlen(world->file), world->file);
    bl_buffer_le(&world->body, offset, 8);
    bl_buffer_byte(&world->body, 0);
    return show(world, BL_EVENT_HEARTBEAT_V2, 0, offset);
}

static bl_status send_short_heartbeat(model *world, uint64_t offset)
{
    bl_buffer_text(&world->body, world->file);
    return show(world, BL_EVENT_HEARTBEAT, 0, offset);
}

static void send_something(model *world)
{
    uint64_t choice = below(world, 20);
    if (choice == 0) {
        uint64_t gap = below(world, 2) ? BL_WRAP : below(world, 3 * BL_WRAP);
        move_model(world, world->offset + (world->tracker.allows_gaps ? gap : 0));
        assert_ok(send_whole_heartbeat(world, world->offset));
        assert_place(world, world->offset, BL_TRACK_HEARTBEAT);
    } else if (choice == 1 && world->offset % BL_WRAP != 0) {
        assert_ok(send_short_heartbeat(world, world->offset));
        assert_place(world, world->offset,
                     world->tracker.allows_gaps ? BL_TRACK_UNKNOWN_GAP : BL_TRACK_HEARTBEAT);
    } else if (choice == 2 && world->offset != BL_FIRST_OFFSET) {
        assert_ok(show(world, BL_EVENT_FORMAT_DESCRIPTION, 0, below(world, 2) * 126));
        assert_place(world, world->offset, BL_TRACK_ARTIFICIAL);
    } else if (choice == 3 && below(world, 10) == 0) {
        open_dump(world, below(world, 2) ? BL_FIRST_OFFSET : 5 + below(world, 3 * BL_WRAP));
    } else {
        send_real(world);
    }
}

static void clear(model *world)
{
    bl_buffer_clear(&world->bytes);
    bl_buffer_clear(&world->body);
}

static void follows_random_logs(void **state)
{
    (void)state;
    for (uint64_t seed = 0; seed < 400; seed++) {
        model world = {.seed = seed, .mariadb = seed & 1, .tracker.allows_gaps = seed & 2};
        open_dump(&world, BL_FIRST_OFFSET);
        for (int i = 0; i < 500; i++)
            send_something(&world);
        clear(&world);
    }
}

static void stops_at_what_it_cannot_explain(void **state)
{
    (void)state;
    model world = {0};
    assert_int_equal(show_real(&world, 100, 100), BL_CORRUPT);
    open_dump(&world, BL_WRAP + 1000);
    assert_int_equal(show_real(&world, 100, 1101), BL_CORRUPT);
    assert_int_equal(show_real(&world, 100, 0), BL_CORRUPT);
    assert_int_equal(send_short_heartbeat(&world, 2000), BL_CORRUPT);
    assert_int_equal(send_whole_heartbeat(&world, 2 * BL_WRAP + 1000), BL_CORRUPT);
    world.tracker.allows_gaps = true;
    assert_int_equal(send_whole_heartbeat(&world, 1000), BL_CORRUPT);
    assert_ok(show(&world, BL_EVENT_GTID_LIST, BL_FLAG_ARTIFICIAL, 5000));
    assert_place(&world, BL_WRAP + 1000, BL_TRACK_UNKNOWN_GAP);
    clear(&world);
}

static void a_real_rotate_ends_one_file_and_names_the_next(void **state)
{
    (void)state;
    model world = {0};
    open_dump(&world, BL_WRAP + 1000);
    bl_buffer_le(&world.body, BL_FIRST_OFFSET, 8);
    bl_buffer_text(&world.body, "next.1");
    assert_ok(show(&world, BL_EVENT_ROTATE, 0, 1037));
    world.offset += 37;
    assert_place(&world, BL_WRAP + 1000, BL_TRACK_IN_FILE);
    assert_ok(show(&world, BL_EVENT_FORMAT_DESCRIPTION, 0, 27));
    assert_string_equal(world.event.file, "next.1");
    assert_int_equal(world.event.start, BL_FIRST_OFFSET);
    clear(&world);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(follows_random_logs),
        cmocka_unit_test(stops_at_what_it_cannot_explain),
        cmocka_unit_test(a_real_rotate_ends_one_file_and_names_the_next),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
