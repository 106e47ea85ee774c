/* A frame's payload. Bytes that have long been constant share one flag. For each of the others:
 * is it the guess that has done best of late? If not, its bits follow from the top. */
#include "common/codec/frame_model.h"

#include <string.h>

enum { QUIET_FRAMES = 200, RECALLS = 4 };

/* The payload, as far as it is coded. */
typedef struct {
    range_coder *coder;
    frame_model *model;
    stream *own;
    lane *lanes;
    uint8_t padded[4 + FRAME_MAX_LENGTH], old_padded[4 + FRAME_MAX_LENGTH];
    uint32_t prefix, short_prefix; /* hashes of the bytes so far, and of the first three */
    uint32_t changes;              /* a bit for each byte so far: did it change? */
    uint8_t step_sum;
    bool woken;
} payload;

/* What is known of the next byte. */
typedef struct {
    const lane *past;
    uint32_t place; /* stands for the stream and the position */
    uint8_t guesses[BYTE_GUESSES];
    uint8_t *recalls[RECALLS];
    unsigned best, second; /* the second is the best that differs from it */
    uint32_t left, left_two, left_step, carry, right_trend, above, age;
} outlook;

static bool is_quiet(const stream *own, const lane *past)
{
    return past->flipped == 0 ? own->seen >= 4 : past->idle >= 200;
}

static uint8_t *recall(frame_model *model, uint32_t context)
{
    return &model->recalled[context * 0x9E3779B1 >> (32 - RECALL_BITS)];
}

static void rank_guesses(outlook *self)
{
    const uint16_t *costs = self->past->costs;
    for (unsigned i = 1; i < BYTE_GUESSES; i++)
        self->best = costs[i] < costs[self->best] ? i : self->best;
    unsigned least = UINT32_MAX;
    self->second = self->best;
    for (unsigned i = 0; i < BYTE_GUESSES; i++) {
        if (self->guesses[i] != self->guesses[self->best] && costs[i] < least) {
            least = costs[i];
            self->second = i;
        }
    }
}

static outlook look_ahead(const payload *self, unsigned at)
{
    frame_model *model = self->model;
    const lane *past = &self->lanes[at];
    const uint8_t *now = self->padded + 4 + at, *old = self->old_padded + 4 + at;
    int left_step = (int8_t)(now[-1] - old[-1]);
    outlook next = {
        .past = past,
        .place = join(self->own->key, at),
        .left = now[-1],
        .left_two = now[-2],
        .left_step = (uint8_t)left_step,
        .carry = (uint32_t)((old[-1] + left_step + 256) >> 8),
        .above = model->previous_payload[at],
        .age = MIN(self->own->seen, 3),
    };
    if (at + 1 < self->own->length)
        next.right_trend =
            (uint32_t)(past[1].last + (int8_t)(past[1].last - past[1].before) + 128) / 16;
    next.recalls[0] = recall(model, join3(next.place, 0, past->last));
    next.recalls[1] = recall(model, join3(next.place, 1, self->short_prefix));
    next.recalls[2] = recall(model, at > 0 ? join3(next.place, 2, self->padded[4])
                                           : join3(next.place, 2, join(past->last, past->before)));
    next.recalls[3] = recall(model, next.left);
    uint8_t *guess = next.guesses;
    *guess++ = past->last;
    *guess++ = (uint8_t)(2 * past->last - past->before);
    *guess++ = (uint8_t)(past->last + now[-2] - old[-2]);
    *guess++ = (uint8_t)((past->mean_16ths + 8) / 16);
    for (unsigned i = 0; i < RECALLS; i++)
        *guess++ = *next.recalls[i];
    rank_guesses(&next);
    return next;
}

static bool code_is_guess(payload *self, const outlook *next, uint8_t value)
{
    const lane *past = next->past;
    uint32_t guess = next->guesses[next->best], agreeing = 0;
    for (unsigned i = 0; i < BYTE_GUESSES; i++)
        agreeing = agreeing << 1 | (next->guesses[i] == guess);
    uint32_t place = next->place, step = (uint8_t)(guess - past->last), moved = join(place, step);
    uint32_t state = (self->woken ? 2u + is_quiet(self->own, past) : 0) * 4 + next->age;
    question asked = {
        TOPIC_GUESS,
        state,
        place,
        CONTEXTS(join3(place, agreeing, past->hits & 3),
                 join3(past->hits, state, past->costs[next->best] / 128),
                 join3(agreeing, next->best * 16 + state, self->changes & 3),
                 join3(moved, past->last, past->before), join3(moved, next->left_step, next->carry),
                 join3(moved, self->changes, self->woken), join3(place, guess, self->prefix),
                 join3(moved, next->right_trend, (uint8_t)(past->last - past->before)),
                 join3(moved, past->idle, self->woken), join3(place, guess, next->left),
                 join3(moved, self->step_sum, 0),
                 join3(place, guess, join(next->above, self->model->recent_keys[0]))),
    };
    return code_answer(self->coder, self->model->mixer, &asked, value == guess);
}

