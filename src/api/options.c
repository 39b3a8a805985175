#include "api/options.h"

#include <string.h>

#include "base/config.h"
#include "base/spelling.h"
#include "pipeline/formats.h"

#define ROW(kind, field, least, most, ...)                                                     \
    {                                                                                          \
        {__VA_ARGS__, (kind) == BL_OPTION_LIST}, kind, offsetof(bl_config, field), least, most \
    }

#define TEXT(field, name, group, argument, preset, help) \
    ROW(BL_OPTION_TEXT, field, 0, 0, name, group, argument, preset, help)
#define LIST(field, name, group, argument, help) \
    ROW(BL_OPTION_LIST, field, 0, 0, name, group, argument, NULL, help)
#define SWITCH(field, name, group, help) \
    ROW(BL_OPTION_SWITCH, field, 0, 0, name, group, NULL, NULL, help)
#define CHOICE(field, name, group, choices, preset, help) \
    ROW(BL_OPTION_CHOICE, field, 0, 0, name, group, choices, preset, help)
#define NUMBER(field, name, group, least, most, preset, help) \
    ROW(BL_OPTION_NUMBER, field, least, most, name, group, "N", preset, help)
#define SIZE(field, name, group, preset, help) \
    ROW(BL_OPTION_SIZE, field, 0, INT64_MAX, name, group, "SIZE", preset, help)
#define DURATION(field, name, group, least, most, preset, help) \
    ROW(BL_OPTION_DURATION, field, least, most, name, group, "DURATION", preset, help)

#define DAY_MS UINT64_C(86400000)

