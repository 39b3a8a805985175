/*
 * For LD_PRELOAD with glibc. Fails the allocation whose number, from 1, is in FAIL_ALLOCATION, and
 * ends standard error with the number of allocations and of the blocks that were never freed.
 */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE /* NOLINT(bugprone-reserved-identifier) */
#endif
#include <errno.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

void *glibc_malloc(size_t size) __asm__("__libc_malloc");
void *glibc_calloc(size_t count, size_t size) __asm__("__libc_calloc");
void *glibc_realloc(void *block, size_t size) __asm__("__libc_realloc");
void glibc_free(void *block) __asm__("__libc_free");
void glibc_free_caches(void) __asm__("__libc_freeres");

static bool started; /* the loader and the libraries' constructors are not under test */
static long failing;
static atomic_long asked;
static atomic_long unfreed;

static bool fails(void)
{
    if (!started || ++asked != failing)
        return false;
    errno = ENOMEM;
    return true;
}

static void *counted(void *block)
{
    unfreed += block != NULL;
    return block;
}

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): glibc's names are reserved */
void *malloc(size_t size)
{
    return fails() ? NULL : counted(glibc_malloc(size));
}

void *calloc(size_t count, size_t size)
{
    return fails() ? NULL : counted(glibc_calloc(count, size));
}

void free(void *block)
{
    unfreed -= block != NULL;
    glibc_free(block);
}

void *realloc(void *block, size_t size)
{
    if (!block)
        return malloc(size);
    if (size > 0)
        return fails() ? NULL : glibc_realloc(block, size);
    free(block);
    return NULL;
}
/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */

static void report(int status, void *unused)
{
    (void)status;
    (void)unused;
    char line[80];
    started = false;
    glibc_free_caches();
    int size =
        snprintf(line, sizeof line, "allocations: %ld, unfreed: %ld\n", (long)asked, (long)unfreed);
    (void)!write(STDERR_FILENO, line, (size_t)size);
}

/* Registered this early, the report comes after every destructor. */
__attribute__((constructor)) static void start(void)
{
    const char *number = getenv("FAIL_ALLOCATION");
    failing = number ? strtol(number, NULL, 10) : 0;
    started = on_exit(report, NULL) == 0;
}
