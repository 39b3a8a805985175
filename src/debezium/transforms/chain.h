/* The transforms of a connector, in their order. */
#ifndef BL_DEBEZIUM_TRANSFORMS_CHAIN_H
#define BL_DEBEZIUM_TRANSFORMS_CHAIN_H

#include "debezium/connect/record.h"
#include "debezium/connect/settings.h"

typedef struct bl_chain_step bl_chain_step;

/* A zeroed one is empty. Its memory belongs to the scope of the settings. */
typedef struct bl_chain {
    bl_chain_step *steps;
    size_t count;
} bl_chain;

/* Appends the list in the property `transforms`. */
void bl_chain_add_transforms(bl_chain *chain, const bl_kc_settings *settings);

/* BL_BLOCKED names the transform that cannot take the record. */
BL_MUST_USE bl_status bl_chain_apply(const bl_chain *chain, bl_kc_record *record, bl_error *err);

#endif
