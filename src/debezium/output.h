/* Takes a record through the transforms and the converters into a batch. */
#ifndef BL_DEBEZIUM_OUTPUT_H
#define BL_DEBEZIUM_OUTPUT_H

#include "debezium/converter.h"
#include "debezium/transforms/chain.h"
#include "format/envelope.h"

/* A zeroed struct can be cleared. */
typedef struct bl_dbz_output {
    const bl_context *context;
    bl_chain chain;
    bl_dbz_converter key;
    bl_dbz_converter value;
    bl_dbz_converter header;
    bl_envelope envelope;
    bl_buffer headers;
    bool shows_keys; /* otherwise keys, headers and tombstones are left out */
    bool warned_of_delete;
} bl_dbz_output;

void bl_dbz_output_configure(bl_dbz_output *output, bool wants_avro, const bl_config *config,
                             const bl_kc_settings *settings);
BL_MUST_USE bl_status bl_dbz_output_open(bl_dbz_output *output, const bl_context *context,
                                         bl_batch_kind kind, bl_error *err);
void bl_dbz_output_clear(bl_dbz_output *output);

/* False if nothing looks at keys, headers and tombstones, so that they need not be made. */
static inline bool bl_dbz_output_needs_keys(const bl_dbz_output *output)
{
    return output->shows_keys || output->chain.count > 0;
}

/* It changes the record. `change` may be NULL. */
BL_MUST_USE bl_status bl_dbz_output_send(bl_dbz_output *output, bl_kc_record *record,
                                         const bl_change *change, bl_stale_keys stale_keys,
                                         bl_batch *batch, bl_error *err);

#endif
