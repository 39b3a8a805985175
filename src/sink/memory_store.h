/* A state in memory, which its owner saves as one block of bytes. */
#ifndef BL_SINK_MEMORY_STORE_H
#define BL_SINK_MEMORY_STORE_H

#include "base/store.h"

/* `saved` comes from bl_memory_store_save, or is empty for a new state. */
BL_MUST_USE bl_status bl_memory_store_open(bl_span saved, bl_store **out, bl_error *err);

/* Replaces the contents of `out`. */
BL_MUST_USE bl_status bl_memory_store_save(bl_store *store, bl_buffer *out, bl_error *err);

#endif
