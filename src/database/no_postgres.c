/* Stands in for the driver in a build without libpq's header. */
#include "database/postgres/postgres.h"

#ifndef BL_HAVE_POSTGRES

static bl_status refuse(bl_target *target, const char *address, bl_store_access access,
                        bl_error *err)
{
    (void)target;
    (void)address;
    (void)access;
    return bl_fail(err, BL_USAGE,
                   "this binlane was built without PostgreSQL. Install libpq-dev and build again");
}

const bl_driver bl_postgres_driver = {.connect = refuse};

#endif
