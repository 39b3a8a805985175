/* What CREATE TABLE and ALTER TABLE make of a definition. */
#include <stdio.h>

#include "schema_fixture.h"

static const bl_column_def *column_at(size_t index)
{
    const bl_table_def *def = bl_schema_table(schema, "d", "t");
    assert_non_null(def);
    assert_true(index < def->column_count);
    return &def->columns[index];
}

static void types_have_synonyms(void **state)
{
    (void)state;
    assert_gives(
        "create table t (a int1, b middleint zerofill, c serial, d float(25), e float(24),"
        " f double precision, g long varbinary, h national char varying(3), i char(2) byte,"
        " j long, k char ascii, l text unicode, m bool, n fixed(3,1), o geomcollection)",
        "a tinyint, b mediumint unsigned, c bigint unsigned!, d double, e float, f double, "
        "g text binary, h varchar utf8mb3, i char binary, j text, k char latin1, "
        "l text ucs2, m tinyint, n decimal, o geometry; c(c)");
    assert_string_equal(column_at(5)->type_name, "DOUBLE PRECISION");
    assert_int_equal(column_at(13)->length, 3);
    assert_int_equal(column_at(13)->scale, 1);
    assert_gives("create table t (a varchar(20000), b varchar(20000) charset latin1)",
                 "a text, b varchar latin1");
}

static void sql_mode_changes_meanings(void **state)
{
    (void)state;
    use_mariadb();
    session.sql_mode = BL_MODE_REAL_AS_FLOAT | BL_MODE_ANSI_QUOTES | BL_MODE_NO_BACKSLASH_ESCAPES;
    assert_gives("create table \"t\" (\"a\"\"\\\" real, b enum('x\\', 'y'))",
                 "a\"\\ float, b enum<x\\><y>");
    session.sql_mode = BL_MODE_ORACLE;
    assert_gives("create table t (a date, b mariadb_schema.date, c number, d number(5), e raw(2),"
                 " f varchar2(3), g clob)",
                 "a datetime, b date, c double, d decimal, e varchar binary, f varchar, g text");
    session.sql_mode = BL_MODE_MAXDB | BL_MODE_MSSQL;
    assert_gives("create table [t] ([a]]b] timestamp)", "a]b datetime");
}

static void versioned_comments_follow_the_server(void **state)
{
    (void)state;
    const char *sql =
        "create table t (a int /*!80000 , b int */ /*!90000 , c /* x */ int */"
        " /*M!100100 , d int */ /*! , e int */ /*!110000 , f int*/ -- , g int\n # , h int\n)";
    assert_gives(sql, "a int, b int, e int");
    use_mariadb();
    assert_gives(sql, "a int, d int, e int");
}

static void labels_are_what_the_server_stores(void **state)
{
    (void)state;
    assert_gives(
        "create table t (a enum('o''k  ', \"\\n\\%\", 0x41, b'1000010', ''),"
        " b set(x'e9', 'é', '語') charset latin1, c enum('x ') charset binary,"
        " d enum('😀') charset utf8)",
        "a enum<o'k><\n\\%><A><B><>, b set<é><é><?> latin1, c enum<x > binary, d enum<?> utf8mb3");
    assert_gives("CREATE TABLE t (a enum('?','b'), b enum('?') charset latin1) START TRANSACTION",
                 "a enum<?>~<b>, b enum<?> latin1");
}

static void labels_lose_what_a_character_set_lacks(void **state)
{
    (void)state;
    assert_gives("create table t (a enum('語한😀') charset gbk, b enum('ｱ丂한') charset ujis)",
                 "a enum<語?\?> gbk, b enum<ｱ丂?> ujis");
    session.client_charset = bl_charset_named("utf8mb3");
    assert_gives("create table t (a enum('x😀y'))", "a enum<x???"
                                                   "?y>");
}

static void trail_bytes_are_no_quotes(void **state)
{
    (void)state;
    session.client_charset = bl_charset_named("sjis");
    assert_gives("create table t (`\x83\x60` enum('\x95\x5c', 'b'))", "チ enum<表><b>");
    assert_string_equal(outcome.sql, "create table t (`チ` enum('表', 'b'))");
    session.client_charset = bl_charset_named("gbk");
    assert_gives("create table t (a enum('\xd5\x5c'))", "a enum<誠>");
    session.client_charset = bl_charset_named("big5");
    assert_gives("create table t (a enum('\xb3\x5c'))", "a enum<許>");
}

