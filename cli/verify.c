#include <inttypes.h>

#include "cli.h"

static const char *const kind_names[] = {[BL_DIFFERENCE_MISSING] = "missing",
                                         [BL_DIFFERENCE_EXTRA] = "extra",
                                         [BL_DIFFERENCE_CHANGED] = "different",
                                         [BL_DIFFERENCE_TABLE] = "table"};

typedef struct tally {
    bool json;
    uint64_t tables;
    uint64_t rows;
    uint64_t differences;
    uint64_t repaired;
    uint64_t unsettled;
} tally;

static void print_json(const bl_difference *difference)
{
    printf("{\"kind\":\"%s\",\"db\":", kind_names[difference->kind]);
    put_json_string(stdout, difference->db);
    fputs(",\"table\":", stdout);
    put_json_string(stdout, difference->table);
    printf(",\"key\":%s,\"detail\":", difference->key_json ? difference->key_json : "null");
    put_json_string(stdout, difference->detail);
    printf(",\"count\":%" PRIu64 ",\"repaired\":%s}\n", difference->count,
           difference->repaired ? "true" : "false");
}

static void print_part(const char *before, const char *text)
{
    if (!text)
        return;
    fputs(before, stdout);
    put_text(stdout, text);
}

static void print_text(const bl_difference *difference)
{
    printf("%-9s", kind_names[difference->kind]);
    print_part(" ", difference->db);
    print_part(".", difference->table);
    print_part(" ", difference->key);
    print_part(difference->kind == BL_DIFFERENCE_TABLE ? " " : ": ", difference->detail);
    if (difference->count > 1)
        printf(" (%" PRIu64 " times)", difference->count);
    puts(difference->repaired ? " (repaired)" : "");
}

static void on_difference(void *user, const bl_difference *difference)
{
    tally *found = user;
    found->differences += difference->count;
    found->repaired += difference->repaired ? difference->count : 0;
    if (found->json)
        print_json(difference);
    else
        print_text(difference);
}

static void on_table(void *user, const bl_verified_table *table)
{
    tally *found = user;
    found->tables++;
    found->rows += table->rows;
    found->unsettled += table->unsettled;
}

static void print_summary(const tally *found)
{
    bool is_equal = found->differences == found->repaired;
    if (found->json) {
        printf("{\"kind\":\"summary\",\"equal\":%s,\"tables\":%" PRIu64 ",\"rows\":%" PRIu64
               ",\"differences\":%" PRIu64 ",\"repaired\":%" PRIu64 ",\"unsettled\":%" PRIu64 "}\n",
               is_equal ? "true" : "false", found->tables, found->rows, found->differences,
               found->repaired, found->unsettled);
        return;
    }
    printf("%s: %" PRIu64 " row%s in %" PRIu64 " table%s", is_equal ? "equal" : "not equal",
           found->rows, plural(found->rows), found->tables, plural(found->tables));
    if (found->differences > 0)
        printf(", %" PRIu64 " difference%s, %" PRIu64 " repaired", found->differences,
               plural(found->differences), found->repaired);
    putchar('\n');
}

bl_status run_verify(const invocation *call, bl_error *err)
{
    tally found = {.json = call->json};
    bl_status status = take_input(call, call->operand_count, INPUT_SERVER, err);
    if (status == BL_OK)
        status = bl_verify(call->config, on_difference, on_table, &found, err);
    if (status != BL_OK)
        return status;
    print_summary(&found);
    uint64_t left = found.differences - found.repaired;
    if (left == 0)
        return flush_output(err);
    return fail(err, BL_BLOCKED, "the target is not equal to the source: %" PRIu64 " difference%s",
                left, plural(left));
}
