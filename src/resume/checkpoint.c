#include "resume/checkpoint.h"

#include <stdlib.h>

/* JSON integers are signed. Fingerprints use all 64 bits, so they may be stored as negative. */
#define NUMBER(value) ((json_int_t)(value))

void bl_checkpoint_clear(bl_checkpoint *checkpoint)
{
    free(checkpoint->start);
    bl_gtid_set_clear(&checkpoint->executed);
    bl_gtid_set_clear(&checkpoint->skip);
    bl_gtid_set_clear(&checkpoint->spare);
    bl_buffer_clear(&checkpoint->table_maps);
    bl_buffer_clear(&checkpoint->query);
    memset(checkpoint, 0, sizeof *checkpoint);
}

bl_status bl_checkpoint_seen(const bl_checkpoint *checkpoint, bl_gtid_set *seen, bl_error *err)
{
    bl_status status = bl_gtid_set_add_all(seen, &checkpoint->executed, err);
    return status == BL_OK ? bl_gtid_set_add_all(seen, &checkpoint->skip, err) : status;
}

json_t *bl_gtid_set_to_json(const bl_gtid_set *set)
{
    bl_buffer text = {0};
    bl_gtid_set_format(set, &text);
    const char *terminated = bl_buffer_terminated(&text);
    json_t *string = text.failed ? NULL : json_string(terminated);
    bl_buffer_clear(&text);
    return string;
}

static json_t *encode_resume_info(const bl_resume_info *info)
{
    return json_pack("{sI sI sI sI}", "anchor", NUMBER(info->anchor), "file_mark",
                     NUMBER(info->file_fingerprint), "event_start", NUMBER(info->event_start),
                     "event_mark", NUMBER(info->event_fingerprint));
}

static json_t *encode_transaction(const bl_checkpoint *checkpoint)
{
    const bl_transaction *transaction = &checkpoint->transaction;
    return json_pack("{sb sI sI sI sI sI ss so so}", "inside", checkpoint->inside, "start",
                     NUMBER(transaction->start), "begin", NUMBER(transaction->begin_offset),
                     "commit_us", NUMBER(transaction->commit_us), "timestamp",
                     NUMBER(transaction->timestamp), "thread", NUMBER(transaction->thread_id),
                     "gtid", transaction->gtid, "table_maps",
                     bl_json_hex(bl_buffer_view(&checkpoint->table_maps)), "query",
                     bl_json_hex(bl_buffer_view(&checkpoint->query)));
}

static json_t *encode_progress(const bl_checkpoint *checkpoint)
{
    const bl_progress *progress = &checkpoint->progress;
    return json_pack("{sb sI s[II] s[II] ss sI}", "announced", progress->begin_emitted, "rows",
                     NUMBER(progress->rows), "first", NUMBER(progress->first.offset),
                     NUMBER(progress->first.index), "next", NUMBER(progress->next.offset),
                     NUMBER(progress->next.index), "carried_gtid", checkpoint->interrupted_gtid,
                     "carried_rows", NUMBER(checkpoint->interrupted_rows));
}

/* Version 1 of the format has a "stop" member. It is always null here; see stop.h. */
json_t *bl_checkpoint_encode(const bl_checkpoint *checkpoint)
{
    if (checkpoint->start)
        return json_pack("{so}", "start", bl_json_text(checkpoint->start));
    const bl_position *position = &checkpoint->at.position;
    return json_pack("{ss so sI so sI s{sb so so so} so so sn sb}", "server", checkpoint->server,
                     "file", bl_json_text(position->file), "pos", NUMBER(position->offset), "trail",
                     encode_resume_info(&checkpoint->at.resume_info), "timestamp",
                     NUMBER(checkpoint->timestamp), "gtids", "known", checkpoint->gtids_known,
                     "executed", bl_gtid_set_to_json(&checkpoint->executed), "skip",
                     bl_gtid_set_to_json(&checkpoint->skip), "spare",
                     bl_gtid_set_to_json(&checkpoint->spare), "transaction",
                     encode_transaction(checkpoint), "progress", encode_progress(checkpoint),
                     "stop", "recheck", checkpoint->needs_recheck);
}

/* Remembers that a member was missing or malformed, so that callers check only once. */
typedef struct reader {
    bool damaged;
} reader;

static uint64_t number_of(reader *in, const json_t *value)
{
    in->damaged |= !json_is_integer(value);
    return (uint64_t)json_integer_value(value);
}

static uint64_t get_number(reader *in, const json_t *object, const char *key)
{
    return number_of(in, json_object_get(object, key));
}

static bool get_flag(reader *in, const json_t *object, const char *key)
{
    const json_t *value = json_object_get(object, key);
    in->damaged |= !json_is_boolean(value);
    return json_is_true(value);
}

