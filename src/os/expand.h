/* The expander for ${...} references in configuration values. */
#ifndef BL_OS_EXPAND_H
#define BL_OS_EXPAND_H

#include "base/buffer.h"

/* ${NAME} or ${NAME:ARGUMENT} */
typedef struct bl_reference {
    bl_span whole;
    bl_span name;
    bl_span argument;
} bl_reference;

typedef struct bl_expansion {
    /* Appends what the reference stands for. */
    bl_status (*resolve)(const bl_reference *reference, bl_buffer *out, bl_error *err);
    bool doubled_dollar; /* $$ is one dollar sign */
} bl_expansion;

/* Appends `text` with its references resolved. A ${ with no closing brace is plain text. */
BL_MUST_USE bl_status bl_expand(const bl_expansion *rules, bl_span text, bl_buffer *out,
                                bl_error *err);

/* getenv for a span. */
const char *bl_environment_get(bl_span name);

#endif
