/* From a table map's bytes to a record, whole, cut and damaged. */
#include "unit.h"

#include <stdlib.h>

#include "format/formatter.h"
#include "format/writer.h"
#include "row_fixtures.h"
#include "value/binary_json.h"

#define SOURCE                                                                                \
    "\"source\":{\"db\":\"shop\",\"table\":\"t\",\"file\":\"bin.000003\",\"pos\":4613848223," \
    "\"row\":2,\"cursor\":\"bin.000003:4613848223:7\",\"gtid\":null,\"server_id\":1,\"ts_ms\":5}"

static const row_fixture *const fixtures[] = {&every_type, &partial_json, &mariadb_types};

typedef struct trial {
    const row_fixture *fixture;
    const char *create; /* NULL for no definition */
    bl_config config;
    bool messages;
    bl_buffer layout;
    bl_buffer rows;
    bl_batch batch;
    bl_error err;
} trial;

static size_t rows_written_as_stored;

static trial start(const row_fixture *fixture)
{
    trial made = {.fixture = fixture, .create = fixture->create, .config.nest_json = true};
    assert_true(bl_buffer_unhex(&made.layout, bl_span_text(fixture->layout)));
    assert_true(bl_buffer_unhex(&made.rows, bl_span_text(fixture->rows)));
    return made;
}

static void finish(trial *self)
{
    bl_buffer_clear(&self->layout);
    bl_buffer_clear(&self->rows);
    bl_buffer_clear(&self->batch.bytes);
}

static bl_status bind_table(trial *self, bl_table_factory *factory, const bl_table_map *map,
                            const bl_table **out)
{
    bl_schema *schema = bl_schema_new(false, NULL, NULL);
    bl_outcome outcome = {0};
    bl_statement statement = {.sql = bl_span_text(self->create ? self->create : "DO 0"),
                              .db = bl_span_text("shop"),
                              .mariadb = self->fixture->mariadb,
                              .server_version = self->fixture->mariadb ? 101119 : 80402};
    if (self->create == self->fixture->create) {
        const bl_charset *utf8mb4 = bl_charset_by_name(bl_span_text("utf8mb4"));
        assert_ok(bl_schema_put_db(schema, "shop", utf8mb4, &self->err));
    }
    assert_ok(bl_schema_apply(schema, &statement, &outcome, &self->err));
    bl_table_def *def = bl_schema_table(schema, "shop", "t");
    assert_int_equal(def != NULL, self->create != NULL);
    bl_status status = bl_table_bind(factory, map, def, out, &self->err);
    bl_outcome_clear(&outcome);
    bl_schema_free(schema);
    return status;
}

/* The row from its stored bytes must be the same text, and not come at all if it is damaged. */
static void compare_with_stored(const trial *self, bl_formatter *formatter, bl_stored_rows *stored,
                                bl_status status)
{
    bl_batch batch = {0};
    assert_non_null(bl_buffer_reserve(&batch.bytes, 1 << 16));
    bl_formatter_write_stored(formatter, stored, 1, &batch);
    if (status != BL_OK)
        assert_int_equal(batch.bytes.size, 0);
    if (batch.bytes.size > 0) {
        assert_int_equal(batch.bytes.size, self->batch.bytes.size);
        assert_memory_equal(batch.bytes.data, self->batch.bytes.data, batch.bytes.size);
        rows_written_as_stored++;
    }
    bl_buffer_clear(&batch.bytes);
}

