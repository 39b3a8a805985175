/* Prepared XA transactions that await their commit or rollback. They are saved in the state. */
#ifndef BL_TRANSACTION_PREPARED_H
#define BL_TRANSACTION_PREPARED_H

#include "base/map.h"
#include "os/spool.h"

#define BL_PREPARED_PREFIX "xa/"

/* A zeroed struct is empty. */
typedef struct bl_prepared {
    bl_map by_xid;
    bl_journal removals;
} bl_prepared;

void bl_prepared_clear(bl_prepared *prepared);

/* Takes ownership of the spool, even on failure. */
BL_MUST_USE bl_status bl_prepared_add(bl_prepared *prepared, const char *xid, bl_spool *spool,
                                      bl_error *err);

/* Borrowed, or NULL. */
bl_spool *bl_prepared_find(const bl_prepared *prepared, const char *xid);
void bl_prepared_remove(bl_prepared *prepared, const char *xid);

/* Writes to the journal what changed since the last call. */
void bl_prepared_save(bl_prepared *prepared, bl_journal *journal);

/* Call for each stored record under BL_PREPARED_PREFIX, in key order. */
BL_MUST_USE bl_status bl_prepared_restore(bl_prepared *prepared, const char *key, bl_span value,
                                          bl_error *err);

#endif
