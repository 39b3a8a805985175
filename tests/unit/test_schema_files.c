/* The stored form of definitions, and dump files. */
#include "schema_fixture.h"

/* Existing state files contain this text, so it may gain fields but never change. */
static const char stored_table[] =
    "{\"db\":\"d\",\"table\":\"t\",\"state\":\"defined\",\"engine\":\"InnoDB\",\"charset\":"
    "\"utf8mb4\",\"columns\":["
    "{\"name\":\"a\",\"type\":\"decimal\",\"type_name\":\"DEC\",\"length\":4,\"scale\":1,"
    "\"default_kind\":\"number\",\"default\":\"2\",\"unsigned\":true},"
    "{\"name\":\"b\",\"type\":\"enum\",\"type_name\":\"ENUM\",\"charset\":\"binary\","
    "\"labels\":[\"x\",{\"hex\":\"ff00\"}],\"comment\":\"c\",\"nullable\":true}],"
    "\"keys\":[{\"name\":\"PRIMARY\",\"columns\":[\"a\"],\"unique\":true}]}";

static void assert_stored(const char *table, const char *expected)
{
    json_t *entry = NULL;
    assert_ok(bl_schema_export(schema, "d", table, &entry, &err));
    char *text = json_dumps(entry, JSON_COMPACT);
    assert_string_equal(text, expected);
    free(text);
    json_decref(entry);
}

static bl_status import(const char *text)
{
    json_t *entry = json_loads(text, 0, NULL);
    assert_non_null(entry);
    bl_status status = bl_schema_import(schema, entry, &err);
    json_decref(entry);
    return status;
}

static void the_stored_form_is_fixed(void **state)
{
    (void)state;
    run("create table t (a dec(4,1) unsigned default 2 key, b enum('x', 0xff00) charset binary "
        "comment 'c') engine InnoDB");
    const char *columns = strstr(stored_table, "\"columns\"");
    char created[sizeof stored_table + 32];
    snprintf(created, sizeof created, "%.*s\"cascades\":\"no\",%s", (int)(columns - stored_table),
             stored_table, columns);
    assert_stored("t", created);
    assert_stored(NULL,
                  "{\"db\":\"d\",\"state\":\"defined\",\"charset\":\"utf8mb4\",\"complete\":true}");
    run("drop table t");
    assert_stored("t", "{\"db\":\"d\",\"table\":\"t\",\"state\":\"absent\"}");
    assert_ok(import(stored_table));
    assert_stored("t", stored_table);
    assert_ok(import("{\"db\":\"d\",\"table\":\"t\",\"state\":\"doubted\",\"doubt\":\"why\"}"));
    assert_string_equal(bl_schema_stale_reason(schema, "d", "t"), "why");
}

static void damaged_entries_are_refused(void **state)
{
    (void)state;
    static const char *const entries[] = {
        "[]",
        "{\"db\":\"d\",\"state\":\"new\"}",
        "{\"db\":\"d\",\"state\":\"defined\",\"charset\":\"none\"}",
        "{\"db\":\"d\",\"table\":\"t\",\"state\":\"defined\"}",
        "{\"db\":\"d\",\"table\":\"t\",\"state\":\"defined\",\"columns\":[{\"name\":\"a\"}]}",
        ("{\"db\":\"d\",\"table\":\"t\",\"state\":\"defined\",\"columns\":[{\"name\":\"a\","
         "\"type\":\"int\"}],"
         "\"keys\":[{\"name\":\"k\",\"columns\":[\"b\"]}]}"),
    };
    for (size_t i = 0; i < BL_COUNT(entries); i++)
        assert_int_equal(import(entries[i]), BL_CORRUPT);
    assert_table("t", "none");
}

