/* Kafka Connect's schemas. They are static or belong to a scope, and never change once in use. */
#ifndef BL_DEBEZIUM_CONNECT_SCHEMA_H
#define BL_DEBEZIUM_CONNECT_SCHEMA_H

#include "debezium/connect/scope.h"
#include "debezium/connect/value.h"

typedef enum bl_kc_type {
    BL_KC_INT8,
    BL_KC_INT16,
    BL_KC_INT32,
    BL_KC_INT64,
    BL_KC_FLOAT32,
    BL_KC_FLOAT64,
    BL_KC_BOOLEAN,
    BL_KC_STRING,
    BL_KC_BYTES,
    BL_KC_ARRAY,
    BL_KC_MAP, /* with strings as keys; its value is always null here */
    BL_KC_STRUCT
} bl_kc_type;

/* The named types that Kafka Connect itself knows. */
typedef enum bl_kc_logical {
    BL_KC_NOT_LOGICAL,
    BL_KC_DECIMAL,
    BL_KC_DATE,     /* days */
    BL_KC_TIME,     /* milliseconds */
    BL_KC_TIMESTAMP /* milliseconds */
} bl_kc_logical;

#define BL_KC_LOGICAL_NAME(name) "org.apache.kafka.connect.data." name

enum {
    BL_KC_MEMBER_ROOM = 32,
    BL_KC_NO_FIELD = -1
};

typedef struct bl_kc_schema bl_kc_schema;

typedef struct bl_kc_field {
    const char *name;
    const bl_kc_schema *schema;
    size_t member_size;             /* 0 if the name is too long or needs escaping */
    char member[BL_KC_MEMBER_ROOM]; /* ,"name": for JSON */
} bl_kc_field;

typedef struct bl_kc_parameter {
    const char *name;
    const char *value;
} bl_kc_parameter;

struct bl_kc_schema {
    bl_kc_type type;
    bl_kc_logical logical;
    bool optional;
    int version;      /* 0 for none */
    const char *name; /* this and the other pointers may be NULL */
    const char *doc;
    const bl_kc_value *default_value;
    const bl_kc_parameter *parameters;
    size_t parameter_count;
    const bl_kc_field *fields;
    size_t field_count;
    const bl_kc_schema *items; /* of an array or map */
};

/* The schemas without a name, by type and then by whether they are optional. */
extern const bl_kc_schema bl_kc_plain[BL_KC_BYTES + 1][2];
/* Likewise for BL_KC_DATE, BL_KC_TIME and BL_KC_TIMESTAMP. */
extern const bl_kc_schema bl_kc_temporal[BL_KC_TIMESTAMP + 1][2];

/* For static schemas. */
#define BL_KC_FIELD(name, schema)                          \
    {                                                      \
        name, (schema), sizeof(name) + 3, ",\"" name "\":" \
    }
#define BL_KC_REQUIRED(type, name) BL_KC_FIELD(name, &bl_kc_plain[BL_KC_##type][false])
#define BL_KC_OPTIONAL(type, name) BL_KC_FIELD(name, &bl_kc_plain[BL_KC_##type][true])
#define BL_KC_STRUCT_OF(list) .type = BL_KC_STRUCT, .fields = (list), .field_count = BL_COUNT(list)

/* As in Kafka's documentation: int8, float64, struct. */
const char *bl_kc_type_name(bl_kc_type type);

/* The field's index, or BL_KC_NO_FIELD. `schema` may be NULL or of any type. */
int bl_kc_find_field(const bl_kc_schema *schema, const char *name);

/* NULL if there is no such parameter. */
const char *bl_kc_parameter_value(const bl_kc_schema *schema, const char *name);

size_t bl_kc_decimal_scale(const bl_kc_schema *schema);

static inline bool bl_kc_is_named(const bl_kc_schema *schema, const char *name)
{
    return schema->name && strcmp(schema->name, name) == 0;
}

/* The schema's default in place of a null, if it has one. */
static inline const bl_kc_value *bl_kc_or_default(const bl_kc_schema *schema,
                                                  const bl_kc_value *value)
{
    return value->presence == BL_KC_NULL && schema->default_value ? schema->default_value : value;
}

/* Whether two structs have fields of the same names and types, at any depth. */
bool bl_kc_same_fields(const bl_kc_schema *a, const bl_kc_schema *b);

/* Whether two values of one schema are equal. */
bool bl_kc_value_equal(const bl_kc_schema *schema, const bl_kc_value *a, const bl_kc_value *b);

/* Copies that the caller may change before use. NULL if out of memory. */
bl_kc_schema *bl_kc_schema_copy(bl_kc_scope *scope, const bl_kc_schema *schema);
bl_kc_value *bl_kc_value_copy(bl_kc_scope *scope, bl_kc_value value);

/* A struct of copies of the items. Null if out of memory. */
bl_kc_value bl_kc_struct_copy(bl_kc_scope *scope, const bl_kc_value *items, size_t count);

/* Only the type, name, version, doc and parameters: what Kafka's transforms keep of a schema. */
bl_kc_schema bl_kc_basics(const bl_kc_schema *schema);

/* Appends a parameter. A schema's list must come from this function alone. */
void bl_kc_add_parameter(bl_kc_scope *scope, bl_kc_schema *schema, const char *name,
                         const char *value);

/* Builds a struct's schema. Set `scope`, and in `schema` anything but the type and fields. */
typedef struct bl_kc_builder {
    bl_kc_scope *scope;
    bl_kc_schema schema;
} bl_kc_builder;

/* `name` must live as long as the scope. Accepts a NULL `schema`, as after running out of memory.
 */
void bl_kc_builder_add(bl_kc_builder *builder, const char *name, const bl_kc_schema *schema);

/* BL_BLOCKED if two fields have one name. */
BL_MUST_USE bl_status bl_kc_builder_end(bl_kc_builder *builder, const bl_kc_schema **out,
                                        bl_error *err);

#endif
