#include "resume/spare.h"

/* The low half of a file's fingerprint is the id of the server that wrote the file. */
static bool is_local(const bl_checkpoint *checkpoint, const bl_gtid *gtid)
{
    return gtid->server_id == (uint32_t)checkpoint->at.resume_info.file_fingerprint;
}

bl_status bl_spare_note(bl_checkpoint *checkpoint, const bl_gtid *gtid, bool is_spare,
                        bl_error *err)
{
    bl_gtid_set *spare = &checkpoint->spare;
    if (!is_spare || (gtid->kind == BL_GTID_MARIADB && !is_local(checkpoint, gtid))) {
        bl_gtid_set_remove_origin(spare, gtid);
        return BL_OK;
    }
    if (gtid->kind != BL_GTID_MARIADB)
        return bl_gtid_set_add(spare, gtid, err);
    if (!checkpoint->gtids_known || bl_gtid_set_domain(spare, gtid->domain))
        return BL_OK;
    const bl_gtid none = {.kind = BL_GTID_MARIADB, .domain = gtid->domain};
    const bl_gtid *before = bl_gtid_set_domain(&checkpoint->executed, gtid->domain);
    return bl_gtid_set_add(spare, before ? before : &none, err);
}

static bl_status note_mariadb_start(bl_checkpoint *checkpoint, bl_server *server, bl_error *err)
{
    bl_gtid_set applied = {0};
    bl_status status =
        bl_server_query_gtids(server, "SELECT @@global.gtid_slave_pos", &applied, err);
    const bl_gtid_set *executed = &checkpoint->executed;
    for (size_t i = 0; status == BL_OK && applied.domain_count > 0 && i < executed->domain_count;
         i++) {
        const bl_gtid *last = &executed->domains[i];
        const bl_gtid none = {.kind = BL_GTID_MARIADB, .domain = last->domain};
        const bl_gtid *before = bl_gtid_set_domain(&applied, last->domain);
        if (is_local(checkpoint, last) && (!before || before->number < last->number))
            status = bl_gtid_set_add(&checkpoint->spare, before ? before : &none, err);
    }
    bl_gtid_set_clear(&applied);
    return status;
}

static bl_status note_mysql_start(bl_checkpoint *checkpoint, const bl_server *server, bl_error *err)
{
    bl_status status = BL_OK;
    for (size_t i = 0; status == BL_OK && i < checkpoint->executed.origin_count; i++) {
        bl_gtid_ranges *list = &checkpoint->executed.origins[i];
        char uuid[BL_IDENTITY_SIZE] = "";
        bl_uuid_format(list->origin.uuid, uuid);
        if (strcmp(uuid, server->facts.identity) == 0)
            status = bl_gtid_set_add_all(&checkpoint->spare,
                                         &(bl_gtid_set){.origins = list, .origin_count = 1}, err);
    }
    return status;
}

bl_status bl_spare_note_start(bl_checkpoint *checkpoint, bl_server *server, bl_error *err)
{
    if (!checkpoint->gtids_known)
        return BL_OK;
    /* This reconnects if need be, which the next query does not. */
    bl_status status = bl_server_query(server, "DO 0", err);
    if (status == BL_OK)
        status = bl_query_is_replica(server->connection, err);
    if (status != BL_OK)
        return status == BL_END ? BL_OK : status;
    return server->facts.mariadb ? note_mariadb_start(checkpoint, server, err)
                                 : note_mysql_start(checkpoint, server, err);
}

static bl_status step_back(const bl_gtid_set *spare, const bl_gtid_set *lacking, bl_gtid_set *gtids,
                           bl_error *err)
{
    bl_status status = BL_OK;
    for (size_t i = 0; status == BL_OK && i < spare->domain_count; i++) {
        const bl_gtid *before = &spare->domains[i];
        if (!bl_gtid_set_domain(lacking, before->domain) ||
            !bl_gtid_set_domain(gtids, before->domain))
            continue;
        bl_gtid_set_remove_origin(gtids, before);
        if (before->number > 0)
            status = bl_gtid_set_add(gtids, before, err);
    }
    return status;
}

bl_status bl_spare_leave_out(const bl_checkpoint *checkpoint, const bl_gtid_set *lacking,
                             bl_gtid_set *gtids, bl_error *err)
{
    if (gtids->origin_count == 0)
        return step_back(&checkpoint->spare, lacking, gtids, err);
    bl_gtid_set rest = {0};
    bl_status status = bl_gtid_set_add_difference(&rest, gtids, &checkpoint->spare, err);
    bl_gtid_set_clear(gtids);
    *gtids = rest;
    return status;
}