static bl_span get_text(reader *in, const json_t *object, const char *key)
{
    const char *text = json_string_value(json_object_get(object, key));
    in->damaged |= !text;
    return bl_span_text(text ? text : "");
}

static void copy_text(reader *in, const json_t *object, const char *key, char *out, size_t room)
{
    bool fits = bl_span_copy(get_text(in, object, key), out, room);
    in->damaged |= !fits;
}

static void get_bytes(reader *in, const json_t *object, const char *key, bl_buffer *out)
{
    bool valid = bl_buffer_unhex(out, get_text(in, object, key));
    in->damaged |= !valid || out->failed;
}

static void get_gtids(reader *in, const json_t *object, const char *key, bl_gtid_set *set)
{
    bl_error ignored;
    bl_status status = bl_gtid_set_parse(set, get_text(in, object, key), &ignored);
    in->damaged |= status != BL_OK;
}

static void get_position(reader *in, const json_t *object, bl_position *position)
{
    copy_text(in, object, "file", position->file, sizeof position->file);
    position->offset = get_number(in, object, "pos");
}

static bl_change_id get_place(reader *in, const json_t *object, const char *key)
{
    const json_t *pair = json_object_get(object, key);
    bl_change_id place;
    place.offset = number_of(in, json_array_get(pair, 0));
    place.index = number_of(in, json_array_get(pair, 1));
    return place;
}

static void decode_resume_info(reader *in, const json_t *object, bl_resume_info *info)
{
    info->anchor = get_number(in, object, "anchor");
    info->file_fingerprint = get_number(in, object, "file_mark");
    info->event_start = get_number(in, object, "event_start");
    info->event_fingerprint = get_number(in, object, "event_mark");
}

static void decode_transaction(reader *in, const json_t *object, bl_checkpoint *checkpoint)
{
    bl_transaction *transaction = &checkpoint->transaction;
    checkpoint->inside = get_flag(in, object, "inside");
    transaction->start = get_number(in, object, "start");
    transaction->begin_offset = get_number(in, object, "begin");
    transaction->commit_us = get_number(in, object, "commit_us");
    transaction->timestamp = (uint32_t)get_number(in, object, "timestamp");
    transaction->thread_id = (uint32_t)get_number(in, object, "thread");
    copy_text(in, object, "gtid", transaction->gtid, sizeof transaction->gtid);
    get_bytes(in, object, "table_maps", &checkpoint->table_maps);
    get_bytes(in, object, "query", &checkpoint->query);
}

static void decode_progress(reader *in, const json_t *object, bl_checkpoint *checkpoint)
{
    checkpoint->progress.begin_emitted = get_flag(in, object, "announced");
    checkpoint->progress.rows = get_number(in, object, "rows");
    checkpoint->progress.first = get_place(in, object, "first");
    checkpoint->progress.next = get_place(in, object, "next");
    copy_text(in, object, "carried_gtid", checkpoint->interrupted_gtid,
              sizeof checkpoint->interrupted_gtid);
    checkpoint->interrupted_rows = get_number(in, object, "carried_rows");
}

static void decode_position(reader *in, const json_t *record, bl_checkpoint *checkpoint)
{
    const json_t *gtids = json_object_get(record, "gtids");
    copy_text(in, record, "server", checkpoint->server, sizeof checkpoint->server);
    get_position(in, record, &checkpoint->at.position);
    checkpoint->timestamp = (uint32_t)get_number(in, record, "timestamp");
    checkpoint->gtids_known = get_flag(in, gtids, "known");
    get_gtids(in, gtids, "executed", &checkpoint->executed);
    get_gtids(in, gtids, "skip", &checkpoint->skip);
    if (json_object_get(gtids, "spare"))
        get_gtids(in, gtids, "spare", &checkpoint->spare);
    checkpoint->needs_recheck = json_is_true(json_object_get(record, "recheck"));
    decode_resume_info(in, json_object_get(record, "trail"), &checkpoint->at.resume_info);
    decode_transaction(in, json_object_get(record, "transaction"), checkpoint);
    decode_progress(in, json_object_get(record, "progress"), checkpoint);
    in->damaged |= !bl_checkpoint_has_position(checkpoint);
}

bl_status bl_checkpoint_decode(bl_checkpoint *checkpoint, bl_span text, bl_error *err)
{
    reader in = {0};
    json_t *record = bl_json_load(text);
    if (json_object_get(record, "start")) {
        checkpoint->start = bl_span_dup(get_text(&in, record, "start"));
        in.damaged |= !checkpoint->start;
    } else {
        decode_position(&in, record, checkpoint);
    }
    json_decref(record);
    return in.damaged ? bl_fail_record(BL_CHECKPOINT_KEY, err) : BL_OK;
}