static const char dump[] =
    "mysqldump: [Warning] Using a password on the command line interface can't be secure.\n"
    "/*M!999999\\- enable the sandbox mode */ \n"
    "-- Host: localhost    Database: my shop\n"
    "-- Server version\t10.11.19-MariaDB\n"
    "/*!40101 SET NAMES utf8mb4 */;\n"
    "DROP TABLE IF EXISTS `t`;\n"
    "CREATE TABLE `t` (\n  `é;` enum('a;\\'','?') -- it's\n) DEFAULT CHARSET=utf8mb4;\n"
    "INSERT INTO `t` VALUES ('; DROP TABLE t;');\n"
    "DELIMITER $$\n"
    "CREATE PROCEDURE p() BEGIN SELECT 1; DROP TABLE t; END$$\n"
    "DELIMITER ;\n"
    "/*!50001 CREATE TABLE `v` (`a` tinyint) */;\n"
    "/*!50001 DROP TABLE IF EXISTS `v`*/;\n"
    "CREATE DATABASE /*!32312 IF NOT EXISTS*/ `e` /*!40100 DEFAULT CHARACTER SET greek */;\n"
    "USE `e`;\n"
    "CREATE TABLE \"u\" (\"a\" text)";

static void assert_dump_is_read(bl_span text)
{
    bl_schema_free(schema);
    schema = bl_schema_new(false, NULL, NULL);
    assert_ok(bl_schema_load_dump(schema, text, &err));
    assert_string_equal(describe("my shop", "t"), "é; enum<a;'><?>~");
    assert_string_equal(describe("my shop", "v"), "none");
    assert_string_equal(describe("other", "t"), "none");
    assert_string_equal(describe("e", "u"), "a text greek");
}

/* The dump with CRLF, in Latin-1 or, with two bytes a character, in UTF-16. */
static void assert_saved_dump_is_read(const char *mark, size_t width)
{
    bl_buffer saved = {0};
    bl_buffer_text(&saved, mark);
    for (bl_span rest = bl_span_text(dump); rest.size > 0;) {
        int32_t character = bl_text_next(&rest);
        if (character == '\n')
            bl_buffer_le(&saved, '\r', width);
        bl_buffer_le(&saved, (uint64_t)character, width);
    }
    assert_dump_is_read(bl_buffer_view(&saved));
    bl_buffer_clear(&saved);
}

static void dumps_are_read_as_people_save_them(void **state)
{
    (void)state;
    assert_dump_is_read(bl_span_text(dump));
    assert_saved_dump_is_read("", 1);
    assert_saved_dump_is_read("", 2);
    assert_saved_dump_is_read("\xff\xfe", 2);
}

static void each_statement_is_utf8_or_latin1(void **state)
{
    (void)state;
    static const char joined[] = "CREATE TABLE a (`\xe9\x80` int);\n"
                                 "CREATE TABLE b (`é` enum('\xff') charset binary);\n";
    assert_ok(bl_schema_load_dump(schema, bl_span_text(joined), &err));
    assert_string_equal(describe("e", "a"), "é€ int");
    assert_non_null(strstr(describe("e", "b"), "é enum<\xff>"));
}

static void tables_with_no_database_serve_any(void **state)
{
    (void)state;
    assert_ok(bl_schema_load_dump(schema,
                                  bl_span_text("\xef\xbb\xbf"
                                               "CREATE TABLE t (a int);"),
                                  &err));
    run("alter table e.t add b int");
    assert_string_equal(describe("e", "t"), "a int, b int");
    run("drop table f.t");
    assert_string_equal(describe("f", "t"), "none");
    assert_string_equal(describe("g", "t"), "a int");
}

static void a_file_with_no_table_is_refused(void **state)
{
    (void)state;
    assert_int_equal(bl_schema_load_dump(schema, bl_span_text(""), &err), BL_USAGE);
    assert_int_equal(bl_schema_load_dump(schema, bl_span_text("id,name\n1,x\n"), &err), BL_USAGE);
    assert_non_null(strstr(err.message, "mysqldump --no-data"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        schema_test(the_stored_form_is_fixed),
        schema_test(damaged_entries_are_refused),
        schema_test(dumps_are_read_as_people_save_them),
        schema_test(each_statement_is_utf8_or_latin1),
        schema_test(tables_with_no_database_serve_any),
        schema_test(a_file_with_no_table_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
