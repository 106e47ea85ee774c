/* A frame's payload. Bytes that have long been constant share one flag. For each of the others:
 * is it the guess that has done best of late? If not, its bits follow from the top. */
#include "common/codec/frame_model.h"

#include <string.h>

enum {
    SETTLING_FRAMES = 4, /* a byte is quiet once it has never changed in this many, */
    QUIET_FRAMES = 200,  /* or has not changed for this many */
    MIN_HITS = 4,        /* of the last 8, for the best guess to be asked about */
    MARGIN = 2,          /* zeros to the left of a payload */
    RECALLS = BYTE_GUESSES - BYTE_AFTER_LAST,
    NOT_A_BYTE = 512,
    WAKING = 0x300, /* the context of a flag */
};

/* The payload, as far as it is coded. */
typedef struct {
    range_coder *coder;
    frame_model *model;
    const stream *own;
    lane *lanes;
    uint8_t now[MARGIN + FRAME_MAX_LENGTH], old[MARGIN + FRAME_MAX_LENGTH];
    uint32_t head; /* the first three bytes */
    bool woken;    /* a quiet byte changes */
} payload;

/* What is known of the next byte. */
typedef struct {
    const lane *past;
    uint32_t place; /* stands for the stream and the position */
    uint8_t guesses[BYTE_GUESSES];
    uint8_t *recalls[RECALLS];
    unsigned best;
    uint32_t age;
    /* A neighbour may be the low half of the same number, and about to carry into this byte. */
    uint32_t left, left_step, left_carry, right_trend;
} byte_clues;

static bool is_quiet(const stream *own, const lane *past)
{
    return past->flipped == 0 ? own->seen >= SETTLING_FRAMES : past->idle >= QUIET_FRAMES;
}

static void make_guesses(const payload *self, unsigned at, byte_clues *next)
{
    const lane *past = next->past;
    const uint8_t *now = self->now + MARGIN + at, *old = self->old + MARGIN + at;
    next->guesses[BYTE_LAST] = past->last;
    next->guesses[BYTE_LINE] = (uint8_t)(2 * past->last - past->before);
    next->guesses[BYTE_PAIR] = (uint8_t)(past->last + now[-2] - old[-2]);
    next->guesses[BYTE_MEAN] = (uint8_t)((past->mean_16ths + 8) / 16);
    uint32_t first = at > 0 ? self->now[MARGIN] : (uint32_t)past->last << 8 | past->before;
    const uint32_t contexts[RECALLS] = {join3(next->place, 0, past->last),
                                        join3(next->place, 1, self->head),
                                        join3(next->place, 2, first), next->left};
    for (unsigned i = 0; i < RECALLS; i++) {
        next->recalls[i] = &self->model->recalled[contexts[i] * GOLDEN_RATIO >> (32 - RECALL_BITS)];
        next->guesses[BYTE_AFTER_LAST + i] = *next->recalls[i];
    }
    for (unsigned i = 1; i < BYTE_GUESSES; i++)
        next->best = past->costs[i] < past->costs[next->best] ? i : next->best;
}

static byte_clues gather_clues(const payload *self, unsigned at)
{
    uint8_t left = self->now[MARGIN + at - 1], old_left = self->old[MARGIN + at - 1];
    byte_clues next = {
        .past = &self->lanes[at],
        .place = join(self->own->key, at),
        .age = MIN(self->own->seen, 3),
        .left = left,
        .left_step = (uint8_t)(left - old_left),
        .left_carry = (uint32_t)(old_left + (int8_t)(left - old_left) + 256) >> 8,
    };
    if (at + 1 < self->own->length) {
        const lane *right = next.past + 1;
        next.right_trend =
            (uint32_t)(right->last + (int8_t)(right->last - right->before) + 128) / 16;
    }
    make_guesses(self, at, &next);
    return next;
}

static bool code_is_guess(payload *self, const byte_clues *next, uint8_t value)
{
    const lane *past = next->past;
    uint32_t guess = next->guesses[next->best], agreeing = 0;
    for (unsigned i = 0; i < BYTE_GUESSES; i++)
        agreeing = agreeing << 1 | (next->guesses[i] == guess);
    uint32_t place = next->place, moved = join(place, (uint8_t)(guess - past->last));
    uint32_t state = (self->woken ? 2u + is_quiet(self->own, past) : 0) * 4 + next->age;
    question asked = {TOPIC_GUESS, .variant = state, .subject = place};
    asked.contexts[0] = join3(place, agreeing, past->hits & 3);
    asked.contexts[1] = join3(past->hits, state, past->costs[next->best] / 128);
    asked.contexts[2] = join3(moved, next->left_step, next->left_carry);
    asked.contexts[3] = join3(place, guess, next->left);
    asked.contexts[4] = join3(moved, past->idle, self->woken);
    asked.contexts[5] = join3(moved, next->right_trend, (uint8_t)(past->last - past->before));
    return code_answer(self->coder, self->model->mixer, &asked, value == guess);
}

