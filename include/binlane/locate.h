/* Finds the true position of an offset that another tool truncated to 32 bits. */
#ifndef BINLANE_LOCATE_H
#define BINLANE_LOCATE_H

#include "binlane/types.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Only the library allocates these, so later releases may add fields at the end. */
typedef struct bl_candidate {
    bl_position position;
    const char *event;          /* the kind of event that starts there; NULL at the file's end */
    uint64_t transaction_start; /* 0 outside a transaction */
    const char *gtid;           /* NULL if it has none */
    uint32_t timestamp;
} bl_candidate;

typedef void bl_candidate_fn(void *user, const bl_candidate *candidate);

/* Reports each event boundary of FILE whose low 32 bits equal those of POS, given as FILE:POS. */
BL_API BL_MUST_USE bl_status bl_locate(const bl_config *config, const char *position,
                                       bl_candidate_fn *report, void *user, bl_error *err);

#ifdef __cplusplus
}
#endif

#endif
