#include "common/query/query.h"

#include "common/base/hash.h"
#include "common/record/message.h"

#include <endian.h>
#include <string.h>
#include <strings.h>

static bool check_capture(const Wire__QueryCapture *capture, error *err)
{
    if (capture->before_us > QUERY_MAX_BEFORE_US || capture->after_us > QUERY_MAX_AFTER_US)
        return error_set(err, "a capture reaches at most 1min before a match and 10min after it");
    if (capture->n_signals > QUERY_MAX_CAPTURED_SIGNALS)
        return error_set(err, "a capture names at most %d signals or patterns",
                         QUERY_MAX_CAPTURED_SIGNALS);
    for (size_t i = 0; i < capture->n_signals; i++)
        if (!*capture->signals[i] || strlen(capture->signals[i]) > EXPRESSION_MAX_NAME)
            return error_set(err, "a captured signal's name has 1 to %d bytes",
                             EXPRESSION_MAX_NAME);
    return true;
}

static bool check_settings(const Wire__Query *definition, error *err)
{
    if (!*definition->name || strlen(definition->name) > QUERY_MAX_NAME)
        return error_set(err, "a query's name has 1 to %d bytes", QUERY_MAX_NAME);
    if (definition->max_age_us < MILLISECOND_US || definition->max_age_us > DAY_US)
        return error_set(err, "the maximum age is from 1ms to 24h");
    if (definition->cooldown_us > DAY_US)
        return error_set(err, "the cooldown is at most 24h");
    return !definition->capture || check_capture(definition->capture, err);
}

static bool make_fence(query *self, size_t index, const Wire__Query *definition, error *err)
{
    const named_operand *named = &self->condition.fences.items[index];
    for (size_t i = 0; i < definition->n_fences; i++)
        if (strcasecmp(definition->fences[i]->name, named->name) == 0)
            return (self->fences[index] = fence_new(definition->fences[i], err)) != NULL;
    return error_set(err, "column %d: there is no fence \"%s\"", named->column, named->name);
}

static void keep_definition(query *self, const Wire__Query *definition)
{
    buffer packed = {0};
    message_append(&definition->base, &packed);
    self->definition = wire__query__unpack(NULL, packed.size, packed.data);
    content_hash hash = hash_bytes(buffer_bytes(&packed));
    memcpy(&self->tag, hash.data, sizeof self->tag);
    self->tag = le64toh(self->tag);
    buffer_free(&packed);
}

/* A match needs the condition to have held for the hold time, and that not to have been so at the
 * evaluation before, nor within the cooldown. Evaluations further apart than the maximum age do
 * not follow each other. */
static int64_t reach_of(const query *self)
{
    int64_t hold_us = self->condition.hold_us;
    return expression_reach_us(&self->condition, self->max_age_us) +
           (hold_us ? hold_us + self->max_age_us : 0) + MAX(self->max_age_us, self->cooldown_us);
}

query *query_new(const Wire__Query *definition, error *err)
{
    query *self = memory_new(1, sizeof *self);
    bool ok = check_settings(definition, err) &&
              expression_parse(definition->expression, &self->condition, err);
    for (size_t i = 0; ok && i < self->condition.fences.count; i++)
        ok = make_fence(self, i, definition, err);
    if (!ok) {
        query_free(self);
        return NULL;
    }
    self->max_age_us = (int64_t)definition->max_age_us;
    self->cooldown_us = (int64_t)definition->cooldown_us;
    self->reach_us = reach_of(self);
    self->event_type = text_format("query.%s", definition->name);
    keep_definition(self, definition);
    return self;
}

void query_free(query *self)
{
    if (!self)
        return;
    for (size_t i = 0; i < COUNT_OF(self->fences); i++)
        fence_free(self->fences[i]);
    expression_free(&self->condition);
    free(self->event_type);
    if (self->definition)
        wire__query__free_unpacked(self->definition, NULL);
    free(self);
}

uint16_t query_group_input(const query_group *self, const char *signal)
{
    for (size_t i = 0; i < self->inputs.count; i++)
        if (strcasecmp(self->inputs.items[i], signal) == 0)
            return (uint16_t)i;
    return NO_INPUT;
}

void query_group_add(query_group *self, const query *added)
{
    query_member member = {added};
    for (size_t i = 0; i < added->condition.inputs.count; i++) {
        const char *name = added->condition.inputs.items[i].name;
        if (query_group_input(self, name) == NO_INPUT)
            array_push(&self->inputs, name);
        member.inputs[i] = query_group_input(self, name);
    }
    array_push(&self->members, member);
    self->window_count += added->condition.windows.count;
    self->reach_us = MAX(self->reach_us, added->reach_us);
}

void query_group_free(query_group *self)
{
    free(self->members.items);
    free(self->inputs.items);
    *self = (query_group){0};
}

uint16_t input_map_learn(input_map *self, const query_group *group, uint32_t number,
                         const char *signal)
{
    while (self->count <= number)
        array_push(self, 0);
    uint16_t input = query_group_input(group, signal);
    self->items[number] = input + 1u;
    return input;
}
