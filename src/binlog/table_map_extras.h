/* The optional metadata at the end of a table map. */
#ifndef BL_BINLOG_TABLE_MAP_EXTRAS_H
#define BL_BINLOG_TABLE_MAP_EXTRAS_H

#include "base/reader.h"
#include "binlog/table_map.h"

BL_MUST_USE bl_status bl_table_map_read_extras(bl_table_map *map, bl_reader *in, bl_error *err);

#endif
