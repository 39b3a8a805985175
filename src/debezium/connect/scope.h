/*
 * Memory and cached results that live as long as one table, one change or the whole run. The names
 * in this folder start with bl_kc, for Kafka Connect, whose data model it implements.
 */
#ifndef BL_DEBEZIUM_CONNECT_SCOPE_H
#define BL_DEBEZIUM_CONNECT_SCOPE_H

#include "base/arena.h"
#include "base/buffer.h"

typedef struct bl_kc_cached {
    struct bl_kc_cached *next;
    const void *owner;
    const void *subject;
    void *result;
} bl_kc_cached;

typedef struct bl_kc_owned bl_kc_owned;

/* A zeroed struct is empty. Like a bl_buffer, it remembers running out of memory. */
typedef struct bl_kc_scope {
    bl_arena arena;
    bl_kc_cached *cache;
    bl_kc_owned *owned;
    bl_buffer text; /* see bl_kc_text_start */
    bool failed;
} bl_kc_scope;

/* Empties the scope. The first keeps its memory. */
void bl_kc_scope_reset(bl_kc_scope *scope);
void bl_kc_scope_clear(bl_kc_scope *scope);

/* NULL if out of memory. Only the second zeroes the memory. */
void *bl_kc_take(bl_kc_scope *scope, size_t size);
void *bl_kc_new(bl_kc_scope *scope, size_t count, size_t size);

/* Room for one more item in an array that was grown only by this function. It may move. */
void *bl_kc_grow(bl_kc_scope *scope, void *items, size_t count, size_t size);

/* These give "" if out of memory. */
const char *bl_kc_copy_text(bl_kc_scope *scope, bl_span text);
BL_PRINTF(2, 3) const char *bl_kc_printf(bl_kc_scope *scope, const char *format, ...);

/* An empty buffer to write into, and then a copy of it that ends in a zero byte. */
bl_buffer *bl_kc_text_start(bl_kc_scope *scope);
bl_span bl_kc_text_end(bl_kc_scope *scope);

/* Frees `object` with the scope. False if out of memory, and then it is freed at once. */
bool bl_kc_own(bl_kc_scope *scope, void *object, void (*free_object)(void *));

/* What `owner` has worked out for `subject`, usually a schema; or NULL. */
static inline void *bl_kc_cache_get(const bl_kc_scope *scope, const void *owner,
                                    const void *subject)
{
    for (const bl_kc_cached *at = scope->cache; at; at = at->next) {
        if (at->owner == owner && at->subject == subject)
            return at->result;
    }
    return NULL;
}

void bl_kc_cache_put(bl_kc_scope *scope, const void *owner, const void *subject, void *result);

BL_MUST_USE static inline bl_status bl_kc_scope_check(const bl_kc_scope *scope, bl_error *err)
{
    return scope->failed ? bl_fail_memory(err) : BL_OK;
}

#endif
