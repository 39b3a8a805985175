/* The kinds of sink that bl_sink_open chooses from. A `store` is taken over, also on failure. */
#ifndef BL_SINK_KINDS_H
#define BL_SINK_KINDS_H

#include "sink/sink.h"

/* Standard output for a NULL `path`, or else a named pipe or a device. */
BL_MUST_USE bl_status bl_pipe_sink_open(const bl_context *context, const char *path,
                                        bl_store *store, bl_sink **out, bl_error *err);

BL_MUST_USE bl_status bl_file_sink_open(const bl_context *context, const char *path,
                                        bl_store *store, bl_sink **out, bl_error *err);

#define BL_KAFKA_SCHEME "kafka://"

BL_MUST_USE bl_status bl_kafka_sink_open(const bl_context *context, bl_sink **out, bl_error *err);
BL_MUST_USE bl_status bl_kafka_store_open(const bl_context *context, bl_store_access access,
                                          bl_store **out, bl_error *err);

#endif