/* `refused` is a value that it is not, or over 255. */
static uint8_t code_bits(payload *self, const outlook *next, unsigned refused, uint8_t value)
{
    const lane *past = next->past;
    const uint32_t place = next->place, best = next->guesses[next->best];
    const uint32_t second = next->guesses[next->second];
    const uint32_t best_cost = past->costs[next->best] / 96,
                   second_cost = past->costs[next->second] / 128;
    const uint32_t last_step = (uint8_t)(past->last - past->before);
    uint32_t known = 0;
    for (unsigned bit = 8; bit-- > 0;) {
        bool beside_refused = refused >> (bit + 1) == known;
        if (bit == 0 && beside_refused)
            return (uint8_t)(refused ^ 1);
        uint32_t middle = (2 * known + 1) << bit, node = join(place, middle),
                 level = join(place, bit * 2 + beside_refused);
        int to_best = (int8_t)(best - middle), to_second = (int8_t)(second - middle);
        int to_last = (int8_t)(past->last - middle), to_line = (int8_t)(next->guesses[1] - middle);
        uint32_t unflipped = past->flipped >> bit & 1 ? 2u : (uint32_t)past->last >> bit & 1;
        question asked = {
            TOPIC_BYTE,
            bit * 4 + beside_refused * 2 + (next->age > 0),
            join(place, bit / 4),
            CONTEXTS(
                join(node, beside_refused ? refused >> bit & 1 : 2), join(node, past->last),
                join(node, next->left), join(level, rough(to_best)),
                join3(bit * 2 + beside_refused, (uint32_t)to_best, best_cost * 4 + unflipped),
                join3(level, rough(to_last), rough((int8_t)last_step)),
                join3(level, rough(to_last), join(rough((int8_t)next->left_step), next->carry)),
                join3(level, coarse(to_second), next->second),
                join3(level, coarse(to_line), coarse((int8_t)(next->guesses[2] - middle))),
                join(node, self->prefix), join3(level, (uint8_t)(to_last - self->step_sum), 0),
                join3(level, rough(to_last), next->right_trend),
                join3(level, coarse((int8_t)(next->guesses[7] - middle)),
                      coarse((int8_t)(next->left_two - middle))),
                join3(middle, next->age ? 256 + second_cost * 0 : next->left, unflipped)),
        };
        known = known << 1 | code_answer(self->coder, self->model->mixer, &asked, value >> bit & 1);
    }
    return (uint8_t)known;
}

static void learn_byte(lane *past, const outlook *next, uint8_t value)
{
    for (unsigned i = 0; i < BYTE_GUESSES && next->age > 0; i++) {
        unsigned length = bit_length(magnitude_of((int8_t)(value - next->guesses[i])));
        unsigned cost = length ? length + 2 : 0;
        past->costs[i] = (uint16_t)(past->costs[i] - (past->costs[i] >> 4) + (cost << (8 - 4)));
    }
    for (unsigned i = 0; i < RECALLS; i++)
        *next->recalls[i] = value;
    past->hits = (uint8_t)(past->hits << 1 | (value == next->guesses[next->best]));
    if (next->age == 0) {
        past->last = value;
        past->mean_16ths = (uint16_t)(16 * value);
        past->hits = 1;
    }
    past->flipped |= past->last ^ value;
    past->idle = past->last != value ? 0 : (uint8_t)(past->idle + (past->idle < UINT8_MAX));
    int offset = (int)sign_extend((uint64_t)(16 * value - past->mean_16ths), 12);
    past->mean_16ths = (uint16_t)((past->mean_16ths + offset / 4) & 0xFFF);
    past->before = past->last;
    past->last = value;
}

static uint8_t code_byte(payload *self, unsigned at, uint8_t value)
{
    outlook next = look_ahead(self, at);
    uint8_t guess = next.guesses[next.best];
    if (__builtin_popcount(next.past->hits) < 1 && self->own->seen > 8)
        value = code_bits(self, &next, 512, value);
    else if (code_is_guess(self, &next, value))
        value = guess;
    else
        value = code_bits(self, &next, guess, value);
    learn_byte(&self->lanes[at], &next, value);
    return value;
}

static bool code_waking(payload *self)
{
    stream *own = self->own;
    bool any_quiet = false, woken = false;
    for (unsigned at = 0; at < own->length; at++) {
        bool quiet = is_quiet(own, &self->lanes[at]);
        any_quiet |= quiet;
        woken |= quiet && self->padded[4 + at] != self->lanes[at].last;
    }
    if (!any_quiet)
        return false;
    question asked = {TOPIC_FLAG, 1,
                      CONTEXTS(join(own->key, 1), join(own->wakings, bit_length(own->seen)))};
    woken = code_answer(self->coder, self->model->mixer, &asked, woken);
    own->wakings = (uint8_t)(own->wakings << 1 | woken);
    return woken;
}

void code_payload(range_coder *coder, frame_model *model, stream *own, bus_frame *frame)
{
    payload self = {coder, model, own, &model->lanes[own->first_lane]};
    uint8_t *data = self.padded + 4, *old = self.old_padded + 4;
    if (!coder->reading) {
        memcpy(data, frame->data, own->length);
        checksum_strip(&own->checksum, data, own->length);
    }
    self.woken = code_waking(&self);
    for (unsigned at = 0; at < own->length; at++) {
        old[at] = self.lanes[at].last;
        bool skipped = !self.woken && is_quiet(own, &self.lanes[at]);
        data[at] = skipped ? old[at] : code_byte(&self, at, data[at]);
        self.prefix = join(self.prefix, data[at]);
        self.short_prefix = at < 3 ? self.prefix : self.short_prefix;
        self.changes = (self.changes << 1 | (data[at] != old[at])) & 0xFF;
        self.step_sum = (uint8_t)(self.step_sum + data[at] - old[at]);
    }
    memcpy(model->previous_payload, data, own->length);
    checksum_restore(&own->checksum, data, own->length);
    memcpy(frame->data, data, own->length);
    checksum_learn(&own->checksum, data, own->length);
}
