/* What the fuzzers share. */
#ifndef BL_TESTS_FUZZ_H
#define BL_TESTS_FUZZ_H

#include <stdlib.h>

#include "base/error.h"
#include "base/span.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static inline void require(bool condition)
{
    if (!condition)
        abort();
}

/*
 * fake_files.c. Replaces the file system and the environment. The input is split at the byte 0x1c
 * into the files "main" and "other"; every folder holds "other", and no further file exists.
 */
void fake_files_set(bl_span input);

#endif
