/* Kafka Connect's predicates, which choose the records that a transform applies to. */
#ifndef BL_DEBEZIUM_TRANSFORMS_PREDICATE_H
#define BL_DEBEZIUM_TRANSFORMS_PREDICATE_H

#include "debezium/connect/regex.h"

/* A zeroed one is RecordIsTombstone. */
typedef struct bl_predicate {
    bl_kc_regex *topic;
    const char *header;
} bl_predicate;

bl_predicate bl_predicate_read(const bl_kc_settings *settings);

BL_MUST_USE bl_status bl_predicate_test(const bl_predicate *predicate, const bl_kc_record *record,
                                        bool *holds, bl_error *err);

#endif
