#include "agent/sample/collector.h"

#include "agent/sample/sampler.h"
#include "common/signal/well_known.h"

/* Another source takes over a well-known signal once the leading one has been silent this long. */
#define TAKE_OVER_US (5 * SECOND_US)

/* One signal from one sender. */
typedef struct track {
    struct track *next;
    uint16_t sender;
    sampler sampler;
    filter filter;
} track;

typedef struct {
    const track *track;
    int64_t valid_us;
} leader;

typedef struct {
    track *tracks;  /* made at the first sample: most of a large DBC file never comes */
    leader *leader; /* shared by the channels of one well-known name; else NULL */
} channel_state;

struct collector {
    const signal_selection *chosen;
    bool lossless;
    uint32_t *first_channel; /* by source; the next source's ends the run */
    channel_state *states;
    leader *leaders;
    ARRAY(uint32_t) taps; /* the tapped channels */
    tapped_list tapped;
};

collector *collector_new(const signal_selection *chosen, size_t source_count, bool lossless)
{
    const signal_list *signals = &chosen->catalog->signals;
    size_t known_count = 0;
    while (WELL_KNOWN_SIGNALS[known_count].name)
        known_count++;
    collector *self = memory_new(1, sizeof *self);
    *self = (collector){chosen, lossless, memory_new(source_count + 1, sizeof(uint32_t)),
                        memory_new(signals->count + 1, sizeof(channel_state)),
                        memory_new(known_count + 1, sizeof(leader))};
    for (size_t i = 0; i < signals->count; i++) {
        self->first_channel[chosen->channels[i].source + 1]++;
        if (chosen->channels[i].is_tapped)
            array_push(&self->taps, (uint32_t)i);
        const well_known_signal *known = well_known_find(signals->items[i].name);
        self->states[i].leader = known ? &self->leaders[known - WELL_KNOWN_SIGNALS] : NULL;
    }
    for (size_t i = 0; i < source_count; i++)
        self->first_channel[i + 1] += self->first_channel[i];
    return self;
}

void collector_free(collector *self)
{
    if (!self)
        return;
    for (size_t i = 0; i < self->chosen->catalog->signals.count; i++) {
        for (track *item = self->states[i].tracks, *next = NULL; item; item = next) {
            next = item->next;
            free(item);
        }
    }
    free(self->first_channel);
    free(self->states);
    free(self->leaders);
    free(self->taps.items);
    free(self->tapped.items);
    free(self);
}

bool collector_wants(const collector *self, uint32_t source)
{
    return self->first_channel[source] < self->first_channel[source + 1];
}

static track *track_of(channel_state *state, uint16_t sender)
{
    for (track *item = state->tracks; item; item = item->next)
        if (item->sender == sender)
            return item;
    state->tracks = memory_copy(&(track){state->tracks, sender}, sizeof(track));
    return state->tracks;
}

static bool may_speak(leader *lead, const track *item, const sample *next)
{
    if (lead->track && lead->track != item && llabs(next->time_us - lead->valid_us) < TAKE_OVER_US)
        return false;
    if (next->quality != QUALITY_INVALID)
        *lead = (leader){item, next->time_us};
    return true;
}

static void give(collector *self, const sample *next, bool is_sent, sample_list *out)
{
    if (is_sent)
        array_push(out, *next);
    if (self->chosen->channels[next->signal].is_tapped)
        array_push(&self->tapped, (tapped_sample){*next, is_sent});
}

static void thin(collector *self, track *item, const signal_def *signal,
                 const filter_output *judged, sample_list *out, outlier_counts *outliers)
{
    for (const valued_sample *next = judged->items; next < judged->items + judged->count; next++)
        give(self, &next->sample,
             !self->chosen->channels[next->sample.signal].is_off &&
                 sampler_chooses(&item->sampler, signal, next),
             out);
    outliers->range += judged->outliers.range;
    outliers->rate += judged->outliers.rate;
    outliers->spike += judged->outliers.spike;
}

static void take_sample(collector *self, sample next, sample_list *out, outlier_counts *outliers)
{
    const signal_def *signal = &self->chosen->catalog->signals.items[next.signal];
    const channel *how = &self->chosen->channels[next.signal];
    channel_state *state = &self->states[next.signal];
    track *item = track_of(state, next.sender);
    if (state->leader && !may_speak(state->leader, item, &next))
        return;
    valued_sample valued = {next, signal_value(signal, next.raw)};
    filter_output judged;
    judged.count = 0;
    judged.outliers = (outlier_counts){0};
    if (how->filtered)
        filter_push(&item->filter, &how->limits, &valued, &judged);
    else
        judged.items[judged.count++] = valued;
    thin(self, item, signal, &judged, out, outliers);
}

void collector_take(collector *self, const sample_list *decoded, sample_list *out,
                    outlier_counts *outliers)
{
    for (size_t i = 0; i < decoded->count; i++) {
        sample next = decoded->items[i];
        const uint32_t *run = &self->first_channel[next.signal];
        for (next.signal = run[0]; next.signal < run[1]; next.signal++) {
            if (self->lossless)
                give(self, &next, true, out);
            else
                take_sample(self, next, out, outliers);
        }
    }
}

void collector_expire(collector *self, int64_t now_us, sample_list *out, outlier_counts *outliers)
{
    const signal_list *signals = &self->chosen->catalog->signals;
    for (size_t i = 0; i < signals->count; i++) {
        for (track *item = self->states[i].tracks; item; item = item->next) {
            if (!item->filter.held_count)
                continue;
            filter_output judged = {0};
            filter_expire(&item->filter, &self->chosen->channels[i].limits, now_us, &judged);
            thin(self, item, &signals->items[i], &judged, out, outliers);
        }
    }
}

tapped_list *collector_tapped(collector *self)
{
    return &self->tapped;
}

int64_t collector_oldest_tap_us(const collector *self)
{
    int64_t oldest_us = INT64_MAX;
    for (size_t i = 0; i < self->taps.count; i++)
        for (const track *item = self->states[self->taps.items[i]].tracks; item; item = item->next)
            if (item->filter.held_count)
                oldest_us = MIN(oldest_us, item->filter.held[0].sample.time_us);
    return oldest_us;
}
