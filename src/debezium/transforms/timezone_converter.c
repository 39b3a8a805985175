/* Debezium's TimezoneConverter: which fields it applies to. */
#include "debezium/transforms/change_event.h"
#include "debezium/transforms/transform.h"
#include "debezium/transforms/zone.h"

/* In the order in which they are tried. */
typedef enum subject {
    TOPIC,
    TABLE,
    EITHER
} subject;

/* An item of a list: [topic:|source:]NAME[:FIELD]. */
typedef struct list_item {
    subject subject;
    const char *name;
    const char *field; /* may be NULL */
} list_item;

typedef struct zone_options {
    bl_zone zone;
    bool includes;
    list_item *items;
    size_t count;
} zone_options;

static const char *const parts[] = {"before", "after", "source"};

enum {
    SOURCE = 2,
    PART_COUNT
};

typedef struct zone_plan {
    bl_kc_path parts[PART_COUNT];
    bl_zone_field *fields[PART_COUNT]; /* NULL for a part that stays as it is */
} zone_plan;

/* A prefix holds for the items after it too. */
static void read_items(zone_options *options, const bl_kc_settings *settings, const char *name)
{
    bl_kc_list list = bl_kc_setting_list(settings, name);
    subject current = EITHER;
    options->items = bl_kc_new(settings->scope, list.count, sizeof *options->items);
    for (size_t i = 0; options->items && i < list.count; i++) {
        bl_kc_list words = bl_kc_list_split(settings->scope, list.items[i], ':');
        int prefix = words.count > 1
                         ? bl_span_index_among("topic|source", bl_span_text(words.items[0]))
                         : -1;
        size_t first = prefix >= 0;
        current = prefix >= 0 ? (subject)prefix : current;
        if (words.count == 0 || words.count > first + 2)
            bl_kc_refuse(settings, name, "\"%s\" is not [topic:|source:]NAME[:FIELD]",
                         list.items[i]);
        else
            options->items[options->count++] =
                (list_item){current, words.items[first],
                            words.count > first + 1 ? words.items[first + 1] : NULL};
    }
}

static void configure(void *opaque, const bl_kc_settings *settings)
{
    zone_options *options = opaque;
    options->zone = bl_zone_read(settings, "converted.timezone");
    options->includes = bl_kc_setting_if_any(settings, "include.list") != NULL;
    if (bl_kc_setting_if_any(settings, "exclude.list") && options->includes)
        bl_kc_refuse(settings, "exclude.list", "include.list is given too");
    read_items(options, settings, options->includes ? "include.list" : "exclude.list");
}

static const list_item *find_item(const zone_options *options, subject wanted, bl_span name)
{
    for (size_t i = 0; i < options->count; i++) {
        if (options->items[i].subject == wanted && bl_span_is(name, options->items[i].name))
            return &options->items[i];
    }
    return NULL;
}

static const list_item *match_record(const bl_transform_call *call, const bl_kc_path *source)
{
    bl_kc_path path = bl_kc_path_to(source, source->schema, "table");
    const bl_kc_value *value = path.schema && path.schema->type == BL_KC_STRING
                                   ? bl_kc_get(&call->data->value, &path)
                                   : &bl_kc_null;
    bl_span table = bl_kc_is_set(value) ? value->bytes : bl_span_text("");
    const list_item *found = find_item(call->options, TOPIC, call->record->topic);
    found = found ? found : find_item(call->options, TABLE, table);
    found = found ? found : find_item(call->options, EITHER, call->record->topic);
    return found ? found : find_item(call->options, EITHER, table);
}

