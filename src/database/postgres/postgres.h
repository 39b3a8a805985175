/* The parts of bl_postgres_dialect. */
#ifndef BL_DATABASE_POSTGRES_POSTGRES_H
#define BL_DATABASE_POSTGRES_POSTGRES_H

#include "database/plan.h"

/* driver.c */
extern const bl_driver bl_postgres_driver;

/* parameters.c: the arguments of PQconnectStartParams, each list without its final NULL. */
typedef struct bl_postgres_parameters {
    bl_text_list keys;
    bl_text_list values;
} bl_postgres_parameters;

BL_MUST_USE bl_status bl_postgres_read_url(const char *address, const char *password_file,
                                           bl_postgres_parameters *parameters, bl_error *err);

/* values.c */
bl_unfit bl_postgres_write_value(bl_target *target, const bl_field *field, const bl_value *value,
                                 bl_buffer *sql);
bl_unfit bl_postgres_write_copied_value(const bl_field *field, const bl_value *value,
                                        bl_buffer *out);
bool bl_postgres_read_value(const bl_field *field, bl_span cell, bl_buffer *own, bl_value *value);

#endif
