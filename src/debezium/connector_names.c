#include "debezium/connector_names.h"

#include "debezium/connect/settings.h"

#define AVRO_CONVERTER "io.confluent.connect.avro.AvroConverter"

/* Where two give one property, the earlier counts. Both yield to today's name. */
static const char *const old_names[][2] = {
    {"database.server.name", "topic.prefix"},
    {"database.whitelist", "database.include.list"},
    {"database.blacklist", "database.exclude.list"},
    {"table.whitelist", "table.include.list"},
    {"table.blacklist", "table.exclude.list"},
    {"column.whitelist", "column.include.list"},
    {"column.blacklist", "column.exclude.list"},
    {"heartbeat.topics.prefix", "topic.heartbeat.prefix"},
    {"driver.allowPublicKeyRetrieval", "database.allowPublicKeyRetrieval"},
};

/* Debezium Server's prefixes, and what takes their place. */
static const char *const server_prefixes[][2] = {
    {"debezium.source.", ""},
    {"debezium.transforms", "transforms"},
    {"debezium.predicates", "predicates"},
    {"debezium.format.key.", "key.converter."},
    {"debezium.format.value.", "value.converter."},
    {"debezium.format.header.", "header.converter."},
    {"debezium.sink.kafka.producer.", "producer.override."},
};

static const char *const sides[] = {"key", "value", "header"};

typedef struct normalizer {
    json_t *all;
    bl_kc_scope scope;
} normalizer;

static const char *get(const normalizer *self, const char *name)
{
    return json_string_value(json_object_get(self->all, name));
}

/* Accepts NULL for the value. */
static void set_default(normalizer *self, const char *name, const char *value)
{
    if (value && !get(self, name))
        self->scope.failed |=
            json_object_set_new_nocheck(self->all, name, json_string_nocheck(value)) != 0;
}

static void add_given(normalizer *self, const char *name, json_t *value)
{
    for (size_t i = 0; i < BL_COUNT(server_prefixes); i++) {
        if (!bl_span_starts_with(bl_span_text(name), server_prefixes[i][0]))
            continue;
        name = bl_kc_printf(&self->scope, "%s%s", server_prefixes[i][1],
                            name + strlen(server_prefixes[i][0]));
        break;
    }
    bool may_be_empty = bl_span_starts_with(bl_span_text(name), "transforms.") ||
                        bl_span_ends_with(bl_span_text(name), ".identification.algorithm");
    if (json_string_length(value) > 0 || may_be_empty)
        self->scope.failed |= json_object_set_nocheck(self->all, name, value) != 0;
}

/* debezium.format.NAME is an option of all three converters. */
static void spread_format_option(normalizer *self, const char *name, const char *value)
{
    if (!bl_span_starts_with(bl_span_text(name), "debezium.format.") || !get(self, name))
        return;
    const char *option = name + strlen("debezium.format.");
    if (bl_span_index_among("key|value|header", bl_span_text(option)) >= 0)
        return;
    bool is_for_headers = strcmp(option, "schemas.enable") == 0;
    for (size_t i = 0; i < BL_COUNT(sides) - !is_for_headers; i++)
        set_default(self, bl_kc_printf(&self->scope, "%s.converter.%s", sides[i], option), value);
    json_object_del(self->all, name);
}

/* A format that is not supported keeps its property, to be refused by that name. */
static void choose_converter(normalizer *self, const char *side)
{
    static const char *const classes[] = {"JsonConverter", "StringConverter", AVRO_CONVERTER};
    const char *name = bl_kc_printf(&self->scope, "debezium.format.%s", side);
    const char *format = get(self, name);
    int choice =
        bl_span_index_among("json|simplestring|avro", bl_span_text(format ? format : "json"));
    if (choice < 0)
        return;
    set_default(self, bl_kc_printf(&self->scope, "%s.converter", side), classes[choice]);
    json_object_del(self->all, name);
}

static bool uses_avro(const normalizer *self, const char *converter)
{
    const char *class = get(self, converter);
    return class && bl_kc_is_class(class, AVRO_CONVERTER);
}

/* Before Debezium 2.5, ExtractNewRecordState dropped deletes unless told otherwise. */
static void keep_old_unwrapping(normalizer *self)
{
    const char *list = get(self, "transforms");
    bl_kc_list aliases = bl_kc_list_split(&self->scope, list ? list : "", ',');
    for (size_t i = 0; i < aliases.count; i++) {
        const char *alias = aliases.items[i];
        const char *type = get(self, bl_kc_printf(&self->scope, "transforms.%s.type", alias));
        if (type && bl_kc_is_class(type, "io.debezium.transforms.ExtractNewRecordState"))
            set_default(self, bl_kc_printf(&self->scope, "transforms.%s.drop.tombstones", alias),
                        "true");
    }
}

static void add_defaults_of_version_1(normalizer *self)
{
    bool has_avro = uses_avro(self, "key.converter") || uses_avro(self, "value.converter");
    set_default(self, "schema.name.adjustment.mode", "avro");
    set_default(self, "sanitize.field.names", has_avro ? "true" : NULL);
    keep_old_unwrapping(self);
}

/* The old property has the topic's whole name. One that does not start with the prefix stays. */
static void rename_transaction_topic(normalizer *self)
{
    const char *whole = get(self, "transaction.topic");
    const char *prefixes[] = {"${database.server.name}", get(self, "topic.prefix")};
    for (size_t i = 0; whole && i < BL_COUNT(prefixes) && prefixes[i]; i++) {
        size_t size = strlen(prefixes[i]);
        if (strncmp(whole, prefixes[i], size) != 0 || whole[size] != '.')
            continue;
        set_default(self, "topic.transaction", whole + size + 1);
        json_object_del(self->all, "transaction.topic");
        return;
    }
}

static void rename_old(normalizer *self)
{
    if (get(self, "database.server.name") && !get(self, "topic.prefix"))
        add_defaults_of_version_1(self);
    for (size_t i = 0; i < BL_COUNT(old_names); i++) {
        set_default(self, old_names[i][1], get(self, old_names[i][0]));
        json_object_del(self->all, old_names[i][0]);
    }
    const char *sanitizes = get(self, "sanitize.field.names");
    if (sanitizes && bl_span_is_nocase(bl_span_text(sanitizes), "true"))
        set_default(self, "field.name.adjustment.mode", "avro");
    json_object_del(self->all, "sanitize.field.names");
    rename_transaction_topic(self);
}

json_t *bl_connector_normalize(json_t *given)
{
    normalizer self = {.all = json_object()};
    bool is_of_server = false;
    const char *name = NULL;
    json_t *value = NULL;
    json_object_foreach(given, name, value)
    {
        is_of_server |= bl_span_starts_with(bl_span_text(name), "debezium.");
        add_given(&self, name, value);
    }
    json_object_foreach(given, name, value)
    {
        spread_format_option(&self, name, json_string_value(value));
    }
    for (size_t i = 0; is_of_server && i < BL_COUNT(sides); i++)
        choose_converter(&self, sides[i]);
    rename_old(&self);
    set_default(&self, "include.schema.changes", "true");
    set_default(&self, "snapshot.mode", "initial");
    if (self.scope.failed) {
        json_decref(self.all);
        self.all = NULL;
    }
    bl_kc_scope_clear(&self.scope);
    return self.all;
}