/* Whether an item like `match` lists the field. NULL stands for any field, or any part. */
static bool lists(const zone_options *options, const list_item *match, const char *part,
                  const char *field)
{
    for (const list_item *item = match; item < options->items + options->count; item++) {
        if (!item->field || item->subject != match->subject || strcmp(item->name, match->name) != 0)
            continue;
        bl_span name = bl_span_text(item->field);
        bl_span own_part = bl_span_split(&name, '.');
        if (name.size == 0 || bl_span_index_among("before|after|source", own_part) < 0) {
            name = bl_span_text(item->field);
            own_part = bl_span_text(part && part != parts[SOURCE] ? part : "");
        }
        if ((!part || bl_span_is(own_part, part)) && (!field || bl_span_is(name, field)))
            return true;
    }
    return false;
}

static bool is_converted(const zone_options *options, const list_item *match, size_t part,
                         const char *field)
{
    if (!match || !lists(options, match, NULL, NULL))
        return part != SOURCE && options->includes == (match != NULL);
    if (part == SOURCE && !lists(options, match, parts[SOURCE], NULL))
        return false;
    return lists(options, match, parts[part], field) == options->includes;
}

static void plan_part(const bl_transform_call *call, const list_item *match, size_t part,
                      zone_plan *plan, bl_kc_scope *scope)
{
    const bl_kc_schema *schema = plan->parts[part].schema;
    for (size_t i = 0; schema && i < schema->field_count; i++) {
        bl_zone_field field = bl_zone_field_of(&schema->fields[i], part == SOURCE);
        if (field.shift == BL_SHIFT_NONE ||
            !is_converted(call->options, match, part, schema->fields[i].name))
            continue;
        if (!plan->fields[part])
            plan->fields[part] = bl_kc_new(scope, schema->field_count, sizeof field);
        if (plan->fields[part])
            plan->fields[part][i] = field;
    }
}

static void fill_plan(const bl_transform_call *call, zone_plan *plan, bl_kc_scope *scope)
{
    if (!bl_is_envelope(call->data->schema))
        return;
    for (size_t part = 0; part < PART_COUNT; part++)
        plan->parts[part] = bl_kc_path_to(NULL, call->data->schema, parts[part]);
    const list_item *match = match_record(call, &plan->parts[SOURCE]);
    for (size_t part = 0; part < PART_COUNT; part++)
        plan_part(call, match, part, plan, scope);
}

static bl_status make_plan(const bl_transform_call *call, bl_error *err)
{
    (void)err;
    fill_plan(call, call->plan, call->record->scope);
    return BL_OK;
}

static void convert_part(const bl_transform_call *call, const zone_plan *plan, size_t part,
                         bl_kc_value *envelope)
{
    const zone_options *options = call->options;
    const bl_kc_path *path = &plan->parts[part];
    bl_kc_scope *scratch = call->record->scratch;
    if (!plan->fields[part] || !bl_kc_is_set(&envelope[path->index]))
        return;
    bl_kc_value *items = bl_kc_edit(scratch, path->schema, &envelope[path->index]);
    for (size_t i = 0; items && i < path->schema->field_count; i++)
        bl_zone_convert(&options->zone, plan->fields[part][i], &items[i], scratch);
}

static bl_status apply(const bl_transform_call *call, bl_error *err)
{
    bl_kc_record *record = call->record;
    const zone_plan *plan = call->plan;
    zone_plan for_topic = {0};
    (void)err;
    if (!plan || !bl_is_envelope(call->data->schema))
        return BL_OK;
    if (record->topic_varies) {
        fill_plan(call, &for_topic, record->scratch);
        plan = &for_topic;
    }
    bl_kc_value *envelope = bl_kc_edit(record->scratch, call->data->schema, &call->data->value);
    for (size_t part = 0; envelope && part < PART_COUNT; part++)
        convert_part(call, plan, part, envelope);
    return BL_OK;
}

const bl_transform bl_timezone_transform = {.name = BL_DEBEZIUM_TRANSFORM("TimezoneConverter"),
                                            .options_size = sizeof(zone_options),
                                            .plan_size = sizeof(zone_plan),
                                            .configure = configure,
                                            .make_plan = make_plan,
                                            .apply = apply};
