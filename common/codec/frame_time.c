/* When a frame came: the ticks since the last frame, found by halving the range that they lie in,
 * then what is left over. Each guess of the time says which half it favours. */
#include "common/codec/frame_model.h"

enum {
    LENGTH_STEPS = 4, /* halvings that find the gap's bit length, if that is under 15 */
    MAX_LENGTH = 32,
    FIRST_SPREAD_US = 500,
    BELLS = 2, /* around the time when the stream is due, and around the best other guess */
};

/* The contexts of this file's flags and fields. */
enum { BACKWARD = 0x200, IS_FAR, REMAINDER_KIND, REMAINDER };

/* A curve with long tails, over the gap in 16ths of a tick. */
typedef struct {
    int64_t centre;
    uint64_t reach, per_width;     /* the reach is where it has fallen to nothing */
    int64_t below_low, below_high; /* its area below each end of the range */
} bell;

typedef struct {
    range_coder *coder;
    mixer *mixer;
    uint64_t low, high; /* the range, without `high` */
    unsigned depth;
    bell bells[BELLS];
    int64_t due_ticks, again_ticks;
    uint32_t key, pair, lengths, recent_gaps;
} search;

#define WHOLE_AREA (INT64_C(1) << 41)

/* A tail from `u` widths on has the area 1 / (2 + 2u + 2u^2). */
static int64_t area_below(const bell *self, uint64_t ticks)
{
    int64_t distance = (int64_t)ticks * 16 - 8 - self->centre;
    uint64_t u_256ths = MIN(magnitude_of(distance), self->reach) * self->per_width >> 32;
    int64_t tail = (int64_t)((UINT64_C(1) << 56) / (65536 + (256 + u_256ths) * u_256ths));
    return distance < 0 ? tail : WHOLE_AREA - tail;
}

static bell bell_start(int64_t centre_16ths, int64_t spread_16ths)
{
    uint64_t width = (uint64_t)spread_16ths * 3 / 4 + 2;
    bell self = {centre_16ths, width << 14, (UINT64_C(1) << 40) / width, .below_high = WHOLE_AREA};
    self.below_low = area_below(&self, 0);
    return self;
}

/* How far the curve favours the range's upper part, as a stretch. */
static int16_t bell_lean(const bell *self, int64_t below_middle)
{
    int32_t bits_256ths = log2_256ths((uint64_t)(self->below_high - below_middle) + 1) -
                          log2_256ths((uint64_t)(below_middle - self->below_low) + 1);
    return (int16_t)CLAMP(bits_256ths * 177 / 256, -MAX_STRETCH, MAX_STRETCH); /* ln 2 */
}

static bool code_half(search *self, uint64_t middle, uint64_t ticks)
{
    int64_t below[BELLS];
    int16_t leans[BELLS];
    for (unsigned i = 0; i < BELLS; i++) {
        below[i] = area_below(&self->bells[i], middle);
        leans[i] = bell_lean(&self->bells[i], below[i]);
    }
    unsigned depth = self->depth++, width = bit_length(self->high - self->low);
    uint32_t node = join((uint32_t)self->low, (uint32_t)self->high);
    uint32_t level = depth < LENGTH_STEPS ? node : width;
    uint32_t again = rough(self->again_ticks - (int64_t)middle);
    question asked = {
        TOPIC_TIME,
        .variant = depth < LENGTH_STEPS
                       ? depth
                       : 4 + MIN(depth - LENGTH_STEPS, 5) * 4 + MIN(width / 2 - 1, 3),
        .subject = join(self->key, MIN(depth / 2, 4)),
        .hints = {leans[0], leans[1]},
    };
    asked.contexts[0] = node + self->lengths;
    asked.contexts[1] = node + self->pair;
    asked.contexts[2] = node + self->recent_gaps;
    asked.contexts[3] = join(level + self->pair, again);
    asked.contexts[4] = join(level, again << 8 | rough(self->due_ticks - (int64_t)middle));
    asked.contexts[5] =
        join(level, (uint32_t)((leans[0] + 64) >> 7) * 64 + (uint32_t)((leans[1] + 64) >> 7));
    bool upper = code_answer(self->coder, self->mixer, &asked, ticks >= middle);
    for (unsigned i = 0; i < BELLS; i++)
        *(upper ? &self->bells[i].below_low : &self->bells[i].below_high) = below[i];
    *(upper ? &self->low : &self->high) = middle;
    return upper;
}

/* First the bit length, then the bits. */
static uint64_t code_ticks(search *self, uint64_t ticks)
{
    unsigned length = 0;
    for (unsigned step = 1 << (LENGTH_STEPS - 1); step > 0; step /= 2)
        if (code_half(self, UINT64_C(1) << (length + step - 1), ticks))
            length += step;
    for (; self->high == UINT64_C(1) << MAX_LENGTH && length < MAX_LENGTH; length++) {
        self->depth = LENGTH_STEPS - 1;
        code_half(self, UINT64_C(1) << length, ticks);
    }
    while (self->high - self->low > 1)
        code_half(self, self->low + (self->high - self->low) / 2, ticks);
    return self->low;
}

