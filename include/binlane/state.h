/* An operator's tools for the state that `state`, or a Kafka `to`, names. */
#ifndef BINLANE_STATE_H
#define BINLANE_STATE_H

#include "binlane/types.h"

#ifdef __cplusplus
extern "C" {
#endif

/* The state as a JSON object, which the caller frees. It works beside a running stream. */
BL_API BL_MUST_USE bl_status bl_state_show(const bl_config *config, char **json, bl_error *err);

/* The others need the stream stopped, and each leaves a note in the state. */

/* Makes the next run start at `where`, which is written as for `from`. */
BL_API BL_MUST_USE bl_status bl_state_set(const bl_config *config, const char *where,
                                          bl_error *err);

/*
 * Makes it go on where Debezium or Estuary stopped. `offset` holds JSON, an offsets file or a
 * cursor. The exact place is read from `url` or `file`, or without them by the next run. Where
 * several positions fit, that is BL_BLOCKED until `from` chooses one.
 */
BL_API BL_MUST_USE bl_status bl_state_import(const bl_config *config, const void *offset,
                                             size_t size, bl_error *err);

/* Lets the next run pass over what it cannot deliver in the transaction that stopped the last. */
BL_API BL_MUST_USE bl_status bl_state_skip(const bl_config *config, bl_error *err);

/* Replaces the definition of DB.TABLE with the one in a dump file, or for NULL the server's. */
BL_API BL_MUST_USE bl_status bl_state_reload(const bl_config *config, const char *table,
                                             const char *dump, bl_error *err);

/* Makes the next run read the existing rows of the captured tables that match the glob. */
BL_API BL_MUST_USE bl_status bl_state_snapshot(const bl_config *config, const char *tables,
                                               bl_error *err);

#ifdef __cplusplus
}
#endif

#endif
