/* MariaDB's UUID, INET4 and INET6 as SELECT shows them. */
#ifndef BL_VALUE_ADDRESS_H
#define BL_VALUE_ADDRESS_H

#include <stdint.h>

enum {
    BL_ADDRESS_ROOM = 48
};

uint8_t *bl_put_uuid(uint8_t *out, const uint8_t bytes[16]);
uint8_t *bl_put_inet4(uint8_t *out, const uint8_t bytes[4]);
uint8_t *bl_put_inet6(uint8_t *out, const uint8_t bytes[16]);

#endif