/* `gaps` count from the last frame's tick, and `step` is the tick, negative for a step back. */
static search search_start(range_coder *coder, const frame_model *model, const stream *own,
                           const int64_t gaps[TIME_GUESSES], int64_t step)
{
    const int64_t *spreads = own->spreads_16ths, tick = model->grid.tick;
    unsigned other = 1;
    for (unsigned i = 2; i < TIME_GUESSES; i++)
        other = spreads[i] < spreads[other] ? i : other;
    uint32_t lengths = (uint32_t)own->length << 8 | (model->previous ? model->previous->length : 0);
    search self = {
        coder,
        model->mixer,
        .high = UINT64_C(1) << MAX_LENGTH,
        .bells = {bell_start(16 * gaps[GUESS_DUE] / step, spreads[GUESS_DUE] / tick),
                  bell_start(16 * gaps[other] / step, spreads[other] / tick)},
        .again_ticks = (16 * gaps[GUESS_AGAIN] / step + 8) >> 4,
        .key = own->key,
        .pair = join(join3(own->key, model->recent_keys[0], step < 0), 0),
        .lengths = join3(lengths, step < 0, 0),
        .recent_gaps = join3(rough(model->recent_gaps[0]), coarse(model->recent_gaps[1]), 0),
    };
    self.due_ticks = (self.bells[0].centre + 8) >> 4;
    return self;
}

/* Mostly 0, or just after the last frame's. */
static uint32_t code_remainder(range_coder *coder, frame_model *self, uint32_t context,
                               uint32_t last, uint32_t remainder)
{
    if (self->grid.tick == 1 ||
        code_flag(coder, self->mixer, join3(REMAINDER_KIND, context, 0), remainder == 0))
        return 0;
    if (code_flag(coder, self->mixer, join3(REMAINDER_KIND, context, 1), remainder == last + 1))
        return last + 1;
    return code_field(coder, self->mixer, REMAINDER, bit_length(self->grid.tick - 1), remainder);
}

static void guess_gaps(const frame_model *self, const stream *own, uint64_t from,
                       int64_t gaps[TIME_GUESSES])
{
    const rhythm *beat = &own->beat;
    gaps[GUESS_DUE] = interval(from, own->seen ? beat->due : self->time);
    gaps[GUESS_DELAYED] = gaps[GUESS_DUE] + self->last_miss;
    gaps[GUESS_AGAIN] = interval(from, own->seen ? beat->last : self->time) + rhythm_period(beat);
    gaps[GUESS_BURST] = interval(from, self->bursts.due);
}

static uint32_t past_tick(const time_grid *grid, int64_t span)
{
    int64_t rest = span % grid->tick;
    return (uint32_t)(rest < 0 ? rest + grid->tick : rest);
}

static uint64_t code_near_time(range_coder *coder, frame_model *self, const stream *own,
                               uint64_t time)
{
    uint32_t offset = past_tick(&self->grid, interval(self->grid.anchor, self->time));
    uint64_t base = self->time - offset;
    int64_t gaps[TIME_GUESSES], gap = interval(base, time), step = self->grid.tick;
    guess_gaps(self, own, base, gaps);
    uint32_t remainder = past_tick(&self->grid, gap);
    uint64_t ticks = magnitude_of((gap - remainder) / step);
    bool expected_back = gaps[GUESS_DUE] < 0;
    uint32_t context = join3(BACKWARD, expected_back, self->steps_back ? own->key : 0);
    if (code_flag(coder, self->mixer, context, gap < 0)) {
        step = -step;
        self->steps_back = true;
    }
    search state = search_start(coder, self, own, gaps, step);
    ticks = code_ticks(&state, ticks);
    remainder = code_remainder(coder, self, ticks == 0 ? own->key : 0, offset, remainder);
    self->recent_gaps[1] = self->recent_gaps[0];
    self->recent_gaps[0] = (uint32_t)ticks;
    return base + ticks * (uint64_t)step + remainder;
}

/* A mean of the misses, on which one far miss has little effect. */
static int64_t next_spread(int64_t spread, int64_t miss, unsigned seen, int64_t tick)
{
    if (seen < 2)
        return 16 * FIRST_SPREAD_US;
    if (seen < 4)
        return (spread + 16 * miss) / 2;
    return spread + (MIN(16 * miss, 4 * spread + 16 * tick) - spread) / MIN(seen, 8);
}

static void learn_time(frame_model *self, stream *own, uint64_t time)
{
    int64_t gaps[TIME_GUESSES], gap = interval(self->time, time);
    guess_gaps(self, own, self->time, gaps);
    for (unsigned i = 0; i < TIME_GUESSES; i++)
        own->spreads_16ths[i] =
            next_spread(own->spreads_16ths[i], (int64_t)magnitude_of(gap - gaps[i]), own->seen,
                        self->grid.tick);
    self->last_miss = own->seen >= 2 ? gap - gaps[GUESS_DUE] : 0;
    if (gap > rhythm_period(&self->bursts) / 4)
        rhythm_learn(&self->bursts, time);
    rhythm_learn(&own->beat, time);
    time_grid_learn(&self->grid, time);
    self->time = time;
}

void code_frame_time(range_coder *coder, frame_model *self, stream *own, bus_frame *frame)
{
    uint64_t time = (uint64_t)frame->time_us;
    bool far = magnitude_of(interval(self->time, time)) > INT32_MAX;
    if (code_flag(coder, self->mixer, IS_FAR, far)) {
        time = code_plain_bits(coder, 64, time);
        self->grid = time_grid_start(time);
    } else {
        time = code_near_time(coder, self, own, time);
    }
    learn_time(self, own, time);
    frame->time_us = (int64_t)time;
}
