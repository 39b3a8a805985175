#include "base/text_list.h"

#include <stdlib.h>
#include <string.h>

void bl_text_wipe(char *text)
{
    if (text)
        explicit_bzero(text, strlen(text));
    free(text);
}

bool bl_text_list_add(bl_text_list *list, const char *item)
{
    char **items = realloc(list->items, (list->count + 1) * sizeof *items);
    if (!items)
        return false;
    list->items = items;
    items[list->count] = strdup(item);
    if (!items[list->count])
        return false;
    list->count++;
    return true;
}

bool bl_text_list_add_all(bl_text_list *list, const bl_text_list *more)
{
    bool ok = true;
    for (size_t i = 0; ok && i < more->count; i++)
        ok = bl_text_list_add(list, more->items[i]);
    return ok;
}

void bl_text_list_clear(bl_text_list *list)
{
    for (size_t i = 0; i < list->count; i++)
        bl_text_wipe(list->items[i]);
    free(list->items);
    *list = (bl_text_list){0};
}