const bl_option_row bl_option_rows[] = {
    TEXT(url, "url", "input", "URL", NULL, "The server, as mysql://user:password@host:port"),
    LIST(files, "file", "input", "PATH",
         "A binlog file, a folder or index of them, or -, to read in place of a server"),
    TEXT(password, "password", "input", "TEXT", NULL, "The password, when the URL has none"),

    TEXT(host, "host", "connection", "HOST", NULL, "The server's host, in place of the URL's"),
    TEXT(port, "port", "connection", "PORT", NULL, "Its port; 3306 unless the URL has one"),
    TEXT(user, "user", "connection", "NAME", NULL, "The account, in place of the URL's"),
    TEXT(password_file, "password-file", "connection", "PATH", NULL,
         "Read the password from this file"),
    TEXT(defaults_file, "defaults-file", "connection", "PATH", NULL,
         "Read the [client] group of this MySQL option file"),
    TEXT(socket, "socket", "connection", "PATH", NULL, "Connect through this Unix socket"),
    TEXT(ssl_mode, "ssl-mode", "connection",
         "disabled|preferred|required|verify_ca|verify_identity", NULL,
         "The TLS mode; preferred unless the URL sets one"),
    TEXT(ssl_ca, "ssl-ca", "connection", "PATH", NULL,
         "Trust the CA certificates in this PEM file"),
    TEXT(ssl_cert, "ssl-cert", "connection", "PATH", NULL, "The client's certificate"),
    TEXT(ssl_key, "ssl-key", "connection", "PATH", NULL,
         "The private key of the client's certificate"),
    TEXT(server_public_key, "server-public-key", "connection", "PATH", NULL,
         "The server's RSA key, for logging in without TLS"),
    SWITCH(get_server_public_key, "get-server-public-key", "connection",
           "Fetch the RSA key from the server, without verifying it"),
    DURATION(connect_timeout, "connect-timeout", "connection", 1, DAY_MS, "10s",
             "Timeout for connecting and logging in"),
    DURATION(read_timeout, "read-timeout", "connection", 1, DAY_MS, "30s",
             "Treat the connection as lost after this long without data"),

    NUMBER(server_id, "server-id", "replica", 1, UINT32_MAX, NULL,
           "The server id to use as a replica; by default a random one for each connection"),
    DURATION(heartbeat, "heartbeat", "replica", 1, DAY_MS, "1s",
             "How often an idle server sends a heartbeat"),
    DURATION(retry_for, "retry-for", "replica", 0, 3650 * DAY_MS, "10m",
             "How long to keep reconnecting to a lost server, receiver or registry, or to wait for "
             "a replica that is behind"),
    LIST(archives, "archive", "replica", "DIR",
         "Read the binlog files that the server has purged from this folder"),

    TEXT(from, "from", "start", "WHERE", NULL,
         "Where to start without a checkpoint: now (the default for a server), earliest, FILE, "
         "FILE:POS, a cursor, gtid:SET (the GTIDs to skip) or a time such as '1 hour ago' or "
         "2026-01-31T09:00:00Z"),
    TEXT(until, "until", "range", "WHERE", NULL,
         "Where to exit: end (the binlog's current end), FILE:POS, gtid:SET or a time; by default "
         "a server is followed forever"),
    CHOICE(past_4gib, "past-4gib", "range", "resume|hold|fail", "resume",
           "Past 4 GiB in a file: continue (resume), save no checkpoint until the next file "
           "(hold), or stop (fail)"),
    TEXT(state, "state", "state", "PATH", NULL,
         "Keep the checkpoint and schema history in this file, and resume from them"),

    LIST(include, "include", "tables", "GLOB",
         "Capture only these tables, as in shop or shop.orders,crm.*; case-sensitive if the "
         "server's table names are"),
    LIST(exclude, "exclude", "tables", "GLOB", "Leave out the tables that match"),

    LIST(ops, "op", "filter", "OPS",
         "Only these operations: c (insert), u (update), d (delete), r (snapshot row), t "
         "(truncate), as in u,d"),
    LIST(conditions, "where", "filter", "CONDITION",
         "Only the rows for which this holds before or after the change, as in id=7; before.id=7 "
         "and after.id=7 test one image"),
    LIST(gtids, "gtid", "filter", "SET",
         "Only these transactions, as UUID:5-9 or, on MariaDB, 0-1-5 and 0-1-5-9"),
    NUMBER(thread_id, "thread", "filter", 1, UINT32_MAX, NULL,
           "Only the transactions of the session with this CONNECTION_ID()"),
    SWITCH(origin, "origin", "filter",
           "Also show each change's thread, and its statement where the server logs that"),

    LIST(exclude_columns, "exclude-column", "changes", "GLOB",
         "Leave out the columns that match, as db.table.column"),
    LIST(mask_columns, "mask-column", "changes", "GLOB", "Show the columns that match as ****"),
    TEXT(schema, "schema", "definitions", "PATH", NULL,
         "The table definitions at the start position: a file from mysqldump --no-data, or a dump "
         "folder of MySQL Shell or mydumper"),
    CHOICE(on_statement, "on-statement", "changes", "fail|warn", "fail",
           "What to do when a captured table may have been changed by a statement whose rows "
           "were not logged"),
    CHOICE(on_unlogged, "on-unlogged", "changes", "warn|reread|fail", "warn",
           "What to do when DDL changes a captured table's rows without row events; reread emits a "
           "truncate and reads the table again, and is the default for a database"),
    SWITCH(describe, "describe", "changes",
           "Also emit table definitions and snapshot boundaries, and add a sequence number and a "
           "transaction id to each record"),
    SWITCH(ddl, "ddl", "changes", "Also emit schema changes"),
    SWITCH(transactions, "transactions", "changes", "Also emit begin and commit records"),
    SWITCH(lower_case_names, "lower-case-table-names", "files",
           "The server that wrote the files ignores the case of table names"),

    CHOICE(snapshot, "snapshot", "snapshot", "none|initial|only", "none",
           "Emit the existing rows too; with only, exit after the snapshot. For a database the "
           "default is initial"),
    LIST(snapshot_tables, "snapshot-table", "snapshot", "GLOB",
         "Snapshot only the captured tables that match"),
    NUMBER(snapshot_chunk, "snapshot-chunk", "snapshot", 1, 100000000, "100000",
           "Maximum rows to read with one query"),
    NUMBER(snapshot_threads, "snapshot-threads", "snapshot", 1, 64, "1",
           "Read existing rows through this many connections at once"),
    SWITCH(
        replace, "replace", "request",
        "With state snapshot, emit a truncate before each table's rows. With a database, replace "
        "rows there that binlane did not write"),

    CHOICE(format, "format", "output", BL_FORMAT_NAMES, "json", "The record format"),
    SWITCH(nest_json, "nest-json", "output", "Write JSON columns as JSON, not as strings"),
    LIST(connector_properties, "debezium-option", "output", "NAME=VALUE",
         "A Debezium connector property, such as decimal.handling.mode=string"),
    SWITCH(lossless, "lossless", "output",
           "In the debezium and estuary formats, keep the values that those tools would change"),
    SWITCH(with_keys, "with-keys", "output",
           "In the debezium and estuary formats, write each line as topic, key, value and headers, "
           "with tombstones"),
    TEXT(schema_registry, "schema-registry", "output", "URL", NULL,
         "The schema registry of the avro format, as http[s]://[USER:PASSWORD@]HOST:PORT"),
    NUMBER(threads, "threads", "output", 1, 256, NULL,
           "The most threads that decode rows and write records; by default one for each core, up "
           "to 4"),
    TEXT(to, "to", "sink", "SINK", NULL,
         "Where changes go: - (standard output, the default), a file, which is compressed if it "
         "ends in .gz or .zst, kafka://BROKERS, http[s]://URL, or a database as postgres://…, "
         "mysql://… or sqlite://PATH"),
    TEXT(to_password_file, "to-password-file", "sink", "PATH", NULL,
         "Read the database's password from this file"),
    TEXT(to_name, "to-name", "sink", "NAME", "default",
         "Distinguishes streams into one database; each name has its own checkpoint"),
    LIST(renames, "rename", "database", "FROM=TO",
         "Give tables other names in the database, as in shop.*=mirror.*"),
    SWITCH(keep_dropped, "keep-dropped", "database",
           "Keep in the database the tables and columns that the source drops"),
    CHOICE(
        on_unfit, "on-unfit", "database", "warn|fail", "warn",
        "What to do with a value that the database cannot hold: follow a rule and warn, or stop"),
    CHOICE(indexes, "indexes", "database", "all|plain|none", "all",
           "Which secondary indexes to build in the database; plain makes none of them unique"),
    SWITCH(repair, "repair", "verify", "Also mend the rows that differ"),
    CHOICE(on_conflict, "on-conflict", "undo", "fail|skip|overwrite", "fail",
           "What the script does with a row that has changed since"),
    ROW(BL_OPTION_SIZE, statement_size, 1024, 1 << 30, "statement-size", "undo", "SIZE", "1M",
        "The longest statement to write; a server's smaller max_allowed_packet takes its place"),
    SIZE(rotate_size, "rotate-size", "output", NULL, "Start a new output file at this size"),
    DURATION(rotate_time, "rotate-time", "output", 0, 3650 * DAY_MS, NULL,
             "Start a new output file at this age"),
    CHOICE(on_too_large, "on-too-large", "output", "fail|skip", "fail",
           "What to do with a record that is too large for Kafka"),
    SWITCH(tombstones, "tombstones", "output",
           "On Kafka in the json format, send a null value for each deleted or changed key"),
    TEXT(topic_prefix, "topic-prefix", "sink", "NAME", "binlane", "The first part of topic names"),
    TEXT(kafka_name, "kafka-name", "sink", "NAME", "default",
         "Distinguishes processes that share a topic prefix; each name has its own checkpoint"),
    LIST(kafka_options, "kafka-option", "sink", "KEY=VALUE", "A librdkafka option"),
    LIST(http_headers, "http-header", "output", "NAME:VALUE", "A header for each request to --to"),
    NUMBER(http_batch, "http-batch", "output", 1, 1000000, "500",
           "The most records in one request to --to"),
    TEXT(http_ca, "http-ca", "sink", "PATH", NULL,
         "Trust the authorities in this PEM file, for --to, the schema registry and Kafka's token "
         "endpoint"),

    TEXT(metrics, "metrics", "service", "HOST:PORT", NULL,
         "Serve /metrics for Prometheus, and /health, at this address"),
    TEXT(config_file, "config", "program", "FILE", NULL, "Read options from this file"),
    TEXT(log_level, "log-level", "program", "error|warning|info|debug", "info",
         "The lowest severity to log to standard error"),
    TEXT(log_format, "log-format", "program", "text|json", "text", "The format of log lines"),
};

