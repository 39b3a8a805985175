#include "debezium/connect/scope.h"

#include <stdarg.h>
#include <stdio.h>

struct bl_kc_owned {
    bl_kc_owned *next;
    void *object;
    void (*free_object)(void *);
};

void bl_kc_scope_reset(bl_kc_scope *scope)
{
    for (; scope->owned; scope->owned = scope->owned->next)
        scope->owned->free_object(scope->owned->object);
    scope->cache = NULL;
    scope->failed = false;
    bl_arena_reset(&scope->arena);
}

void bl_kc_scope_clear(bl_kc_scope *scope)
{
    bl_kc_scope_reset(scope);
    bl_arena_clear(&scope->arena);
    bl_buffer_clear(&scope->text);
}

void *bl_kc_take(bl_kc_scope *scope, size_t size)
{
    void *piece = bl_arena_take(&scope->arena, size);
    scope->failed |= !piece;
    return piece;
}

void *bl_kc_new(bl_kc_scope *scope, size_t count, size_t size)
{
    void *piece = bl_kc_take(scope, count * size);
    return piece ? memset(piece, 0, count * size) : NULL;
}

/* The capacity is the next power of two, so it need not be stored. */
void *bl_kc_grow(bl_kc_scope *scope, void *items, size_t count, size_t size)
{
    enum {
        FIRST_CAPACITY = 4
    };
    if (count > 0 && (count < FIRST_CAPACITY || (count & (count - 1)) != 0))
        return items;
    void *larger = bl_kc_take(scope, (count > 0 ? 2 * count : FIRST_CAPACITY) * size);
    return larger && count > 0 ? memcpy(larger, items, count * size) : larger;
}

const char *bl_kc_copy_text(bl_kc_scope *scope, bl_span text)
{
    char *copy = bl_kc_take(scope, text.size + 1);
    return copy && bl_span_copy(text, copy, text.size + 1) ? copy : "";
}

const char *bl_kc_printf(bl_kc_scope *scope, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    size_t room = (size_t)vsnprintf(NULL, 0, format, arguments) + 1;
    va_end(arguments);
    char *text = bl_kc_take(scope, room);
    if (!text)
        return "";
    va_start(arguments, format);
    (void)vsnprintf(text, room, format, arguments);
    va_end(arguments);
    return text;
}

bl_buffer *bl_kc_text_start(bl_kc_scope *scope)
{
    bl_buffer_reset(&scope->text);
    return &scope->text;
}

bl_span bl_kc_text_end(bl_kc_scope *scope)
{
    const char *copy = bl_kc_copy_text(scope, bl_buffer_view(&scope->text));
    scope->failed |= scope->text.failed;
    return bl_span_of(copy, scope->failed ? 0 : scope->text.size);
}

bool bl_kc_own(bl_kc_scope *scope, void *object, void (*free_object)(void *))
{
    bl_kc_owned *entry = bl_kc_take(scope, sizeof *entry);
    if (!entry) {
        free_object(object);
        return false;
    }
    *entry = (bl_kc_owned){scope->owned, object, free_object};
    scope->owned = entry;
    return true;
}

void bl_kc_cache_put(bl_kc_scope *scope, const void *owner, const void *subject, void *result)
{
    bl_kc_cached *entry = bl_kc_take(scope, sizeof *entry);
    if (!entry)
        return;
    *entry = (bl_kc_cached){scope->cache, owner, subject, result};
    scope->cache = entry;
}
