/* Where the state's records are kept: a SQLite file, or a Kafka topic. */
#ifndef BL_STATE_STORE_H
#define BL_STATE_STORE_H

#include "base/journal.h"

/* The version of all records and of their container. A store of a later one is refused. */
enum {
    BL_STATE_VERSION = 1
};

/* Used by one thread at a time. */
typedef struct bl_store bl_store;
struct bl_store {
    /* Visits the records whose keys start with `prefix`, in the byte order of their keys. */
    bl_status (*scan)(bl_store *store, const char *prefix, bl_record_fn *visit, void *user,
                      bl_error *err);
    /* All or nothing. A power cut may undo a commit that is not `durable`; a kill never does. */
    bl_status (*commit)(bl_store *store, const bl_journal *journal, bool durable, bl_error *err);
    void (*free)(bl_store *store);
};

typedef enum bl_store_access {
    BL_STORE_READ,   /* must exist; works beside a running stream */
    BL_STORE_CHANGE, /* must exist; locked against a second process */
    BL_STORE_CREATE  /* the same, but made when missing */
} bl_store_access;

BL_MUST_USE bl_status bl_sqlite_store_open(const char *path, bl_store_access access, bl_store **out,
                                           bl_error *err);

/* A private store that is gone when freed. It spills to disk, so it needs little memory. */
BL_MUST_USE bl_status bl_sqlite_store_open_scratch(bl_store **out, bl_error *err);

static inline void bl_store_free(bl_store *store)
{
    if (store)
        store->free(store);
}

#endif