const size_t bl_option_row_count = BL_COUNT(bl_option_rows);

const bl_option *bl_option_at(size_t index)
{
    return index < bl_option_row_count ? &bl_option_rows[index].about : NULL;
}

/* One slip, or two in a long name. NULL if no option is that close. */
static const char *find_close_name(const char *name)
{
    const char *nearest = NULL;
    size_t limit = strlen(name) >= 8 ? 2 : (size_t)(strlen(name) >= 3);
    for (size_t i = 0; i < bl_option_row_count && !strchr(name, '*'); i++) {
        const char *known = bl_option_rows[i].about.name;
        size_t distance = bl_spelling_distance(bl_span_text(name), bl_span_text(known));
        if (distance < limit || (distance == limit && !nearest)) {
            limit = distance;
            nearest = known;
        }
    }
    return nearest;
}

const bl_option_row *bl_option_find(const char *name, bl_error *err)
{
    for (size_t i = 0; i < bl_option_row_count; i++) {
        if (strcmp(name, bl_option_rows[i].about.name) == 0)
            return &bl_option_rows[i];
    }
    const char *close = find_close_name(name);
    if (close)
        bl_error_set(err, BL_USAGE, "unknown option \"%.64s\"; did you mean \"%s\"?", name, close);
    else
        bl_error_set(err, BL_USAGE, "unknown option \"%.64s\"", name);
    return NULL;
}
