/* Stores what applications made, and tells subscribers what is new, revised or retracted. */
#include "server/stream/pipeline/apps_state.h"

#include "server/stream/feed_items.h"

enum { MAX_UNSAVED_EVENTS = 256 };

static Wire__Event *unpack_body(const app_output *output)
{
    return wire__event__unpack(NULL, output->body.size, output->body.data);
}

void raise_output(pipeline *self, app_output *output)
{
    Wire__Event *message = unpack_body(output);
    lane_name from = {.vehicle = self->vehicle, .source = APPLICATIONS_SOURCE};
    output->id = take_event(self, &from, message, output->start_us);
    wire__event__free_unpacked(message, NULL);
}

void replacement_open(replacement *self, int64_t slice_us, int64_t closed_us, int64_t to_us)
{
    history *store = self->pipeline->host->store;
    uint32_t vehicle = self->pipeline->vehicle;
    history_list_outputs(store, vehicle, closed_us, to_us, &self->doomed);
    history_clear_totals(store, vehicle, slice_us, to_us);
    history_clear_slices(store, vehicle, slice_us + 1, to_us);
    self->opened_us = closed_us;
    self->cleared_us = to_us;
}

void replacement_extend(replacement *self, int64_t kept_us, int64_t to_us)
{
    history *store = self->pipeline->host->store;
    uint32_t vehicle = self->pipeline->vehicle;
    if (to_us <= self->cleared_us)
        return;
    history_list_outputs(store, vehicle, self->cleared_us, to_us, &self->doomed);
    history_clear_totals(store, vehicle, self->cleared_us, to_us);
    history_clear_slices(store, vehicle, self->cleared_us, kept_us);
    self->cleared_us = to_us;
}

static void spare(replacement *self, uint64_t id)
{
    for (size_t i = self->doomed.count; i-- > 0;)
        if (self->doomed.items[i].id == id)
            self->doomed.items[i] = self->doomed.items[--self->doomed.count];
}

static void tell_learners(const pipeline *self, const app_output *output)
{
    Wire__Event *message = unpack_body(output);
    app_field fields[APP_MAX_FIELDS + 1] = {{0}};
    for (size_t i = 0; i < MIN(message->n_fields, APP_MAX_FIELDS); i++)
        fields[i] = FIELD_TEXT(message->fields[i]->name, message->fields[i]->value);
    app_result result = {output->type, output->start_us, output->end_us, output->driver, fields};
    for (size_t i = 0; APPLICATIONS[i]; i++)
        if (APPLICATIONS[i]->hear_result && self->host->apps->shared[i])
            APPLICATIONS[i]->hear_result(self->host->apps->shared[i], self->vehicle, &result);
    wire__event__free_unpacked(message, NULL);
}

static bool gives_way(replacement *self, const app_output *output)
{
    const pipeline *owner = self->pipeline;
    if (self->origin == MADE_LIVE)
        return false;
    int64_t stored_us = history_output_made_us(owner->host->store, owner->vehicle, output->id);
    bool is_second = self->origin == MADE_LIVE_WHILE_DIRTY && stored_us != INT64_MIN &&
                     stored_us < self->opened_us;
    if (is_second || stored_us >= self->cleared_us) {
        int64_t later_us = MAX(stored_us, output->made_us);
        stretch_include(&self->contested, later_us, later_us);
    }
    return is_second;
}

static void put_output(replacement *self, app_output *output)
{
    pipeline *owner = self->pipeline;
    if (output->kind == OUTPUT_RESULT)
        output->id = note_id(owner, output->start_us, bytes_of_text(output->type));
    else if (output->id == 0)
        raise_output(owner, output);
    if (owner->items.count >= MAX_UNSAVED_EVENTS)
        save_items(owner);
    spare(self, output->id);
    if (gives_way(self, output))
        return;
    stored_output row = {owner->vehicle,    output->id,       output->made_us,
                         output->type,      output->start_us, output->end_us,
                         output->lapses_us, output->driver,   .body = buffer_bytes(&output->body)};
    output_change change = history_put_output(owner->host->store, &row, owner->now_us);
    if (change == OUTPUT_IS_SAME)
        return;
    publish_note(owner, FEED_RESULT,
                 &(feed_note){row.id, row.start_us, row.end_us, row.body, row.changes});
    if (change == OUTPUT_IS_FIRST_OVER)
        tell_learners(owner, output);
}

void replacement_put(replacement *self, app_output *output)
{
    const pipeline *owner = self->pipeline;
    history *store = owner->host->store;
    bytes body = buffer_bytes(&output->body);
    if (output->kind == OUTPUT_STATE)
        history_put_slice(store, owner->vehicle, output->made_us, body, owner->now_us);
    else if (output->kind == OUTPUT_TOTALS)
        history_put_totals(store,
                           &(stored_totals){owner->vehicle, output->start_us, output->driver, body},
                           output->made_us);
    else
        put_output(self, output);
}

void replacement_finish(replacement *self)
{
    pipeline *owner = self->pipeline;
    buffer *body = &owner->host->encoded;
    save_items(owner);
    while (self->doomed.count > 0) {
        output_key key = self->doomed.items[self->doomed.count - 1];
        spare(self, key.id);
        uint32_t changes = history_retract_output(owner->host->store, owner->vehicle, &key, body);
        if (key.is_event)
            retract_event(owner, &(event_key){key.start_us, key.id, APPLICATIONS_SOURCE});
        else
            publish_note(
                owner, FEED_RESULT,
                &(feed_note){key.id, key.start_us, key.end_us, buffer_bytes(body), changes, true});
    }
    free(self->doomed.items);
}
