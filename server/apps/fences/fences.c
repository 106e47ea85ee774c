#include "server/apps/fences/fences.h"

#include "common/base/memory.h"
#include "server/apps/fences/visit.h"

#include <math.h>
#include <string.h>

enum { MARGIN_M, EXIT_DELAY_S, MAX_GAP_S, SPEEDING_S };

static const app_setting SETTINGS[] = {
    [MARGIN_M] = {"fence_margin_m", "m", 30, 0, 10000,
                  "How far outside a fence a vehicle must get to have left it"},
    [EXIT_DELAY_S] = {"fence_exit_delay_s", "s", 10, 0, 86400,
                      "How long it must stay outside a fence to have left it"},
    [MAX_GAP_S] = {"fence_max_gap_s", "s", 600, 0, 1e7,
                   "Fixes further apart are not joined by a straight line"},
    [SPEEDING_S] = {"fence_speeding_s", "s", 2, 0, 60,
                    "How long it must be over a fence's speed limit"},
    {0},
};

/* How long an entry waits for an earlier exit from another fence to be confirmed. */
#define EXIT_FIRST_US (30 * SECOND_US)

enum { EVENTS_AT_ONCE = 128 };

typedef struct {
    fence_fix last;
    geo_place last_as_sent;
    bool has_last, is_over_limit;
    uint8_t count;
    fence_visit visits[FENCES_MAX_VISITS]; /* by key */
} fences_state;

/* The work on one fix. */
typedef struct {
    const app_call *call;
    fences_state *state;
    const fence_set *fences;
    fence_leg leg, leg_as_sent; /* they differ where a wandering fix is held still */
    bool is_held;
    const fence_leg *searched;
    size_t followed_count;
    uint64_t followed[FENCES_MAX_VISITS]; /* the fences that it was in */
    const named_fence *left_out;
    size_t event_count;
    fence_event events[EVENTS_AT_ONCE];
} round_of_fences;

/* A fence without a margin sees each fix as it was sent. */
static const fence_leg *leg_for(const round_of_fences *self, const named_fence *visited)
{
    return self->is_held && fence_rule_or(&visited->rules, RULE_MARGIN_M, self->leg.margin_m) == 0
               ? &self->leg_as_sent
               : &self->leg;
}

static void emit(const round_of_fences *self, const fence_event *event)
{
    static const char *const TYPES[] = {"fence_exit", "fence_enter", "fence_dwell",
                                        "fence_speeding"};
    const fence_leg *leg = leg_for(self, event->fence);
    double share = (double)(event->time_us - leg->from.time_us) /
                   (double)MAX(leg->to.time_us - leg->from.time_us, 1);
    geo_place at = way_place(leg->from.place, leg->to.place, CLAMP(share, 0, 1));
    bool is_speeding = event->type == FENCE_SPEEDING;
    bool has_stay = event->type == FENCE_EXIT || event->type == FENCE_DWELL;
    const char *how = event->type > FENCE_ENTER ? "" : event->was_crossed ? "crossed" : "found";
    const char *source = is_speeding ? view_source_name(self->call->view->speed_source) : "";
    double limit_kmh = event->fence->rules.of[RULE_SPEED_LIMIT_KMH];
    app_emit_event(
        self->call, event->time_us, TYPES[event->type],
        APP_FIELDS(FIELD_TEXT("fence", event->fence->name), FIELD_TEXT("how", how),
                   FIELD_NUMBER("stay_s", has_stay ? (double)event->stay_us / SECOND_US : NAN, 0),
                   FIELD_NUMBER("speed_kmh", is_speeding ? leg->speed_kmh : NAN, 0),
                   FIELD_NUMBER("limit_kmh", is_speeding ? limit_kmh : NAN, 0),
                   FIELD_TEXT("source", source), FIELD_NUMBER("lat", at.latitude, 6),
                   FIELD_NUMBER("lon", at.longitude, 6)));
}

static int compare_events(const void *a, const void *b)
{
    const fence_event *left = a, *right = b;
    if (left->time_us != right->time_us)
        return left->time_us < right->time_us ? -1 : 1;
    return left->type != right->type ? (int)left->type - (int)right->type
                                     : strcmp(left->fence->name, right->fence->name);
}

static void emit_in_order(round_of_fences *self)
{
    if (self->event_count > 1)
        qsort(self->events, self->event_count, sizeof *self->events, compare_events);
    for (size_t i = 0; i < self->event_count; i++)
        emit(self, &self->events[i]);
    self->event_count = 0;
}

static void gather_event(void *context, const fence_event *event)
{
    round_of_fences *self = context;
    if (self->event_count == EVENTS_AT_ONCE)
        emit_in_order(self);
    self->events[self->event_count++] = *event;
}

/* A stay in a fence that is gone ends with no event. */
static void follow_visits(round_of_fences *self)
{
    fences_state *state = self->state;
    self->followed_count = state->count;
    state->count = 0;
    for (size_t i = 0; i < self->followed_count; i++) {
        fence_visit visit = state->visits[i];
        memset(&state->visits[i], 0, sizeof visit);
        self->followed[i] = visit.key;
        const named_fence *visited = fence_set_find(self->fences, visit.key);
        if (!visited || !fence_raises_events(&visited->rules))
            continue;
        visit_follow(&visit, visited, leg_for(self, visited));
        if (visit.key)
            state->visits[state->count++] = visit;
    }
}

