/* XA transactions that are prepared and wait for their outcome. They are part of the state. */
#ifndef BL_CAPTURE_PREPARED_H
#define BL_CAPTURE_PREPARED_H

#include "base/map.h"
#include "source/spool.h"

#define BL_PREPARED_PREFIX "xa/"

/* A zeroed struct is empty. */
typedef struct bl_prepared {
    bl_map waiting; /* by XA id */
    bl_journal removals;
} bl_prepared;

void bl_prepared_clear(bl_prepared *prepared);

/* Takes the spool, also when it fails. */
BL_MUST_USE bl_status bl_prepared_add(bl_prepared *prepared, const char *xid, bl_spool *spool,
                                      bl_error *err);

/* Borrowed, or NULL. */
bl_spool *bl_prepared_find(const bl_prepared *prepared, const char *xid);
void bl_prepared_remove(bl_prepared *prepared, const char *xid);

/* Adds what changed since the last call. */
void bl_prepared_save(bl_prepared *prepared, bl_journal *journal);

/* For each record under BL_PREPARED_PREFIX, in order. */
BL_MUST_USE bl_status bl_prepared_restore(bl_prepared *prepared, const char *key, bl_span value,
                                          bl_error *err);

#endif
