/*
 * The transactions that a new server may lack after a failover, since they changed no captured
 * table. `checkpoint.spare` has, for each origin of MySQL's, those after the last that did. For a
 * MariaDB domain that ends in such transactions of the server's own, it has the GTID before them,
 * with the number 0 if there is none.
 */
#ifndef BL_RESUME_SPARE_H
#define BL_RESUME_SPARE_H

#include "resume/checkpoint.h"

/* Call it before the transaction is added to `executed`. */
BL_MUST_USE bl_status bl_spare_note(bl_checkpoint *checkpoint, const bl_gtid *gtid, bool is_spare,
                                    bl_error *err);

/* At a first start on a replica: counts its own earlier transactions as spare. */
BL_MUST_USE bl_status bl_spare_note_start(bl_checkpoint *checkpoint, bl_server *server,
                                          bl_error *err);

/* Takes out of `gtids` what is spare among `lacking`. A MariaDB domain steps back instead. */
BL_MUST_USE bl_status bl_spare_leave_out(const bl_checkpoint *checkpoint,
                                         const bl_gtid_set *lacking, bl_gtid_set *gtids,
                                         bl_error *err);

#endif