static bl_status format_row(trial *self, const bl_context *context, const bl_table *table)
{
    /* A copy of just its size, so that a sanitizer sees any stray read. */
    uint8_t *bytes =
        memcpy(malloc(self->rows.size + !self->rows.size), self->rows.data, self->rows.size);
    bl_reader in = bl_reader_over(bl_span_of(bytes, self->rows.size));
    bl_rows_event event = {.op = self->fixture->op,
                           .partial_json = self->fixture->partial_json,
                           .column_count = table->slot_count};
    event.present = bl_reader_bytes(&in, (table->slot_count + 7) / 8);
    event.present_after = bl_reader_bytes(&in, event.op == BL_OP_UPDATE ? event.present.size : 0);
    event.images = bl_reader_rest(&in);
    bl_change change = {.op = event.op,
                        .db = table->db,
                        .table_name = table->name,
                        .table = table,
                        .file = "bin.000003",
                        .offset = 4613848223,
                        .row = 2,
                        .cursor_file = "bin.000003",
                        .cursor_offset = 4613848223,
                        .cursor_index = 7,
                        .server_id = 1,
                        .time_ms = 5};
    bl_value *before = NULL;
    bl_value *after = NULL;
    bl_formatter *formatter = NULL;
    bl_rows *rows = bl_rows_new();
    assert_ok(bl_formatter_new(&bl_json_format, context,
                               self->messages ? BL_BATCH_MESSAGES : BL_BATCH_LINES, &formatter,
                               &self->err));
    bl_status status = bl_rows_start(rows, table->plan, &event, &self->err);
    bl_stored_rows stored = {change, event, status == BL_OK && bl_rows_are_whole(rows)};
    if (status == BL_OK)
        status = bl_rows_next(rows, &before, &after, &self->err);
    if (status == BL_OK && bl_change_set_rows(&change, before, after, NULL))
        assert_ok(bl_formatter_write(formatter, &change, 0, &self->batch, &self->err));
    compare_with_stored(self, formatter, &stored, status);
    bl_formatter_free(formatter);
    bl_rows_free(rows);
    free(bytes);
    return status;
}

static bl_status run(trial *self)
{
    bl_context context = {.config = &self->config};
    bl_table_map *map = NULL;
    const bl_table *table = NULL;
    bl_selection selection = {0};
    bl_table_factory factory = {.context = &context, .selection = &selection};
    assert_ok(bl_selection_compile(&selection, &self->config, false, &self->err));
    bl_buffer_reset(&self->batch.bytes);
    bl_status status =
        bl_table_map_parse(bl_buffer_view(&self->layout), self->fixture->mariadb, &map, &self->err);
    if (status == BL_OK)
        status = bind_table(self, &factory, map, &table);
    bl_table_map_free(map);
    if (status == BL_OK)
        status = format_row(self, &context, table);
    bl_table_release(table);
    bl_table_factory_clear(&factory);
    bl_selection_clear(&selection);
    return status;
}

static void assert_holds(const char *text, const char *part)
{
    if (!strstr(text, part))
        fail_msg("%s\ndoes not hold\n%s", text, part);
}

static void assert_writes(trial *self, const char *part)
{
    if (run(self) != BL_OK)
        fail_msg("%s", self->err.message);
    assert_holds(bl_buffer_terminated(&self->batch.bytes), part);
}

static void assert_refuses(trial *self, bl_status status, const char *part)
{
    assert_int_equal(run(self), status);
    assert_holds(self->err.message, part);
}

static void whole_rows_give_their_records(void **state)
{
    (void)state;
    for (size_t i = 0; i < BL_COUNT(fixtures); i++) {
        trial self = start(fixtures[i]);
        assert_writes(&self, fixtures[i]->expected);
        assert_writes(&self, "}," SOURCE "}\n");
        finish(&self);
    }
    assert_true(rows_written_as_stored > 0);
}

static void rows_cut_at_any_length_are_refused(void **state)
{
    (void)state;
    for (size_t i = 0; i < BL_COUNT(fixtures); i++) {
        trial self = start(fixtures[i]);
        while (self.rows.size-- > 0)
            assert_int_equal(run(&self), BL_CORRUPT);
        finish(&self);
    }
}

/* A cut between two optional fields leaves a whole map. */
static void maps_cut_at_any_length_never_change_a_value(void **state)
{
    (void)state;
    for (size_t i = 0; i < BL_COUNT(fixtures); i++) {
        trial self = start(fixtures[i]);
        size_t whole = 0;
        while (self.layout.size-- > 0) {
            if (run(&self) == BL_CORRUPT)
                continue;
            assert_writes(&self, fixtures[i]->expected);
            whole++;
        }
        assert_in_range(whole, 0, 10);
        finish(&self);
    }
}

static void a_map_with_names_needs_no_definition(void **state)
{
    trial self = start(&every_type);
    (void)state;
    self.create = NULL;
    assert_writes(&self, every_type.expected);
    self.create = "CREATE TABLE t (id INT PRIMARY KEY, other TEXT)";
    assert_writes(&self, every_type.expected);
    finish(&self);
}