/* Each bit halves the range. Most contexts say where a guess lies against the middle. */
static uint8_t code_bits(payload *self, const byte_clues *next, uint32_t refused, uint8_t value)
{
    const lane *past = next->past;
    const uint8_t *guesses = next->guesses;
    const uint32_t place = join(next->place, 0), after_left = join3(next->place, next->left, 0);
    const uint32_t after_step =
        join3(next->place, rough((int8_t)next->left_step) * 4 + next->left_carry, 0);
    const uint32_t accuracy = past->costs[next->best] / 96;
    uint32_t known = 0;
    for (unsigned bit = 8; bit-- > 0;) {
        bool beside_refused = refused >> (bit + 1) == known;
        if (bit == 0 && beside_refused)
            return (uint8_t)(refused ^ 1);
        uint32_t middle = (2 * known + 1) << bit, level = bit * 2 + beside_refused;
        uint32_t to_best = (uint8_t)(guesses[next->best] - middle);
        uint32_t to_line = coarse((int8_t)(guesses[BYTE_LINE] - middle));
        uint32_t to_pair = coarse((int8_t)(guesses[BYTE_PAIR] - middle));
        uint32_t constant = past->flipped >> bit & 1 ? 2u : (uint32_t)past->last >> bit & 1;
        question asked = {TOPIC_BYTE, .variant = level * 2 + (next->age > 0),
                          .subject = place + bit / 4};
        asked.contexts[0] = place + (middle << 2 | (beside_refused ? refused >> bit & 1 : 2));
        asked.contexts[1] = after_left + middle;
        asked.contexts[2] = place + (level << 8 | rough((int8_t)to_best));
        asked.contexts[3] = ((accuracy * 4 + constant) << 4 | level) << 8 | to_best;
        asked.contexts[4] = after_step + (level << 8 | rough((int8_t)(past->last - middle)));
        asked.contexts[5] = place + (level << 10 | to_line << 5 | to_pair);
        known = known << 1 | code_answer(self->coder, self->model->mixer, &asked, value >> bit & 1);
    }
    return (uint8_t)known;
}

static void learn_byte(lane *past, const byte_clues *next, uint8_t value)
{
    for (unsigned i = 0; i < RECALLS; i++)
        *next->recalls[i] = value;
    if (next->age == 0) {
        *past = (lane){.last = value,
                       .before = value,
                       .hits = UINT8_MAX,
                       .mean_16ths = (uint16_t)(16 * value)};
        return;
    }
    for (unsigned i = 0; i < BYTE_GUESSES; i++) {
        unsigned cost = bit_length(2 * magnitude_of((int8_t)(value - next->guesses[i])));
        past->costs[i] = (uint16_t)(past->costs[i] - past->costs[i] / 32u + 8 * cost);
    }
    past->hits = (uint8_t)(past->hits << 1 | (value == next->guesses[next->best]));
    past->flipped |= past->last ^ value;
    past->idle = past->last != value ? 0 : (uint8_t)(past->idle + (past->idle < UINT8_MAX));
    int64_t offset = sign_extend((uint64_t)(16 * value - past->mean_16ths), 12);
    past->mean_16ths = (uint16_t)((past->mean_16ths + offset / 4) & 0xFFF);
    past->before = past->last;
    past->last = value;
}

static uint8_t code_byte(payload *self, unsigned at, uint8_t value)
{
    byte_clues next = gather_clues(self, at);
    uint8_t guess = next.guesses[next.best];
    if (__builtin_popcount(next.past->hits) < MIN_HITS)
        value = code_bits(self, &next, NOT_A_BYTE, value);
    else if (code_is_guess(self, &next, value))
        value = guess;
    else
        value = code_bits(self, &next, guess, value);
    learn_byte(&self->lanes[at], &next, value);
    return value;
}

static bool code_waking(payload *self)
{
    const stream *own = self->own;
    bool any_quiet = false, woken = false;
    for (unsigned at = 0; at < own->length; at++) {
        bool quiet = is_quiet(own, &self->lanes[at]);
        any_quiet |= quiet;
        woken |= quiet && self->now[MARGIN + at] != self->lanes[at].last;
    }
    uint32_t context = join(WAKING, own->seen < 64 ? bit_length(own->seen) : own->key);
    return any_quiet && code_flag(self->coder, self->model->mixer, context, woken);
}

void code_payload(range_coder *coder, frame_model *model, stream *own, bus_frame *frame)
{
    payload self = {coder, model, own, &model->lanes[own->first_lane]};
    uint8_t *now = self.now + MARGIN, *old = self.old + MARGIN;
    if (!coder->reading) {
        memcpy(now, frame->data, own->length);
        checksum_strip(&own->checksum, now, own->length);
    }
    self.woken = code_waking(&self);
    for (unsigned at = 0; at < own->length; at++) {
        old[at] = self.lanes[at].last;
        bool skipped = !self.woken && is_quiet(own, &self.lanes[at]);
        now[at] = skipped ? old[at] : code_byte(&self, at, now[at]);
        self.head = at < 3 ? self.head << 8 | now[at] : self.head;
    }
    checksum_restore(&own->checksum, now, own->length);
    memcpy(frame->data, now, own->length);
    checksum_learn(&own->checksum, now, own->length);
}
