/* The parts of bl_mysql_dialect, which serves MariaDB too. */
#ifndef BL_DATABASE_MYSQL_MYSQL_H
#define BL_DATABASE_MYSQL_MYSQL_H

#include "database/plan.h"

/* driver.c */
extern const bl_driver bl_mysql_driver;

/* Gives the same text on two connections only if they lead to one server. */
#define BL_SERVER_IDENTITY_SQL "SELECT CONCAT_WS(' ', @@hostname, @@port, @@server_id, @@datadir)"

/* types.c */
bool bl_mysql_write_type(const bl_target *target, const bl_field *field, const char *collation,
                         bl_buffer *sql);
bool bl_mysql_takes_default(const bl_target *target, const bl_field *field);
bool bl_mysql_fit_index(const bl_field *const *fields, bool is_key, bl_target_index *index);

#endif
