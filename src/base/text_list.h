/* A list of strings, as an option that can be repeated gives. */
#ifndef BL_BASE_TEXT_LIST_H
#define BL_BASE_TEXT_LIST_H

#include <stdbool.h>
#include <stddef.h>

typedef struct bl_text_list {
    char **items;
    size_t count;
} bl_text_list;

/* Copies the item. False without memory. */
bool bl_text_list_add(bl_text_list *list, const char *item);
bool bl_text_list_add_all(bl_text_list *list, const bl_text_list *more);
void bl_text_list_clear(bl_text_list *list);

/* Zeroes the string and frees it, since any option may hold a password. Accepts NULL. */
void bl_text_wipe(char *text);

#endif
