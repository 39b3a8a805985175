/* The conditions of --where as text, before any table is known. */
#ifndef BL_CHANGE_WHERE_TERMS_H
#define BL_CHANGE_WHERE_TERMS_H

#include "base/buffer.h"
#include "base/text_list.h"

typedef enum bl_term_image {
    BL_TERM_EITHER,
    BL_TERM_BEFORE,
    BL_TERM_AFTER
} bl_term_image;

/* How a term follows the one before it. */
typedef enum bl_term_join {
    BL_TERM_STARTS, /* it is the first of a --where */
    BL_TERM_AND,
    BL_TERM_OR
} bl_term_join;

/* How a column's value relates to a typed one. */
enum {
    BL_IS_LESS = 1,
    BL_IS_EQUAL = 2,
    BL_IS_GREATER = 4
};

/* One comparison of a column. */
typedef struct bl_term {
    bl_term_join join;
    bl_term_image image;
    bl_text_list name;   /* [[DB.]TABLE.]COLUMN */
    bl_text_list values; /* it must relate to one of these. None stands for IS NULL */
    unsigned relations;
    bool negated;
} bl_term;

/* Appends one --where to a buffer of bl_term. */
BL_MUST_USE bl_status bl_terms_parse(const char *text, bl_buffer *terms, bl_error *err);
void bl_terms_clear(bl_buffer *terms);

static inline size_t bl_terms_count(const bl_buffer *terms)
{
    return terms->size / sizeof(bl_term);
}

static inline const char *bl_term_column(const bl_term *term)
{
    return term->name.items[term->name.count - 1];
}

#endif
