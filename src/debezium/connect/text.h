/* Values as text, in the two ways that Kafka Connect has. */
#ifndef BL_DEBEZIUM_CONNECT_TEXT_H
#define BL_DEBEZIUM_CONNECT_TEXT_H

#include "debezium/connect/schema.h"

/* As in a header, or after a Cast: {"id":1,"name":"a"}. A string alone has no quotes. */
void bl_kc_write_text(bl_buffer *out, const bl_kc_schema *schema, const bl_kc_value *value);

/* As StringConverter writes it: Struct{id=1,name=a}. Bytes are base64, not a Java address. */
void bl_kc_write_java_text(bl_buffer *out, const bl_kc_schema *schema, const bl_kc_value *value);

/* As Java's BigDecimal prints it, with an exponent below 0.000001. */
void bl_kc_write_decimal(bl_buffer *out, bl_span digits);

#endif
