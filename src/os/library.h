/*
 * Client libraries are loaded on demand, so that a program which does not use one need not have it.
 */
#ifndef BL_OS_LIBRARY_H
#define BL_OS_LIBRARY_H

#include "base/error.h"

/* A function's name, and where its address goes in a struct of function pointers. */
typedef struct bl_library_function {
    const char *name;
    size_t offset;
} bl_library_function;

/* The library is never closed, since it sets up others in ways that cannot be undone. */
BL_MUST_USE bl_status bl_library_load(const char *file, const bl_library_function *functions,
                                      size_t count, void *api, bl_error *err);

#endif
