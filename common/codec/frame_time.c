/* When a frame came: the ticks since the last frame, found by halving the range that they lie in,
 * then what is left over. Each guess of the time says which half it favours. */
#include "common/codec/frame_model.h"

enum { SHORT_LENGTHS = 16, MODELLED_BITS = 20 };

/* The contexts of this file's flags and fields. */
enum { BACKWARD = 0x200, IS_FAR, FAR_HALF, REMAINDER_KIND, REMAINDER };

/* A bell with long tails, over the time since the last frame. */
typedef struct {
    int64_t centre, width;
    int64_t below_low, below_high; /* its area below each end of the range */
} bell;

typedef struct {
    range_coder *coder;
    frame_model *model;
    const stream *own;
    bell bells[TIME_GUESSES];
    int64_t tick, offset; /* of the last frame, past its tick */
    unsigned best;
    bool backward;
    uint64_t low, high; /* the range, without `high` */
} search;

#define WHOLE_AREA (INT64_C(1) << 41)

static int64_t area_below(const bell *self, int64_t at)
{
    int64_t distance = at - self->centre;
    uint64_t u = MIN(magnitude_of(distance) * 256 / (uint64_t)self->width, 1 << 22);
    int64_t tail = (int64_t)((UINT64_C(1) << 56) / (65536 + 256 * u + u * u));
    return distance < 0 ? tail : WHOLE_AREA - tail;
}

/* In 16ths of the unit: where the gaps of `ticks` and more begin. */
static int64_t edge(const search *self, uint64_t ticks)
{
    return (int64_t)MIN(ticks, (uint64_t)1 << 32) * self->tick * 16 - self->tick * 8;
}

static bool code_half(search *self, uint64_t middle, unsigned depth, uint64_t ticks)
{
    const frame_model *model = self->model;
    int64_t below[TIME_GUESSES], at = edge(self, middle);
    int32_t leans[TIME_GUESSES];
    uint32_t rounded[TIME_GUESSES];
    for (unsigned i = 0; i < TIME_GUESSES; i++) {
        const bell *guess = &self->bells[i];
        below[i] = area_below(guess, at);
        int32_t lean = log2_256ths((uint64_t)(guess->below_high - below[i]) + 1) -
                       log2_256ths((uint64_t)(below[i] - guess->below_low) + 1);
        leans[i] = CLAMP(lean * 177 / 256, -MAX_STRETCH, MAX_STRETCH);
        rounded[i] = (uint32_t)(leans[i] + 2048 + 64) / 128;
    }
    uint32_t node = join3((uint32_t)self->low, (uint32_t)self->high, self->backward);
    uint32_t key = self->own->key, pair = join(key, model->recent_keys[0]);
    uint32_t width = bit_length(self->high - self->low);
    uint32_t lengths =
        (uint32_t)self->own->length << 8 | (model->previous ? model->previous->length : 0);
    int64_t due_ticks = (self->bells[0].centre - at + self->tick * 8) / (self->tick * 16);
    int64_t again_ticks = (self->bells[2].centre - at + self->tick * 8) / (self->tick * 16);
    uint32_t place = depth < 4 ? node : width;
    question asked = {
        TOPIC_TIME,
        depth < 4 ? depth : 4 + MIN(depth - 4, 5) * 4 + MIN(width / 2 - 1, 3),
        join(key, MIN(depth / 2, 4)),
        CONTEXTS(join(node, lengths), join(node, pair),
                 join(node, rough(self->bells[self->best].centre / (self->tick * 16))),
                 join3(node, rough(model->recent_gaps[0]), coarse(model->recent_gaps[1])),
                 join3(key, place, rough(due_ticks)), join3(place, rounded[0], rounded[1]),
                 join3(place, rounded[self->best], rounded[3]),
                 join3(pair, place, rough(again_ticks)),
                 join3(node, pair, rough(self->bells[0].centre / (self->tick * 16))),
                 join3(place, rough(again_ticks), rough(due_ticks))),
        {(int16_t)leans[0], (int16_t)leans[1], (int16_t)leans[self->best]},
    };
    bool upper = code_answer(self->coder, model->mixer, &asked, ticks >= middle);
    for (unsigned i = 0; i < TIME_GUESSES; i++)
        *(upper ? &self->bells[i].below_low : &self->bells[i].below_high) = below[i];
    *(upper ? &self->low : &self->high) = middle;
    return upper;
}

/* First the bit length, then the bits. */
static uint64_t code_ticks(search *self, uint64_t ticks)
{
    unsigned length = 0, depth = 0;
    for (unsigned step = SHORT_LENGTHS / 2; step > 0; step /= 2)
        if (code_half(self, UINT64_C(1) << (length + step - 1), depth++, ticks))
            length += step;
    if (length == SHORT_LENGTHS - 1)
        while (length < 32 && code_half(self, UINT64_C(1) << length, 3, ticks))
            length++;
    while (self->high - self->low > 1)
        code_half(self, self->low + (self->high - self->low) / 2, depth++, ticks);
    return self->low;
}