static void without_names_nothing_is_guessed(void **state)
{
    trial self = start(&mariadb_types);
    (void)state;
    self.create = NULL;
    assert_writes(&self, "{\"@1\":{\"base64\":\"07BzhNmgTJuK\"},\"@2\":");
    assert_writes(&self, "\"@4\":\"é\",\"@5\":");
    self.config.mask_columns = (bl_text_list){(char *[]){"*.x"}, 1};
    assert_refuses(&self, BL_BLOCKED, "--schema");
    self.config.mask_columns.count = 0;
    self.create =
        "CREATE TABLE t (u UUID, i INET6, c VARCHAR(200) CHARSET latin1, x TEXT, UNIQUE (x))";
    assert_refuses(&self, BL_BLOCKED, "column x: the text is not plain ASCII");
    finish(&self);
}

static void a_contradicted_definition_stops(void **state)
{
    static const char *const cases[][2] = {
        {"CREATE TABLE t (id INT)", "2 columns in the binlog and 1 in its definition"},
        {"CREATE TABLE t (id BIGINT, j JSON)", "column 1 of shop.t has a different type"},
        {"CREATE TABLE t (id INT UNSIGNED, j JSON)", "a different signedness"},
        {"CREATE TABLE t (id INT, j LONGTEXT)", "column 2 of shop.t has a different type"},
    };
    trial self = start(&partial_json);
    (void)state;
    for (size_t i = 0; i < BL_COUNT(cases); i++) {
        self.create = cases[i][0];
        assert_refuses(&self, BL_BLOCKED, cases[i][1]);
    }
    finish(&self);
}

static void assert_message(const row_fixture *fixture, const char *key)
{
    trial self = start(fixture);
    bl_message message;
    self.messages = true;
    self.config.topic_prefix = "cdc é";
    assert_ok(run(&self));
    bl_reader in = bl_reader_over(bl_buffer_view(&self.batch.bytes));
    assert_true(bl_batch_next(&in, &message));
    assert_span_equal(message.topic, "cdc__.shop.t");
    assert_span_equal(message.key, key);
    assert_span_equal(message.cursor, "bin.000003:4613848223:7");
    assert_int_equal(message.value.data[message.value.size - 1], '}');
    assert_false(message.has_partition);
    finish(&self);
}

static void messages_have_topics_and_keys(void **state)
{
    char name[300] = {0};
    bl_buffer topic = {0};
    (void)state;
    assert_message(&every_type, "{\"id\":4000000000}");
    assert_message(&mariadb_types, "{\"cursor\":\"bin.000003:4613848223:7\"}");
    bl_set_table_topic(&topic, "p", memset(name, 'n', sizeof name - 1), "t");
    assert_int_equal(topic.size, 249);
    assert_int_equal(topic.data[240], '-');
    bl_buffer_clear(&topic);
}

/* Arrays inside each other, each with `width` entries that all point to the next. */
static bl_status print_nested(size_t depth, size_t width, bl_error *err)
{
    size_t level_size = 4 + 3 * width;
    bl_buffer document = {0};
    bl_buffer text = {0};
    bl_buffer_byte(&document, 2);
    for (size_t left = depth; left > 0; left--) {
        bl_buffer_le(&document, left > 1 ? width : 0, 2);
        bl_buffer_le(&document, left * level_size, 2);
        for (size_t i = 0; i < width; i++)
            bl_buffer_le(&document, 2 | level_size << 8, 3);
    }
    bl_status status = bl_json_print(bl_buffer_view(&document), &text, err);
    bl_buffer_clear(&document);
    bl_buffer_clear(&text);
    return status;
}

static void json_cannot_nest_or_multiply_without_limit(void **state)
{
    bl_error err;
    (void)state;
    assert_ok(print_nested(BL_JSON_MAX_DEPTH, 1, &err));
    assert_int_equal(print_nested(BL_JSON_MAX_DEPTH + 1, 1, &err), BL_BLOCKED);
    assert_holds(err.message, "limit of 200 levels");
    assert_int_equal(print_nested(100, 2, &err), BL_CORRUPT);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(whole_rows_give_their_records),
        cmocka_unit_test(rows_cut_at_any_length_are_refused),
        cmocka_unit_test(maps_cut_at_any_length_never_change_a_value),
        cmocka_unit_test(a_map_with_names_needs_no_definition),
        cmocka_unit_test(without_names_nothing_is_guessed),
        cmocka_unit_test(a_contradicted_definition_stops),
        cmocka_unit_test(messages_have_topics_and_keys),
        cmocka_unit_test(json_cannot_nest_or_multiply_without_limit),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
