/* The made-up DDL with which Debezium opens a snapshot, so that consumers can build tables. */
#ifndef BL_CAPTURE_SNAPSHOT_PREFACE_H
#define BL_CAPTURE_SNAPSHOT_PREFACE_H

#include "capture/catalogue.h"
#include "capture/change.h"

typedef enum bl_preface_step {
    BL_PREFACE_DONE,
    BL_PREFACE_SET,
    BL_PREFACE_DROP_TABLE,
    BL_PREFACE_DROP_DB,
    BL_PREFACE_CREATE_DB,
    BL_PREFACE_USE,
    BL_PREFACE_CREATE_TABLE
} bl_preface_step;

/* A zeroed struct has nothing to say. To start it, set `step` to BL_PREFACE_SET. */
typedef struct bl_preface {
    bl_preface_step step;
    bl_table_names names;
    size_t next;
    bl_schema *schema;
    bl_buffer sql;
    bl_effect effect;
    bl_outcome outcome;
} bl_preface;

void bl_preface_clear(bl_preface *preface);

/* Points `outcome` at the next statement. BL_AGAIN for a step that gives none. */
BL_MUST_USE bl_status bl_preface_next(bl_preface *preface, bl_server *server, bl_error *err);

#endif
