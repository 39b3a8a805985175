#include "catalog/logged_defs.h"

#include <stdlib.h>

#include "resume/search.h"
#include "source/archive.h"

typedef struct reading {
    bl_schema *schema;
    bl_db_charset_fn *charset_at;
    void *user;
    bl_map assumed; /* databases whose character set at the end was taken for an earlier one */
} reading;

static bl_status assume_charset(void *user, const char *db, const bl_charset **out, bl_error *err)
{
    reading *self = user;
    void **slot = bl_map_slot(&self->assumed, bl_span_text(db));
    if (!slot)
        return bl_fail_memory(err);
    *slot = self;
    return self->charset_at(self->user, db, out, err);
}

typedef struct db_listing {
    const char *db;
    bl_text_list tables;
} db_listing;

static bl_status list_table(void *user, const char *db, const char *table, bl_error *err)
{
    db_listing *listing = user;
    bool added =
        !table || strcmp(db, listing->db) != 0 || bl_text_list_add(&listing->tables, table);
    return added ? BL_OK : bl_fail_memory(err);
}

/* The tables created so far may have got another character set than the one assumed. */
static bl_status forget_tables(reading *self, const char *db, bl_error *err)
{
    db_listing listing = {.db = db};
    bl_status status = bl_schema_each(self->schema, list_table, &listing, err);
    for (size_t i = 0; i < listing.tables.count; i++)
        bl_schema_forget(self->schema, db, listing.tables.items[i]);
    bl_text_list_clear(&listing.tables);
    return status;
}

static bl_status note_statement(void *user, bl_outcome *outcome, const bl_event *event,
                                bl_error *err)
{
    reading *self = user;
    bl_status status = BL_OK;
    for (size_t i = 0; status == BL_OK && i < outcome->effect_count; i++) {
        const bl_effect *effect = &outcome->effects[i];
        if (bl_effect_may_be_no_op(effect, event->format.mariadb))
            bl_schema_forget(self->schema, effect->db, effect->table);
        else if (!effect->table && effect->reshapes &&
                 bl_map_remove(&self->assumed, bl_span_text(effect->db)))
            status = forget_tables(self, effect->db, err);
    }
    return status;
}

bl_status bl_read_logged_defs(bl_server *server, const bl_position *at,
                              bl_db_charset_fn *charset_at, void *user, bl_schema **out,
                              bl_error *err)
{
    reading self = {.charset_at = charset_at, .user = user};
    *out = self.schema = bl_schema_new(server->facts.fold_names, assume_charset, &self);
    if (!self.schema)
        return bl_fail_memory(err);
    bl_schema_set_utf8_is_mb4(self.schema, server->facts.utf8_is_mb4);
    bl_log_files files;
    bl_status status = bl_available_log_files(server, &files, err);
    if (status == BL_OK) {
        bl_search_start from = {0};
        bl_position_set(&from.at.position, files.ends[0].file, BL_FIRST_OFFSET);
        status = bl_search_ddl(server, &from, at,
                               (bl_ddl_observer){note_statement, &self, self.schema}, err);
    }
    free(files.ends);
    bl_map_clear(&self.assumed, NULL);
    return status;
}
