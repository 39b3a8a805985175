/* The kind of each statement, its effects, and what becomes of unknown and doubted tables. */
#include "schema_fixture.h"

/*
 * "kind effect db.table", with "=" for no reshaping, "-" for unlogged rows and "?" for if_absent.
 */
static const char *effects_of(const char *sql)
{
    static const char *const kinds[] = {"other", "ddl", "truncate", "dml"};
    static const char *const effects[] = {"create", "alter", "drop", "rename", "rows"};
    run(sql);
    bl_buffer_reset(&line);
    bl_buffer_printf(&line, "%s%s", kinds[outcome.kind], outcome.any_table ? " any" : "");
    for (size_t i = 0; i < outcome.effect_count; i++) {
        const bl_effect *effect = &outcome.effects[i];
        bool same = !effect->reshapes && effect->kind != BL_EFFECT_ROWS;
        bl_buffer_printf(&line, " %s ", effects[effect->kind]);
        if (effect->old_table)
            bl_buffer_printf(&line, "%s.%s>", effect->old_db, effect->old_table);
        bl_buffer_printf(&line, "%s.%s%s%s%s", effect->db, effect->table ? effect->table : "*",
                         same ? "=" : "", effect->unlogged_rows ? "-" : "",
                         effect->if_absent ? "?" : "");
    }
    return bl_buffer_terminated(&line);
}

#define assert_effects(sql, expected) assert_string_equal(effects_of(sql), (expected))

static void other_statements_are_never_shown(void **state)
{
    (void)state;
    static const char *const statements[] = {
        "CREATE USER 'u'@'%' IDENTIFIED WITH 'x' AS 'hash'",
        "ALTER USER u IDENTIFIED BY 'p'",
        "SET PASSWORD FOR u = 'hash'",
        "GRANT ALL ON t TO u",
        "RENAME USER a TO b",
        "CREATE DEFINER=`a`@`b` TRIGGER x BEFORE INSERT ON t FOR EACH ROW DELETE FROM u",
        "CREATE OR REPLACE ALGORITHM=MERGE VIEW t AS SELECT 1",
        "DROP VIEW t",
        "CREATE SERVER s FOREIGN DATA WRAPPER mysql OPTIONS (PASSWORD 'p')",
        "CREATE SPATIAL REFERENCE SYSTEM 9 NAME 'n'",
        "CREATE TEMPORARY TABLE t (z int)",
        "DROP /*!40005 TEMPORARY */ TABLE IF EXISTS t",
        "FLUSH PRIVILEGES",
        "ANALYZE TABLE t",
        "OPTIMIZE TABLE t",
        "# Dummy event",
        "",
    };
    run("create table t (a int)");
    for (size_t i = 0; i < BL_COUNT(statements); i++) {
        assert_effects(statements[i], "other");
        assert_null(outcome.sql);
    }
    assert_table("t", "a int");
}

static void dml_names_what_it_may_write(void **state)
{
    (void)state;
    assert_effects("insert low_priority ignore into e.t select * from u", "dml rows e.t");
    assert_effects("/* c */ replace 2024a values (1)", "dml rows d.2024a");
    assert_effects("update a x use index for join (i, j) join (b, e.c) on f(x.set, 1), (select p, "
                   "q from z) y set p = 1, q = 2",
                   "dml rows d.a rows d.b rows e.c");
    assert_effects("delete from x, y using a x join b y using (id) where 1",
                   "dml rows d.a rows d.b");
    assert_effects("delete x from a x join b using (id)", "dml rows d.a rows d.b");
    assert_effects("with c as (select 1) delete from a order by p, q", "dml rows d.a");
    assert_effects("load data infile 'f' replace into table a", "dml rows d.a");
    assert_effects("analyze format=json update a set b = 1", "dml rows d.a");
    assert_effects("SELECT `d`.`f`(1)", "dml any");
    assert_effects("call p()", "dml any");
    assert_effects("frobnicate t", "dml any");
    assert_effects("create frobnicator t", "dml any");
    assert_null(outcome.sql);
    assert_effects("create table t (a int) as (select 1 b)", "dml create d.t rows d.t");
    assert_table("t", "doubt");
    assert_effects("truncate e.1", "truncate rows e.1");
}

static void only_some_changes_reshape(void **state)
{
    (void)state;
    assert_effects("alter table u.t add index (a), engine=InnoDB comment 'c' auto_increment 5",
                   "ddl alter u.t=");
    assert_effects("create unique index i on u.t (a)", "ddl alter u.t=");
    assert_effects("drop index `PRIMARY` on u.t", "ddl alter u.t");
    assert_effects("alter table u.t charset latin1", "ddl alter u.t");
    assert_effects("alter table u.t add index (a), frobnicate", "ddl alter u.t");
    assert_string_equal(describe("u", "t"), "none");
}

