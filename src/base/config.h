/* The values of all options. options.c has their names, defaults and meanings. */
#ifndef BL_BASE_CONFIG_H
#define BL_BASE_CONFIG_H

#include "base/error.h"
#include "binlane/config.h"

typedef struct bl_text_list {
    char **items;
    size_t count;
} bl_text_list;

/* Copies the item. False without memory. */
bool bl_text_list_add(bl_text_list *list, const char *item);
void bl_text_list_clear(bl_text_list *list);

/* A choice is stored as its place in the option's list, so these follow options.c. */
enum {
    BL_PAST_4GIB_RESUME,
    BL_PAST_4GIB_HOLD,
    BL_PAST_4GIB_FAIL
};
enum {
    BL_ON_STATEMENT_FAIL,
    BL_ON_STATEMENT_WARN
};
enum {
    BL_SNAPSHOT_NONE,
    BL_SNAPSHOT_INITIAL,
    BL_SNAPSHOT_ONLY
};
enum {
    BL_FORMAT_JSON,
    BL_FORMAT_DEBEZIUM,
    BL_FORMAT_ESTUARY
};

/* Text that was not set is NULL. Durations are in milliseconds and sizes in bytes. */
struct bl_config {
    bl_log_fn *log;
    void *log_user;
    bl_wait_fn *wait;
    void *wait_user;
    char note[BL_ERROR_SIZE]; /* waits for a log function */

    char *url;
    bool url_is_connectors; /* it and the snapshot give way to files */
    char *password;
    char *password_file;
    char *defaults_file;
    char *socket;
    char *ssl_mode;
    char *ssl_ca;
    char *ssl_cert;
    char *ssl_key;
    char *server_public_key;
    bool get_server_public_key;
    uint64_t server_id;
    uint64_t connect_timeout;
    uint64_t read_timeout;
    uint64_t heartbeat;
    uint64_t retry_for;

    bl_text_list files;
    char *schema;
    char *from;
    char *until;
    char *state;
    int past_4gib;

    bl_text_list include;
    bl_text_list exclude;
    bl_text_list exclude_columns;
    bl_text_list mask_columns;
    int on_statement;
    bool ddl;
    bool transactions;
    bool lower_case_names;
    int snapshot;
    bl_text_list snapshot_tables;
    uint64_t snapshot_chunk;

    int format;
    bool nest_json;
    bl_text_list debezium_options;
    bool lossless;
    bool with_keys;
    char *to;
    uint64_t rotate_size;
    uint64_t rotate_time;
    char *topic_prefix;
    bl_text_list kafka_options;
    char *kafka_name;
    int on_too_large;

    char *config_file;
    char *metrics;
    char *log_level;
    char *log_format;
};

/* NULL without memory. */
bl_config *bl_config_copy(const bl_config *config);

/* Logs the two parts as one line, as soon as there is a log function. */
void bl_config_note(bl_config *config, const char *words, const char *subject);

#endif
