/* Keeps the passwords of tables on remote servers out of records and the state. */
#ifndef BL_SCHEMA_REDACT_H
#define BL_SCHEMA_REDACT_H

#include "schema/lexer.h"

/* FEDERATED and Spider also take their connection from a table's comment. */
bool bl_comment_has_password(bl_span comment);

/* Appends the statement as UTF-8, with every string that may hold a password emptied. */
void bl_redact(const bl_statement *statement, bl_buffer *out);

#endif