/* Mostly 0, or just after the last frame's. */
static uint32_t code_remainder(search *self, bool same_tick, uint32_t remainder)
{
    mixer *model = self->model->mixer;
    uint32_t last = (uint32_t)self->offset;
    uint32_t context = join3(REMAINDER_KIND, same_tick, same_tick ? self->own->key : 0);
    if (code_flag(self->coder, model, context, remainder == 0))
        return 0;
    if (code_flag(self->coder, model, join(context, 1), remainder == last + 1))
        return last + 1;
    return code_field(self->coder, model, REMAINDER, bit_length((uint64_t)self->tick - 1),
                      remainder);
}

static void guess_gaps(const frame_model *self, const stream *own, int64_t gaps[TIME_GUESSES])
{
    const rhythm *beat = &own->beat;
    int64_t since_last = own->seen ? interval(self->time, beat->last) : 0;
    gaps[0] = own->seen ? interval(self->time, beat->due) : 0;
    gaps[1] = gaps[0] + self->last_miss;
    gaps[2] = since_last + rhythm_period(beat);
    gaps[3] = interval(self->time, self->bursts.due);
}

static uint64_t code_near_time(range_coder *coder, frame_model *self, const stream *own,
                               const int64_t gaps[TIME_GUESSES], uint64_t time)
{
    int64_t tick = self->grid.tick;
    int64_t offset = (interval(self->grid.anchor, self->time) % tick + tick) % tick;
    uint64_t base = self->time - (uint64_t)offset;
    int64_t gap = interval(base, time), remainder = (gap % tick + tick) % tick;
    int64_t ticks = (gap - remainder) / tick;
    search state = {coder, self, own, .tick = tick, .offset = offset, .high = UINT64_C(1) << 32};
    state.backward = code_flag(coder, self->mixer, join(BACKWARD, gaps[0] < 0), ticks < 0);
    for (unsigned i = 0; i < TIME_GUESSES; i++) {
        bell *guess = &state.bells[i];
        guess->centre = 16 * (state.backward ? -gaps[i] - offset : gaps[i] + offset);
        guess->width = own->spreads_16ths[i] * 8 / 8 + 2 * tick;
        guess->below_low = area_below(guess, edge(&state, 0));
        guess->below_high = WHOLE_AREA;
        state.best = own->spreads_16ths[i] < own->spreads_16ths[state.best] ? i : state.best;
    }
    ticks = (int64_t)code_ticks(&state, magnitude_of(ticks));
    if (tick > 1)
        remainder = code_remainder(&state, ticks == 0, (uint32_t)remainder);
    self->recent_gaps[1] = self->recent_gaps[0];
    self->recent_gaps[0] = (uint32_t)ticks;
    return base + (uint64_t)((state.backward ? -ticks : ticks) * tick + (tick > 1 ? remainder : 0));
}

static void learn_time(frame_model *self, stream *own, const int64_t gaps[TIME_GUESSES],
                       uint64_t time)
{
    int64_t gap = interval(self->time, time);
    for (unsigned i = 0; i < TIME_GUESSES; i++) {
        int64_t *spread = &own->spreads_16ths[i], miss = 16 * (int64_t)magnitude_of(gap - gaps[i]);
        if (own->seen < 2)
            *spread = 16 * 500;
        else if (own->seen < 4)
            *spread = (*spread + miss) / 2;
        else
            *spread +=
                (MIN(miss, 4 * *spread + 16 * self->grid.tick) - *spread) / MIN(own->seen, 16);
    }
    self->last_miss = own->seen >= 2 ? gap - gaps[0] : 0;
    if (gap > rhythm_period(&self->bursts) / 4)
        rhythm_learn(&self->bursts, time);
    rhythm_learn(&own->beat, time);
    time_grid_learn(&self->grid, time);
    self->time = time;
}

void code_frame_time(range_coder *coder, frame_model *self, stream *own, bus_frame *frame)
{
    int64_t gaps[TIME_GUESSES];
    guess_gaps(self, own, gaps);
    uint64_t time = (uint64_t)frame->time_us;
    if (code_flag(coder, self->mixer, IS_FAR,
                  magnitude_of(interval(self->time, time)) > INT32_MAX)) {
        time = code_plain_bits(coder, 64, time);
        self->grid.anchor = time;
    } else {
        time = code_near_time(coder, self, own, gaps, time);
    }
    learn_time(self, own, gaps, time);
    frame->time_us = (int64_t)time;
}
