#include "schema/from_event.h"

#include "binlog/query.h"
#include "schema/entries.h"

static bl_status apply(bl_schema *schema, const bl_event *event, const bl_query *query,
                       bool in_transaction, bl_outcome *outcome, bl_error *err)
{
    bl_session session = bl_query_settings(query, &event->format);
    if (session.uncommitted_alter)
        return BL_OK;
    bl_statement statement = {
        .sql = query->sql,
        .db = query->db,
        .client_charset = bl_charset_by_collation_id(session.client_collation),
        .server_charset = bl_charset_by_collation_id(session.server_collation),
        .sql_mode = session.sql_mode,
        .server_version = event->format.server_version,
        .session = (uint64_t)event->server_id << 32 | query->thread_id,
        .thread_specific = event->flags & BL_FLAG_THREAD_SPECIFIC,
        .mariadb = event->format.mariadb,
        .explicit_defaults_for_timestamp = session.explicit_defaults_for_timestamp,
        .utf8_is_mb4 = schema->utf8_is_mb4,
        /* The only DDL in a transaction is what the server writes for CREATE TABLE … SELECT. */
        .printed = in_transaction,
    };
    return bl_schema_apply(schema, &statement, outcome, err);
}

bl_status bl_schema_apply_event(bl_schema *schema, const bl_event *event, bool in_transaction,
                                bl_outcome *outcome, bl_error *err)
{
    bl_buffer inflated = {0};
    bl_query query;
    bl_outcome_clear(outcome);
    bl_status status = bl_query_parse(event, &inflated, &query, err);
    if (status == BL_OK)
        status = apply(schema, event, &query, in_transaction, outcome, err);
    bl_buffer_clear(&inflated);
    return status;
}