static void try_fence(void *context, size_t index)
{
    round_of_fences *self = context;
    fences_state *state = self->state;
    const named_fence *near = fence_set_at(self->fences, index);
    for (size_t i = 0; i < self->followed_count; i++)
        if (self->followed[i] == near->key)
            return;
    if (!fence_raises_events(&near->rules) || leg_for(self, near) != self->searched)
        return;
    if (state->count == FENCES_MAX_VISITS) {
        if (fence_contains(near->area, self->leg.to.place.latitude, self->leg.to.place.longitude))
            self->left_out = near;
        return;
    }
    fence_visit visit = {0};
    visit_follow(&visit, near, self->searched);
    if (!visit.key)
        return;
    size_t at = state->count++;
    for (; at > 0 && state->visits[at - 1].key > visit.key; at--)
        state->visits[at] = state->visits[at - 1];
    state->visits[at] = visit;
}

static void try_fences_along(round_of_fences *self, const fence_leg *leg)
{
    self->searched = leg;
    fence_set_search(self->fences, way_bounds(leg->from.place, leg->to.place), try_fence, self);
}

static bool waits_for_an_exit(const round_of_fences *self, const fence_visit *entry)
{
    const fences_state *state = self->state;
    for (const fence_visit *other = state->visits; other < state->visits + state->count; other++)
        if (other->is_leaving && other->left_us <= entry->entered_us)
            return self->leg.to.time_us - entry->entered_us < EXIT_FIRST_US;
    return false;
}

static void tell_entries(round_of_fences *self)
{
    fences_state *state = self->state;
    for (fence_visit *visit = state->visits; visit < state->visits + state->count; visit++)
        if (!visit->has_told_entry && !waits_for_an_exit(self, visit))
            visit_tell_entry(visit, fence_set_find(self->fences, visit->key), &self->leg);
}

/* Without wheels to tell, the view's held position may be that of a vehicle that creeps on. */
static geo_place steadied_place(const vehicle_view *view)
{
    return view->speed_source == SOURCE_SPEED
               ? (geo_place){view->position.latitude, view->position.longitude}
               : (geo_place){view->signals[VIEW_LAT].value, view->signals[VIEW_LON].value};
}

static geo_place place_as_sent(const vehicle_view *view)
{
    geo_place place = {view->signals[VIEW_LAT].value, view->signals[VIEW_LON].value};
    for (size_t i = 0; i < view->sample_count; i++) {
        const view_sample *next = &view->samples[i];
        if (next->signal == VIEW_LAT && next->quality != QUALITY_INVALID)
            place.latitude = next->value;
        else if (next->signal == VIEW_LON && next->quality != QUALITY_INVALID)
            place.longitude = next->value;
    }
    return place;
}

static bool is_same_place(geo_place a, geo_place b)
{
    return a.latitude == b.latitude && a.longitude == b.longitude;
}

static fence_leg leg_to_new_fix(const app_call *call, const fences_state *state)
{
    const vehicle_view *view = call->view;
    fence_fix fix = {steadied_place(view), view->position.time_us};
    bool is_joined = state->has_last && (double)(fix.time_us - state->last.time_us) <=
                                            call->settings[MAX_GAP_S] * SECOND_US;
    return (fence_leg){
        .from = is_joined ? state->last : fix,
        .to = fix,
        .speed_kmh = view->speed_kmh,
        .speed_is_mean = view->speed_source == SOURCE_POSITION,
        .stands = view->motion != MOTION_MOVING,
        .margin_m = call->settings[MARGIN_M],
        .exit_delay_s = call->settings[EXIT_DELAY_S],
        .speeding_s = call->settings[SPEEDING_S],
        .tell = gather_event,
    };
}

static void add_leg_as_sent(round_of_fences *self)
{
    const fence_leg *leg = &self->leg;
    geo_place to = place_as_sent(self->call->view);
    geo_place from = leg->from.time_us < leg->to.time_us ? self->state->last_as_sent : to;
    self->state->last_as_sent = to;
    self->is_held = !is_same_place(from, leg->from.place) || !is_same_place(to, leg->to.place);
    if (!self->is_held)
        return;
    self->leg_as_sent = *leg;
    self->leg_as_sent.from.place = from;
    self->leg_as_sent.to.place = to;
}

static void step(const app_call *call)
{
    if (!call->shared || !call->view->position.is_new)
        return;
    fences_state *state = call->state;
    round_of_fences self; /* not zeroed: its lists are long */
    self.call = call;
    self.state = state;
    self.leg = leg_to_new_fix(call, state);
    self.leg.context = &self;
    add_leg_as_sent(&self);
    self.left_out = NULL;
    self.event_count = 0;

    self.fences = fence_shelf_lock(call->shared);
    follow_visits(&self);
    try_fences_along(&self, &self.leg);
    if (self.is_held)
        try_fences_along(&self, &self.leg_as_sent);
    tell_entries(&self);
    emit_in_order(&self);
    if (self.left_out && !state->is_over_limit)
        app_emit_event(call, self.leg.to.time_us, "fence_overflow",
                       APP_FIELDS(FIELD_TEXT("fence", self.left_out->name)));
    fence_shelf_unlock(call->shared);

    state->is_over_limit = self.left_out != NULL;
    state->last = self.leg.to;
    state->has_last = true;
}

const application FENCES_APP = {
    .name = "fences",
    .version = 1,
    .state_size = sizeof(fences_state),
    .settings = SETTINGS,
    .step = step,
};
