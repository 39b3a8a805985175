/* The values of all options. api/options.c has their names, defaults and meanings. */
#ifndef BL_BASE_CONFIG_H
#define BL_BASE_CONFIG_H

#include "base/error.h"
#include "base/span.h"
#include "base/text_list.h"
#include "binlane/config.h"

/* The schema, database or table of a target that holds the state. */
#define BL_STATE_NAME "_binlane"

/* A choice is stored as its index in the option's list, so these follow api/options.c. */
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
    BL_ON_UNLOGGED_WARN,
    BL_ON_UNLOGGED_REREAD,
    BL_ON_UNLOGGED_FAIL
};
enum {
    BL_ON_UNFIT_WARN,
    BL_ON_UNFIT_FAIL
};
enum {
    BL_INDEXES_ALL,
    BL_INDEXES_PLAIN,
    BL_INDEXES_NONE
};
enum {
    BL_ON_CONFLICT_FAIL,
    BL_ON_CONFLICT_SKIP,
    BL_ON_CONFLICT_OVERWRITE
};
enum {
    BL_SNAPSHOT_NONE,
    BL_SNAPSHOT_INITIAL,
    BL_SNAPSHOT_ONLY
};

typedef enum bl_pattern_kind {
    BL_PATTERN_INCLUDE_DATABASES,
    BL_PATTERN_EXCLUDE_DATABASES,
    BL_PATTERN_INCLUDE_TABLES,
    BL_PATTERN_EXCLUDE_TABLES,
    BL_PATTERN_INCLUDE_COLUMNS,
    BL_PATTERN_EXCLUDE_COLUMNS,
    BL_PATTERN_SNAPSHOT_TABLES,
    BL_PATTERN_INCLUDE_GTID_SOURCES,
    BL_PATTERN_EXCLUDE_GTID_SOURCES,
    BL_PATTERN_MASK_COLUMNS, /* the kinds from here on may occur many times */
    BL_PATTERN_TRUNCATE_COLUMNS,
    BL_PATTERN_HASH_COLUMNS
} bl_pattern_kind;

/* The connector property of each kind, or how its name starts. */
extern const char *const bl_pattern_names[BL_PATTERN_HASH_COLUMNS + 1];

typedef struct bl_hash_recipe {
    const char *algorithm; /* OpenSSL's name */
    bl_span salt;          /* points into `connector_properties` */
    bool serializes;       /* the text is hashed as Java serializes a string */
} bl_hash_recipe;

/* A connector property that selects or masks by regular expressions. */
typedef struct bl_pattern_rule {
    bl_pattern_kind kind;
    uint32_t length; /* to mask or truncate with */
    bl_hash_recipe hash;
    const char *patterns; /* comma-separated; points into `connector_properties` */
} bl_pattern_rule;

/*
 * Text that was not set is NULL. Durations are in milliseconds and sizes in bytes. A handle works
 * on its own copy, which never changes.
 */
struct bl_config {
    bl_log_fn *log;
    void *log_user;
    bl_wait_fn *wait;
    void *wait_user;
    char note[BL_ERROR_SIZE]; /* a message to log as soon as a log function is set */

    uint64_t now_us; /* when a handle copied it: the "now" of relative times */

    char *url;
    char *host;
    char *port;
    char *user;
    bool url_from_connector; /* if files are given too, they replace the URL and the snapshot */
    char *password;
    char *password_file;
    bool is_of_target; /* these name the database of `to`, as messages must say */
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
    bl_text_list archives;
    char *schema;
    char *from;
    char *until;
    char *state;
    int past_4gib;

    bl_text_list include;
    bl_text_list exclude;
    bl_text_list exclude_columns;
    bl_text_list mask_columns;
    bl_pattern_rule *pattern_rules;
    size_t pattern_rule_count;
    bool keeps_all_gtid_sources; /* the rules on GTID sources do not apply */
    bl_text_list ops;
    bl_text_list conditions; /* of --where */
    bl_text_list gtids;
    uint64_t thread_id;
    bool origin;
    int on_statement;
    int on_unlogged;
    bool on_unlogged_given; /* a database sink has another default, here and for `snapshot` */
    bool describe;
    bool ddl;
    bool transactions;
    bool lower_case_names;
    int snapshot;
    bool snapshot_given;
    bl_text_list snapshot_tables;
    uint64_t snapshot_chunk;
    uint64_t snapshot_threads;
    bool replace;
    bl_text_list snapshot_selects; /* each DB.TABLE=SELECT …, from connector properties */
    const char *signal_table;      /* DB.TABLE, or NULL; points into `connector_properties` */

    int format;       /* an index into the table of formats */
    uint64_t threads; /* 0 if it is not given */
    bool nest_json;
    bl_text_list connector_properties; /* each NAME=VALUE */
    bool lossless;
    bool with_keys;
    char *schema_registry;
    char *to;
    bool to_from_connector; /* Kafka as such yields to a --state */
    uint64_t rotate_size;
    uint64_t rotate_time;
    char *topic_prefix;
    bl_text_list kafka_options;
    char *kafka_name;
    int on_too_large;
    bool tombstones;
    bl_text_list http_headers;
    uint64_t http_batch;
    char *http_ca;

    char *to_password_file;
    char *to_name;
    bl_text_list renames;
    bool keep_dropped;
    int on_unfit;
    int indexes;
    bool repair;

    int on_conflict;
    uint64_t statement_size;

    char *config_file;
    char *metrics;
    char *log_level;
    char *log_format;
};

/* Whether a server is to be read, and not files. */
static inline bool bl_config_names_server(const bl_config *config)
{
    return config->url ||
           (config->files.count == 0 && (config->host || config->port || config->user));
}

#endif