static void partition_operations_move_rows(void **state)
{
    (void)state;
    run("create table t (a int) partition by range (a) (partition p values less than (5))");
    assert_effects("alter table t add partition (partition q values less than (9))",
                   "ddl alter d.t=");
    assert_effects("alter table t drop partition p, q", "ddl alter d.t=-");
    assert_effects("alter table t truncate partition all", "ddl alter d.t=-");
    assert_effects("alter table t import tablespace", "ddl alter d.t=-");
    assert_effects("alter ignore table t add unique (a)", "ddl alter d.t=-");
    assert_effects("alter table t exchange partition p with table e.x",
                   "ddl alter d.t=- alter e.x=-");
    assert_effects("alter table t convert partition p to table x", "ddl alter d.t=- create d.x-");
    assert_table("x", "a int; a(a)");
    assert_effects("alter table t convert table x to partition p values less than (5)",
                   "ddl alter d.t=- drop d.x-");
}

static void renames_happen_in_order(void **state)
{
    (void)state;
    run("create table t (a int)");
    run("create table _new (like t)");
    run("alter table _new add b int");
    assert_effects("rename /* tool */ table t to e.old, _new to t",
                   "ddl rename d.t>e.old rename d._new>d.t");
    assert_table("t", "a int, b int");
    assert_table("_new", "none");
    assert_string_equal(bl_schema_table(schema, "e", "old")->name, "old");
    assert_gives("rename table t to x, u.unknown to t", "none");
}

static void a_doubt_follows_its_table(void **state)
{
    (void)state;
    run("create table t (a int)");
    run("create table u (a int)");
    assert_gives("alter table t add b hyperint, rename to v", "none");
    assert_string_equal(bl_schema_stale_reason(schema, "d", "v"),
                        "ALTER TABLE was not followed: \"hyperint\" is not understood");
    assert_table("u", "a int");
    assert_gives("create table t like v", "doubt");
    assert_gives("alter table t add c int", "doubt");
    assert_gives("create table if not exists t (a int)", "doubt");
    assert_gives("drop table if exists t, v", "none");
    run("alter table u drop missing");
    assert_table("u", "doubt");
}

static void if_not_exists_proves_only_what_was_absent(void **state)
{
    (void)state;
    assert_effects("create table if not exists t (a int)", "ddl create d.t");
    assert_gives("create table if not exists t (b int)", "a int");
    bl_schema_forget(schema, "d", "t");
    assert_effects("create table if not exists t (a int)", "ddl create d.t?");
    assert_effects("create database if not exists e", "ddl create e.*?");
    assert_effects("create table if not exists e.t (a int)", "ddl create e.t?");
    run("drop table e.t");
    assert_effects("create table if not exists e.t (a int)", "ddl create e.t");
    assert_effects("drop schema e", "ddl drop e.* drop e.t");
    assert_effects("create database if not exists e", "ddl create e.*");
    assert_effects("create table if not exists e.u (a int)", "ddl create e.u");
}

static bl_status answer_greek(void *user, const char *db, const bl_charset **out, bl_error *error)
{
    (void)user;
    *out = bl_charset_named("greek");
    return strcmp(db, "d") == 0 ? BL_OK : bl_fail(error, BL_FAILED, "no answer");
}

static void names_fold_and_databases_are_asked_for(void **state)
{
    (void)state;
    bl_schema_free(schema);
    schema = bl_schema_new(true, answer_greek, NULL);
    assert_effects("create table D.ÄT (Col text)", "ddl create d.ät");
    assert_table("Ät", "Col text greek");
    assert_effects("create table e.t (a text) charset latin1", "ddl create e.t");
    bl_outcome_clear(&outcome);
    session.sql = bl_span_text("create table e.u (a text)");
    assert_int_equal(bl_schema_apply(schema, &session, &outcome, &err), BL_FAILED);
}

static void passwords_are_blanked(void **state)
{
    (void)state;
    run("create table t (password text comment 'the password') connection='mysql://u:secret@h/d/t'"
        " `PASSWORD`=\"secret\" comment 'user \"u\", password \"secret\"'");
    assert_string_equal(outcome.sql, "create table t (password text comment 'the password') "
                                     "connection='' `PASSWORD`=\"\" comment ''");
    assert_string_equal(bl_schema_table(schema, "d", "t")->comment, "");
    run("alter table t change `password` `secret` text");
    assert_string_equal(outcome.sql, "alter table t change `password` `secret` text");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        schema_test(other_statements_are_never_shown),
        schema_test(dml_names_what_it_may_write),
        schema_test(only_some_changes_reshape),
        schema_test(partition_operations_move_rows),
        schema_test(renames_happen_in_order),
        schema_test(a_doubt_follows_its_table),
        schema_test(if_not_exists_proves_only_what_was_absent),
        schema_test(names_fold_and_databases_are_asked_for),
        schema_test(passwords_are_blanked),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
