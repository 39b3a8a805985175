/* The parser for files of key=value lines. A dialect describes each format's syntax. */
#ifndef BL_BASE_KEY_VALUE_H
#define BL_BASE_KEY_VALUE_H

#include "base/buffer.h"

typedef enum bl_quoting {
    BL_QUOTING_NONE,   /* quotes and comment characters are part of the value */
    BL_QUOTING_SIMPLE, /* quotes surround the whole value; a comment starts after white space */
    BL_QUOTING_MYSQL   /* quotes may open anywhere; a # outside them starts a comment */
} bl_quoting;

typedef enum bl_groups {
    BL_GROUPS_NONE,    /* [ is an ordinary character */
    BL_GROUPS_IGNORED, /* a line that starts with [ is skipped */
    BL_GROUPS_NAMED    /* [name] starts a group */
} bl_groups;

typedef struct bl_dialect {
    const char *comment_starts;
    const char *key_ends;  /* each of these characters ends a key */
    const char *directive; /* a line that starts with this is passed on whole; may be NULL */
    const char *escapes;   /* pairs: a character after a backslash, and its meaning; may be NULL */
    bl_quoting quoting;
    bl_groups groups;
    bool needs_equals; /* otherwise a colon or white space also separates key and value */
    /* \uXXXX, continuation lines, escapes in keys, and any other \x is x. */
    bool java_escapes;
} bl_dialect;

/* The spans are valid during the callback. */
typedef struct bl_entry {
    size_t line;
    bl_span group;
    bl_span key;   /* the whole line of a directive */
    bl_span value; /* without quotes, comment and escapes */
    bool has_value;
    bool is_directive;
} bl_entry;

typedef bl_status bl_entry_fn(void *user, const bl_entry *entry, bl_error *err);

/*
 * Calls `on_entry` for each entry of `text`, whose lines end in LF. Stops at the first error, its
 * own or the callback's, and puts "PATH, line N: " before the message.
 */
BL_MUST_USE bl_status bl_key_values_parse(const bl_dialect *dialect, const char *path, bl_span text,
                                          bl_entry_fn *on_entry, void *user, bl_error *err);

#endif
