/* The order in which the server stores a table's key. Chunks follow it, so nothing is sorted. */
#ifndef BL_SNAPSHOT_KEY_ORDER_H
#define BL_SNAPSHOT_KEY_ORDER_H

#include "change/table.h"
#include "client/connection.h"

typedef struct bl_key_order {
    bool is_usable;      /* if not, the table is read with one query */
    uint64_t descending; /* a bit for each part of the key */
} bl_key_order;

static inline bool bl_key_part_descends(bl_key_order order, size_t part)
{
    return order.descending >> part & 1;
}

BL_MUST_USE bl_status bl_key_order_read(bl_connection *connection, const bl_table *table,
                                        bl_key_order *order, bl_error *err);

/* Appends the key's columns and order. A saved condition is valid while this stays the same. */
void bl_key_order_describe(const bl_table *table, bl_key_order order, bl_buffer *out);

#endif
