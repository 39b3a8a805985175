/* Shows the library's JSON as tables. */
#include <jansson.h>
#include <stdlib.h>

#include "cli.h"

enum {
    BAR_WIDTH = 50
};

static const char *const op_names[] = {"insert", "update", "delete"};

static long long number_of(const json_t *object, const char *name)
{
    return json_integer_value(json_object_get(object, name));
}

/* NULL if the member is null. */
static const char *text_of(const json_t *object, const char *name)
{
    return json_string_value(json_object_get(object, name));
}

static void print_counts(const json_t *object)
{
    static const char *const units[] = {"B", "KiB", "MiB", "GiB", "TiB"};
    double size = (double)number_of(object, "bytes");
    size_t unit = 0;
    for (; size >= 1024 && unit + 1 < COUNT(units); unit++)
        size /= 1024;
    printf("%11lld %7.*f %-3s  ", number_of(object, "changes"), unit > 0, size, units[unit]);
}

static void print_member(const char *before, const json_t *object, const char *name)
{
    if (!text_of(object, name))
        return;
    fputs(before, stdout);
    put_text(stdout, text_of(object, name));
}

static void print_tables(const json_t *tables)
{
    printf("\nBy table\n%11s %11s  %-9s  table\n", "changes", "bytes", "operation");
    for (size_t i = 0; i < json_array_size(tables); i++) {
        const json_t *table = json_array_get(tables, i);
        for (size_t op = 0; op < COUNT(op_names); op++) {
            const json_t *counts = json_object_get(table, op_names[op]);
            if (number_of(counts, "changes") == 0)
                continue;
            print_counts(counts);
            printf("%-9s", op_names[op]);
            print_member("  ", table, "db");
            print_member(".", table, "table");
            putchar('\n');
        }
    }
}

static void print_place(const json_t *item)
{
    print_member("", item, "time");
    print_member("  ", item, "file");
    printf(":%lld", number_of(item, "pos"));
    print_member("  GTID ", item, "gtid");
    if (number_of(item, "thread") != 0)
        printf("  thread %lld", number_of(item, "thread"));
}

static void print_transaction(const json_t *item)
{
    print_counts(item);
    printf("%7lld  ", number_of(item, "seconds"));
    print_place(item);
    printf("\n%34s", "");
    print_member("", item, "db");
    print_member(".", item, "table");
    if (number_of(item, "tables") > 1)
        printf(" and %lld more", number_of(item, "tables") - 1);
    const char *before = ": ";
    for (size_t op = 0; op < COUNT(op_names); op++) {
        long long count = number_of(json_object_get(item, op_names[op]), "changes");
        if (count > 0)
            printf("%s%lld %s%s", before, count, op_names[op], plural((uint64_t)count));
        before = count > 0 ? ", " : before;
    }
    print_member("; ", item, "query");
    putchar('\n');
}

/* The lists are sorted, so this leaves out the transactions for which `measure` is 0. */
static void print_ranking(const char *title, const json_t *list, const char *measure)
{
    for (size_t i = 0; number_of(json_array_get(list, i), measure) > 0; i++) {
        if (i == 0)
            printf("\n%s\n%11s %11s  %7s  committed, position\n", title, "changes", "bytes",
                   "seconds");
        print_transaction(json_array_get(list, i));
    }
}

static void print_removals(const json_t *list)
{
    if (json_array_size(list) > 0)
        puts("\nLatest statements that removed rows without logging them");
    for (size_t i = 0; i < json_array_size(list); i++) {
        fputs("  ", stdout);
        print_place(json_array_get(list, i));
        print_member("\n    ", json_array_get(list, i), "sql");
        putchar('\n');
    }
}

static void print_minutes(const json_t *minutes)
{
    long long most = 1;
    for (size_t i = 0; i < json_array_size(minutes); i++) {
        long long changes = number_of(json_array_get(minutes, i), "changes");
        most = changes > most ? changes : most;
    }
    printf("\nBy minute, where there were changes\n%11s %11s  minute\n", "changes", "bytes");
    for (size_t i = 0; i < json_array_size(minutes); i++) {
        const json_t *minute = json_array_get(minutes, i);
        print_counts(minute);
        print_member("", minute, "time");
        putchar(' ');
        for (long long left = number_of(minute, "changes") * BAR_WIDTH; left > 0; left -= most)
            putchar('#');
        putchar('\n');
    }
}

static void print_hint(const json_t *largest)
{
    fputs("\nTo take back the largest transaction, run `binlane undo` on the same log with",
          stdout);
    if (text_of(largest, "gtid")) {
        print_member(" --gtid ", largest, "gtid");
    } else {
        print_member(" --from ", largest, "file");
        printf(":%lld", number_of(largest, "pos"));
        print_member(" --until ", largest, "file");
        printf(":%lld", number_of(largest, "end"));
    }
    putchar('\n');
}

static void print_stats(const json_t *stats)
{
    long long changes = number_of(stats, "changes");
    long long transactions = number_of(stats, "transactions");
    printf("%lld change%s in %lld transaction%s\n", changes, plural((uint64_t)changes),
           transactions, plural((uint64_t)transactions));
    if (changes > 0) {
        print_tables(json_object_get(stats, "tables"));
        print_minutes(json_object_get(stats, "minutes"));
    }
    print_ranking("Largest transactions", json_object_get(stats, "largest"), "changes");
    print_ranking("Longest transactions", json_object_get(stats, "longest"), "seconds");
    print_removals(json_object_get(stats, "removals"));
    if (changes > 0)
        print_hint(json_array_get(json_object_get(stats, "largest"), 0));
}

bl_status run_stats(const invocation *call, bl_error *err)
{
    char *text = NULL;
    bl_status status = take_input(call, call->operand_count, INPUT_SERVER | INPUT_FILES, err);
    if (status == BL_OK)
        status = bl_stats(call->config, &text, err);
    json_t *stats = status == BL_OK && !call->json ? json_loads(text, 0, NULL) : NULL;
    if (stats)
        print_stats(stats);
    else if (status == BL_OK)
        puts(text);
    json_decref(stats);
    free(text);
    return status;
}
