/* What every unit test needs: cmocka, a seeded generator and span assertions. */
#ifndef BL_TESTS_UNIT_H
#define BL_TESTS_UNIT_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "base/error.h"
#include "base/span.h"

/* SplitMix64, so that a seed gives the same cases everywhere. */
static inline uint64_t next_random(uint64_t *seed)
{
    uint64_t mixed = (*seed += 0x9e3779b97f4a7c15U);
    mixed = (mixed ^ (mixed >> 30)) * 0xbf58476d1ce4e5b9U;
    mixed = (mixed ^ (mixed >> 27)) * 0x94d049bb133111ebU;
    return mixed ^ (mixed >> 31);
}

#define assert_ok(call) assert_int_equal((call), BL_OK)

#define assert_span_equal(span, text)                                          \
    do {                                                                       \
        bl_span actual_ = (span);                                              \
        if (!bl_span_is(actual_, (text)))                                      \
            fail_msg("\"%.*s\" is not \"%s\"", BL_SPAN_ARGS(actual_), (text)); \
    } while (0)

#endif