static void defaults_are_classed(void **state)
{
    (void)state;
    static const struct {
        bl_default_kind kind;
        const char *text;
    } expected[] = {
        {BL_DEFAULT_NUMBER, "-1.5e3"}, {BL_DEFAULT_TEXT, "éb"},
        {BL_DEFAULT_HEX, "0A"},        {BL_DEFAULT_NOW, NULL},
        {BL_DEFAULT_EXPRESSION, NULL}, {BL_DEFAULT_EXPRESSION, NULL},
        {BL_DEFAULT_NUMBER, "1"},      {BL_DEFAULT_TEXT, "2020-01-02"},
        {BL_DEFAULT_EXPRESSION, NULL}, {BL_DEFAULT_EXPRESSION, NULL},
    };
    use_mariadb();
    run("create table t (a double default -1.5e3, b char(2) default _latin1'\xe9' 'b',"
        " c binary default x'0A', d datetime(3) default now(3) on update now(3),"
        " e int default (a + (1)), f int default case when a is not null then 1 else null end not "
        "null,"
        " g bool default true, h date default date '2020-01-02', i int default next value for d.s,"
        " j int default -`a` comment 'x')");
    for (size_t i = 0; i < BL_COUNT(expected); i++) {
        assert_int_equal(column_at(i)->default_kind, expected[i].kind);
        if (expected[i].text)
            assert_string_equal(column_at(i)->default_text, expected[i].text);
    }
    assert_false(column_at(5)->nullable);
}

static void old_timestamps_are_not_null(void **state)
{
    (void)state;
    session.explicit_defaults_for_timestamp = false;
    assert_gives("create table t (a timestamp, b timestamp, c timestamp null)",
                 "a timestamp!, b timestamp!, c timestamp");
    assert_int_equal(column_at(0)->default_kind, BL_DEFAULT_NOW);
    assert_int_equal(column_at(1)->default_kind, BL_DEFAULT_NONE);
}

static void clauses_speak_of_old_names(void **state)
{
    (void)state;
    run("create table t (a int, b text, É date, key (a), key (a, b(2)), unique (a))");
    assert_gives("alter table t change A b bigint, change b a text, add d int after b, drop key a, "
                 "add key (é)",
                 "b bigint, d int, a text, É date; a_3(b); a_2(b,a); É(É)");
    assert_gives("alter table t rename column a to b, rename column b to a, drop é",
                 "a bigint, d int, b text; a_3(a); a_2(a,b)");
    assert_gives("alter table t modify a int after b, add (e int primary key), modify b text first,"
                 " drop d, add d date after a, algorithm=copy, order by a, b desc",
                 "b text, a int, d date, e int!; PRIMARY(e); a_3(a); a_2(a,b)");
    assert_gives("alter table t drop primary key, drop a, rename key a_2 to z",
                 "b text, d date, e int!; z(b)");
}

static void conditions_look_at_the_old_table(void **state)
{
    (void)state;
    use_mariadb();
    run("create table t (a int, b int)");
    assert_gives("alter table t add if not exists a text first, add if not exists c int,"
                 " add if not exists c text, modify if exists z int, drop if exists y",
                 "a int, b int, c int");
    assert_gives("alter table t drop c, add if not exists c text", "a int, b int");
    assert_gives(
        "set statement max_statement_time=(1) for alter table t add e int, modify e date first",
        "e date, a int, b int");
    run("create unique index k on t (a)");
    assert_gives("create index if not exists k on t (b)", "e date, a int, b int; k(a)");
    assert_gives("create or replace index k using btree on t (b)", "e date, a int, b int; k(b)");
    assert_gives("drop index if exists k on t", "e date, a int, b int");
}

static void character_sets_come_from_the_nearest_default(void **state)
{
    (void)state;
    run("alter database collate greek_bin");
    assert_gives("create table t (a text, b blob, c enum('x'))",
                 "a text greek, b text binary, c enum<x> greek");
    assert_gives("alter table t add d text, default charset = latin2",
                 "a text greek, b text binary, c enum<x> greek, d text latin2");
    assert_gives("alter table t convert to charset cp1251, add e text charset ascii",
                 "a text cp1251, b text binary, c enum<x> cp1251, d text cp1251, e text cp1251");
    assert_gives("alter table t drop a, drop d, drop e, convert to character set default",
                 "b text binary, c enum<x> greek");
    run("alter table t modify c enum('α')");
    assert_gives("alter table t convert to charset utf8mb4", "doubt");
}

static void foreign_keys_make_and_lose_indexes(void **state)
{
    (void)state;
    assert_gives(
        "create table t (a int, b int, constraint c foreign key (a) references p (x)"
        " on delete set null, foreign key (b) references p (x), check (a > b), key ((a + 1)))",
        "a int, b int; c(a); b(b); functional_index()");
    assert_gives("alter table t add unique (b)", "a int, b int; b(b); c(a); functional_index()");
    assert_int_equal(bl_table_def_max_hidden(bl_schema_table(schema, "d", "t")), 1);
}

static void a_unique_key_stands_in_for_the_primary(void **state)
{
    (void)state;
    run("create table t (a int, b char(9) not null, c int not null, unique (a), unique (b(2)), "
        "unique (c))");
    assert_string_equal(bl_table_def_row_key(bl_schema_table(schema, "d", "t"))->name, "c");
    assert_gives("drop index other on t", "doubt");
}

