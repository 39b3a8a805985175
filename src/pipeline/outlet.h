/* The thread that writes to the sink and saves checkpoints, while the next records are made. */
#ifndef BL_PIPELINE_OUTLET_H
#define BL_PIPELINE_OUTLET_H

#include "sink/sink.h"

/* Records, and if `commits`, the state as it is after them. */
typedef struct bl_parcel {
    bl_batch batch;
    bool commits;
    bl_journal journal;
    bl_position position; /* of that checkpoint */
} bl_parcel;

typedef struct bl_outlet bl_outlet;

typedef struct bl_outlet_report {
    bool idle;
    bool wants_commit;
    bl_position committed; /* no file name before the first checkpoint */
} bl_outlet_report;

/* From here on only the outlet may use the sink, until it is finished. */
BL_MUST_USE bl_status bl_outlet_start(bl_sink *sink, atomic_uint_fast64_t *busy_since_ms,
                                      bl_outlet **out, bl_error *err);

/* Waits until all that was sent is written, or writing has failed, and frees the outlet. */
BL_MUST_USE bl_status bl_outlet_finish(bl_outlet *outlet, bl_error *err);

/* The parcel to fill. Each bl_outlet_send leaves it empty. */
bl_parcel *bl_outlet_parcel(bl_outlet *outlet);

/* Waits while the sink is a few parcels behind, which is what bounds memory. */
BL_MUST_USE bl_status bl_outlet_send(bl_outlet *outlet, bl_error *err);

/* Also gives what has ended the writing, if anything has: an error or BL_STOPPED. */
BL_MUST_USE bl_status bl_outlet_describe(bl_outlet *outlet, bl_outlet_report *report,
                                         bl_error *err);

#endif
