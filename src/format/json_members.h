/* The members that ddl and schema records have after `source`. Each starts with its comma. */
#ifndef BL_FORMAT_JSON_MEMBERS_H
#define BL_FORMAT_JSON_MEMBERS_H

#include "change/change.h"

void bl_json_write_ddl(bl_buffer *out, const bl_outcome *outcome);
void bl_json_write_schema(bl_buffer *out, const bl_change *change, bool nest_json);

#endif