static void versioning_columns_stay_last(void **state)
{
    (void)state;
    use_mariadb();
    run("create table t (a int primary key) with system versioning");
    assert_gives("alter table t add b int",
                 "a int!, b int, row_start timestamp!, row_end timestamp!; PRIMARY(a)");
    assert_true(column_at(3)->implicit && column_at(3)->row_end);
    assert_gives("alter table t drop system versioning", "a int!, b int; PRIMARY(a)");
    assert_gives(
        "create or replace table t (s timestamp(6) as row start, e timestamp(6) generated always "
        "as row end,"
        " a int, period for system_time (s, e), primary key (a, e)) with system versioning",
        "s timestamp!, e timestamp!, a int!; PRIMARY(a)");
    assert_gives("create or replace table t (a int, s date, e date, period for p (s, e), unique "
                 "(a, p without overlaps))",
                 "a int, s date!, e date!; a(a,e,s)");
}

static void a_sequence_is_a_table(void **state)
{
    (void)state;
    use_mariadb();
    run("create sequence t start with 5");
    assert_string_equal(column_at(7)->name, "cycle_count");
    assert_gives("drop sequence t", "none");
}

static void repeat(bl_buffer *sql, const char *format, size_t count)
{
    for (size_t i = 0; i < count; i++)
        bl_buffer_printf(sql, format, i);
}

static void assert_refused(bl_buffer *sql, const char *end, const char *reason)
{
    bl_buffer_text(sql, end);
    assert_gives(bl_buffer_terminated(sql), "doubt");
    assert_non_null(strstr(bl_schema_stale_reason(schema, "d", "t"), reason));
    bl_buffer_clear(sql);
}

static void limits_end_in_doubt(void **state)
{
    (void)state;
    bl_buffer sql = {0};
    bl_buffer_text(&sql, "create table t (");
    repeat(&sql, "c%zu int,", BL_MAX_COLUMNS);
    assert_refused(&sql, "z int)", "4097 columns");
    bl_buffer_text(&sql, "create table t (a enum(");
    repeat(&sql, "'%zu',", BL_MAX_LABELS);
    assert_refused(&sql, "'z'))", "65535 labels");
    bl_buffer_text(&sql, "create table t (a int)");
    repeat(&sql, "%1024zu", BL_MAX_DDL_SIZE / 1024);
    assert_refused(&sql, "", "16777216 bytes");

    bl_buffer_text(&sql, "create table t (a int default ");
    repeat(&sql, "(%zu", 200000);
    repeat(&sql, "%zu)", 200000);
    bl_buffer_text(&sql, ")");
    assert_gives(bl_buffer_terminated(&sql), "a int");
    bl_buffer_clear(&sql);
}

static void a_cut_statement_never_defines_a_table(void **state)
{
    (void)state;
    const char *sql = "create table t (`a` enum('x', x'41') not null default 'x', b decimal(3,1) "
                      "as (1 /* c */), constraint k unique (a(1)))";
    for (size_t cut = 0; cut < strlen(sql); cut++) {
        char *copy = bl_span_dup(bl_span_of(sql, cut));
        run_span(bl_span_of(copy, cut));
        assert_null(bl_schema_table(schema, "d", "t"));
        free(copy);
    }
    assert_gives(sql, "a enum<x><A>!, b decimal; k(a)");
}

static void tables_of_one_shape_change_apart(void **state)
{
    (void)state;
    run("create table first (a int primary key, b enum('x'))");
    run("create table t (a int primary key, b enum('x'))");
    run("create table other (a int primary key, b enum('y'))");
    assert_ptr_equal(column_at(0), bl_schema_table(schema, "d", "first")->columns);
    assert_table("other", "a int!, b enum<y>; PRIMARY(a)");
    run("drop table first");
    run("alter table t rename column b to c");
    run("create table copy like t");
    assert_string_equal(column_at(1)->original_name, "b");
    assert_null(bl_schema_table(schema, "d", "copy")->columns[1].original_name);
}

static void unused_shapes_are_dropped(void **state)
{
    (void)state;
    for (int length = 1; length <= 1000; length++) {
        char sql[64];
        (void)snprintf(sql, sizeof sql, "create table t (a varchar(%d))", length);
        run(sql);
    }
    assert_true(schema->shapes.lenders.count < 100);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        schema_test(types_have_synonyms),
        schema_test(sql_mode_changes_meanings),
        schema_test(versioned_comments_follow_the_server),
        schema_test(labels_are_what_the_server_stores),
        schema_test(labels_lose_what_a_character_set_lacks),
        schema_test(trail_bytes_are_no_quotes),
        schema_test(defaults_are_classed),
        schema_test(old_timestamps_are_not_null),
        schema_test(clauses_speak_of_old_names),
        schema_test(conditions_look_at_the_old_table),
        schema_test(character_sets_come_from_the_nearest_default),
        schema_test(foreign_keys_make_and_lose_indexes),
        schema_test(a_unique_key_stands_in_for_the_primary),
        schema_test(versioning_columns_stay_last),
        schema_test(a_sequence_is_a_table),
        schema_test(tables_of_one_shape_change_apart),
        schema_test(unused_shapes_are_dropped),
        schema_test(limits_end_in_doubt),
        schema_test(a_cut_statement_never_defines_a_table),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
