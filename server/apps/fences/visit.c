#include "server/apps/fences/visit.h"

#include "common/base/clock.h"
#include "common/base/memory.h"

#include <string.h>

enum { MAX_CROSSINGS = 256 }; /* of one fence on one leg; pieces beyond them are merged */

#define SPEEDING_ENDS_AT 0.9 /* of the limit */
#define STANDING_MARGINS 3   /* a fix wanders furthest while its receiver stands */

/* A part of the leg that is all on one side. */
typedef struct {
    int64_t start_us, end_us;
    geo_place middle, end;
    bool starts_at_edge;
} piece;

static int64_t rule_us(const named_fence *visited, fence_rule rule, double fallback_s)
{
    return (int64_t)(fence_rule_or(&visited->rules, rule, fallback_s) * SECOND_US);
}

static void tell(const fence_leg *leg, fence_event event)
{
    leg->tell(leg->context, &event);
}

static bool tell_entry_by(fence_visit *self, const named_fence *visited, const fence_leg *leg,
                          int64_t inside_us)
{
    if (!self->has_told_entry &&
        inside_us - self->entered_us >= rule_us(visited, RULE_ENTER_DELAY_S, 0)) {
        self->has_told_entry = true;
        tell(leg,
             (fence_event){FENCE_ENTER, self->entered_us, visited, 0, self->entry_was_crossed});
    }
    return self->has_told_entry;
}

void visit_tell_entry(fence_visit *self, const named_fence *visited, const fence_leg *leg)
{
    tell_entry_by(self, visited, leg, self->is_leaving ? self->left_us : leg->to.time_us);
}

static void be_inside(fence_visit *self, const named_fence *visited, const fence_leg *leg,
                      const piece *part)
{
    if (!self->key) {
        self->key = visited->key;
        self->entry_was_crossed = part->starts_at_edge;
        /* Just after the exit from a neighbour, so that the two sort as they happened. */
        self->entered_us = MIN(part->start_us + part->starts_at_edge, leg->to.time_us);
    }
    self->is_leaving = self->exit_was_crossed = false;
    self->left_us = 0;
    int64_t dwell_us = rule_us(visited, RULE_DWELL_S, 0);
    if (dwell_us > 0 && !self->has_told_dwell && part->end_us - self->entered_us >= dwell_us &&
        tell_entry_by(self, visited, leg, part->end_us)) {
        self->has_told_dwell = true;
        tell(leg, (fence_event){FENCE_DWELL, self->entered_us + dwell_us, visited, dwell_us});
    }
}

static void be_outside(fence_visit *self, const named_fence *visited, const fence_leg *leg,
                       const piece *part)
{
    if (!self->is_leaving) {
        self->is_leaving = true;
        self->exit_was_crossed = part->starts_at_edge;
        self->left_us = MAX(part->start_us, self->entered_us + 1);
    }
    int64_t delay_us = rule_us(visited, RULE_EXIT_DELAY_S, leg->exit_delay_s);
    double margin_m = fence_rule_or(&visited->rules, RULE_MARGIN_M, leg->margin_m) *
                      (leg->stands ? STANDING_MARGINS : 1);
    if ((delay_us > 0 && part->end_us - self->left_us < delay_us) ||
        (fence_has_edge_near(visited->area, part->end, margin_m) &&
         fence_has_edge_near(visited->area, part->middle, margin_m)))
        return;
    if (tell_entry_by(self, visited, leg, self->left_us))
        tell(leg, (fence_event){FENCE_EXIT, self->left_us, visited,
                                self->left_us - self->entered_us, self->exit_was_crossed});
    memset(self, 0, sizeof *self);
}

static void follow_piece(fence_visit *self, const named_fence *visited, const fence_leg *leg,
                         const piece *part)
{
    if (fence_contains(visited->area, part->middle.latitude, part->middle.longitude))
        be_inside(self, visited, leg, part);
    else if (self->key)
        be_outside(self, visited, leg, part);
}

static int64_t time_at(const fence_leg *leg, double share)
{
    int64_t after_us = (int64_t)(share * (double)(leg->to.time_us - leg->from.time_us));
    return share < 1 ? leg->from.time_us + time_floor(after_us, MILLISECOND_US) : leg->to.time_us;
}

static void watch_speed(fence_visit *self, const named_fence *visited, const fence_leg *leg)
{
    double limit_kmh = fence_rule_or(&visited->rules, RULE_SPEED_LIMIT_KMH, 0);
    if (limit_kmh == 0 || self->is_leaving ||
        (leg->speed_is_mean && self->entered_us > leg->from.time_us))
        return;
    if (leg->speed_kmh <= SPEEDING_ENDS_AT * limit_kmh)
        self->has_told_speeding = false;
    if (leg->speed_kmh <= limit_kmh || self->has_told_speeding) {
        self->speeding_ms = 0;
        return;
    }
    int64_t speeding_ms =
        self->speeding_ms + (leg->to.time_us - leg->from.time_us) / MILLISECOND_US;
    self->speeding_ms = (uint16_t)MIN(speeding_ms, UINT16_MAX);
    if (self->speeding_ms >= leg->speeding_s * 1000 &&
        tell_entry_by(self, visited, leg, leg->to.time_us)) {
        self->has_told_speeding = true;
        tell(leg, (fence_event){FENCE_SPEEDING, leg->to.time_us, visited});
    }
}

void visit_follow(fence_visit *self, const named_fence *visited, const fence_leg *leg)
{
    geo_place from = leg->from.place, to = leg->to.place;
    double shares[MAX_CROSSINGS + 1], start = 0;
    size_t count = fence_crossings(visited->area, from, to, shares, MAX_CROSSINGS);
    shares[count] = 1;
    for (size_t i = 0; count > 0 && i <= count; start = shares[i++])
        if (shares[i] > start)
            follow_piece(self, visited, leg,
                         &(piece){time_at(leg, start), time_at(leg, shares[i]),
                                  way_place(from, to, (start + shares[i]) / 2),
                                  way_place(from, to, shares[i]), i > 0});
    follow_piece(self, visited, leg, &(piece){leg->to.time_us, leg->to.time_us, to, to, count > 0});
    if (self->key)
        watch_speed(self, visited, leg);
}
