#include "debezium/transforms/chain.h"

#include "debezium/transforms/predicate.h"
#include "debezium/transforms/transform.h"

static const bl_transform *const transforms[] = {
    &bl_unwrap_transform,        &bl_table_router_transform,        &bl_logical_topic_transform,
    &bl_outbox_transform,        &bl_read_to_insert_transform,      &bl_changed_state_transform,
    &bl_timezone_transform,      &bl_regex_router_transform,        &bl_timestamp_router_transform,
    &bl_extract_field_transform, &bl_value_to_key_transform,        &bl_insert_field_transform,
    &bl_replace_field_transform, &bl_mask_field_transform,          &bl_cast_transform,
    &bl_flatten_transform,       &bl_timestamp_converter_transform, &bl_filter_transform,
};

struct bl_chain_step {
    const char *alias;
    const bl_transform *transform;
    bool on_key;
    void *options;
    const bl_predicate *predicate; /* NULL for all records */
    bool negated;
};

typedef struct predicate_list {
    bl_kc_list aliases;
    bl_predicate *items;
} predicate_list;

static void add_step(bl_chain *chain, bl_chain_step step, const bl_kc_settings *settings)
{
    bl_chain_step *steps = bl_kc_grow(settings->scope, chain->steps, chain->count, sizeof step);
    step.options = bl_kc_new(settings->scope, 1, step.transform->options_size);
    if (!steps || !step.options)
        return;
    if (step.transform->configure)
        step.transform->configure(step.options, settings);
    steps[chain->count++] = step;
    chain->steps = steps;
}

static void choose_transform(bl_chain_step *step, const char *type, const bl_kc_settings *settings)
{
    bl_span side = bl_span_text(type);
    const char *name = bl_kc_copy_text(settings->scope, bl_span_split(&side, '$'));
    bool has_side = bl_span_is(side, "Key") || bl_span_is(side, "Value");
    step->on_key = bl_span_is(side, "Key");
    for (size_t i = 0; i < BL_COUNT(transforms); i++) {
        if (bl_kc_is_class(name, transforms[i]->name))
            step->transform = transforms[i];
    }
    if (step->transform && step->transform->has_sides && !has_side)
        bl_kc_refuse(settings, "type", "%s must end in $Key or $Value", name);
    else if (!step->transform || (!step->transform->has_sides && side.size > 0))
        bl_kc_refuse(settings, "type", "%s is not supported", type);
}

static void choose_predicate(bl_chain_step *step, const predicate_list *predicates,
                             const bl_kc_settings *settings)
{
    const char *alias = bl_kc_setting_if_any(settings, "predicate");
    step->negated = bl_kc_setting_is_on(settings, "negate", false);
    for (size_t i = 0; alias && i < predicates->aliases.count; i++) {
        if (strcmp(alias, predicates->aliases.items[i]) == 0)
            step->predicate = &predicates->items[i];
    }
    if (alias && !step->predicate)
        bl_kc_refuse(settings, "predicate", "\"%s\" is not listed in predicates", alias);
    if (!alias && step->negated)
        bl_kc_refuse(settings, "negate", "there is no predicate");
}

static void add_transform(bl_chain *chain, const char *alias, const predicate_list *predicates,
                          const bl_kc_settings *settings)
{
    bl_chain_step step = {.alias = alias};
    const char *type = bl_kc_setting_needed(settings, "type");
    if (type)
        choose_transform(&step, type, settings);
    choose_predicate(&step, predicates, settings);
    if (step.transform)
        add_step(chain, step, settings);
    else
        bl_kc_settings_accept_all(settings);
}

static bl_kc_settings settings_of(const bl_kc_settings *settings, const char *family,
                                  const char *alias)
{
    return bl_kc_settings_under(settings, bl_kc_printf(settings->scope, "%s.%s", family, alias));
}

void bl_chain_add_transforms(bl_chain *chain, const bl_kc_settings *settings)
{
    bl_kc_list aliases = bl_kc_setting_list(settings, "transforms");
    predicate_list predicates = {.aliases = bl_kc_setting_list(settings, "predicates")};
    predicates.items = bl_kc_new(settings->scope, predicates.aliases.count, sizeof(bl_predicate));
    if (!predicates.items)
        return;
    for (size_t i = 0; i < predicates.aliases.count; i++) {
        bl_kc_settings own = settings_of(settings, "predicates", predicates.aliases.items[i]);
        predicates.items[i] = bl_predicate_read(&own);
    }
    for (size_t i = 0; i < aliases.count; i++) {
        bl_kc_settings own = settings_of(settings, "transforms", aliases.items[i]);
        if (bl_kc_list_has((bl_kc_list){aliases.items, i}, aliases.items[i]))
            bl_kc_refuse(settings, "transforms", "\"%s\" is listed twice", aliases.items[i]);
        else
            add_transform(chain, aliases.items[i], &predicates, &own);
    }
}

static bl_status find_plan(const bl_chain_step *step, bl_transform_call *call, bl_error *err)
{
    bl_kc_scope *scope = call->record->scope;
    if ((call->plan = bl_kc_cache_get(scope, step, call->data->schema)))
        return BL_OK;
    if (!(call->plan = bl_kc_new(scope, 1, step->transform->plan_size)))
        return bl_fail_memory(err);
    if (step->transform->make_plan(call, err) != BL_OK || bl_kc_scope_check(scope, err) != BL_OK)
        return bl_failure(err);
    bl_kc_cache_put(scope, step, call->data->schema, call->plan);
    return BL_OK;
}

static bl_status apply_step(const bl_chain_step *step, bl_kc_record *record, bl_error *err)
{
    bool holds = true;
    if (step->predicate && bl_predicate_test(step->predicate, record, &holds, err) != BL_OK)
        return bl_failure(err);
    if (holds == step->negated)
        return BL_OK;
    bl_transform_call call = {step->options, NULL, record,
                              step->on_key ? &record->key : &record->value};
    bool wants_plan =
        bl_kc_is_set(&call.data->value) || (step->transform->plans_nulls && call.data->schema);
    if (step->transform->make_plan && wants_plan && find_plan(step, &call, err) != BL_OK)
        return bl_failure(err);
    if (step->transform->apply(&call, err) != BL_OK)
        return bl_failure(err);
    return record->scope->failed || record->scratch->failed ? bl_fail_memory(err) : BL_OK;
}

bl_status bl_chain_apply(const bl_chain *chain, bl_kc_record *record, bl_error *err)
{
    for (size_t i = 0; i < chain->count && !record->dropped; i++) {
        const bl_chain_step *step = &chain->steps[i];
        bl_span topic = record->topic;
        if (apply_step(step, record, err) == BL_OK)
            continue;
        bl_error_prepend(err, "the transform %s (%s) cannot take the %s of a record for %.*s",
                         step->alias, strrchr(step->transform->name, '.') + 1,
                         step->on_key ? "key" : "value", BL_SPAN_ARGS(topic));
        return bl_error_advise(err, "Correct the transform, or give it a predicate that leaves "
                                    "such records out");
    }
    return BL_OK;
}
