/*
 * Prints the changes that a server has logged since the last run.
 *
 *     cc changes.c $(pkg-config --cflags --libs binlane) -o changes
 *     ./changes mysql://user:password@host changes.state
 */
#include <binlane/binlane.h>
#include <inttypes.h>
#include <stdio.h>

static void print_value(const bl_value *value)
{
    size_t size = 0;
    const uint8_t *bytes = bl_value_bytes(value, &size);
    switch (bl_value_type_of(value)) {
    case BL_VALUE_NULL:
        printf("NULL");
        break;
    case BL_VALUE_INT:
        printf("%" PRId64, bl_value_int(value));
        break;
    case BL_VALUE_DECIMAL:
    case BL_VALUE_TEXT:
        printf("%.*s", (int)size, (const char *)bytes);
        break;
    default:
        printf("(another type)");
    }
}

static void print_change(const bl_change *change)
{
    char cursor[BL_CURSOR_SIZE];
    printf("%s %s.%s", bl_change_cursor(change, cursor), bl_change_db(change),
           bl_change_table(change));
    for (size_t i = 0; i < bl_change_column_count(change); i++) {
        const bl_value *after = bl_change_after(change, i);
        printf(" %s%s=", after ? "" : "-", bl_change_column_name(change, i));
        print_value(after ? after : bl_change_before(change, i));
    }
    printf("\n");
}

static bl_status follow(const bl_config *config, bl_error *err)
{
    bl_changes *changes = NULL;
    const bl_change *change = NULL;
    bl_status status = bl_changes_open(config, &changes, err);
    while (status == BL_OK && (status = bl_changes_next(changes, -1, &change, err)) == BL_OK)
        print_change(change);
    /* Commit only what is safely out. */
    if (status == BL_END && fflush(stdout) == 0)
        status = bl_changes_commit(changes, err);
    bl_changes_free(changes);
    return status;
}

int main(int argc, char **argv)
{
    bl_error err = {.message = "usage: changes URL STATE"};
    bl_config *config = bl_config_new();
    bool done = config && argc == 3 && bl_config_set(config, "url", argv[1], &err) == BL_OK &&
                bl_config_set(config, "state", argv[2], &err) == BL_OK &&
                bl_config_set(config, "until", "end", &err) == BL_OK &&
                follow(config, &err) == BL_OK;
    if (!done)
        (void)fprintf(stderr, "%s\n", err.message);
    bl_config_free(config);
    return done ? 0 : 1;
}
