#include "common/codec/mixer.h"

#include "common/base/memory.h"
#include "common/codec/bits.h"

#include <pthread.h>
#include <string.h>

enum {
    SLOT_BITS = 19,
    SUBJECT_BITS = 12,
    INPUTS = 16, /* two for each context, the hints, and a constant */
    MAX_MIXED = 2815,
    MAX_SEEN = 63,
    CHECK_MASK = 0xFE00,
    LEAST_CHANCE = 16,
    SURE_CHANCE = 32768 - 400, /* past this, a question's first context answers alone */
    STATES = (MAX_SEEN + 1) * 8,
    OUTLOOKS = 8 * 8 * 16, /* by answers seen, the last three, and the chance */
};

enum { WEIGHT_BITS = 13, MAX_WEIGHT = 14000, FIRST_WEIGHT = 1100, FIRST_HINT_WEIGHT = 2000 };
/* How fast things learn. A small miss teaches the weights nothing, which saves time. */
enum { TOPIC_RATE = 20, EARLY_RATE = 64, SUBJECT_RATE = 40, OUTLOOK_SHIFT = 5, SMALL_MISS = 768 };

_Static_assert(2 * QUESTION_CONTEXTS + QUESTION_HINTS + 1 == INPUTS, "every input has a place");

typedef struct {
    int16_t chance; /* of a yes, in 65536ths, less a half */
    uint16_t state; /* from the top: 7 bits of the hash, 6 for answers seen, the last 3 answers */
} slot;

typedef struct {
    int16_t of[INPUTS];
} vector;

struct mixer {
    vector topic_weights[TOPIC_COUNT][MAX_VARIANTS];
    vector subject_weights[1 << SUBJECT_BITS];
    uint8_t topic_lessons[TOPIC_COUNT][MAX_VARIANTS];
    /* What has really followed slots that looked alike. */
    int16_t outlooks[TOPIC_COUNT][QUESTION_CONTEXTS][OUTLOOKS];
    slot slots[1 << SLOT_BITS];
};

_Static_assert(sizeof(mixer) <= MIXER_MAX_SIZE, "as the header says");

static uint16_t squashed[2 * MAX_MIXED + 1];
static int16_t stretched[4096], first_outlooks[OUTLOOKS];
/* By a slot's state. */
static struct {
    uint16_t rate, outlook, next[2];
} states[STATES];

static void fill_tables(void)
{
    const uint64_t one = UINT64_C(1) << 32, decay = 4278222805; /* e^(-1/256) */
    uint64_t against = one;
    for (int x = 0; x <= MAX_MIXED; x++, against = against * decay >> 32) {
        uint64_t chance = (one << CHANCE_BITS) / (one + against);
        squashed[MAX_MIXED + x] = (uint16_t)chance;
        squashed[MAX_MIXED - x] = (uint16_t)(CHANCE_ONE - chance);
    }
    for (int i = 2048, x = 0; i < 4096; i++) {
        while (x < MAX_STRETCH && squashed[MAX_MIXED + x] < 16 * i + 8)
            x++;
        stretched[i] = (int16_t)x;
        stretched[4095 - i] = (int16_t)-x;
    }
    for (int i = 8 * 16; i < OUTLOOKS; i++) /* a slot that has seen nothing says a half */
        first_outlooks[i] = (int16_t)(INT16_MIN + 2048 + i % 16 * 4096);
    for (unsigned state = 0; state < STATES; state++) {
        unsigned seen = state >> 3, last = state & 7;
        unsigned experience = seen < 4 ? seen : MIN(bit_length(seen) + 1, 7);
        states[state].rate = (uint16_t)(65536 / (2 * seen + 3));
        states[state].outlook = (uint16_t)((experience << 3 | last) << 4);
        for (unsigned answer = 0; answer < 2; answer++)
            states[state].next[answer] =
                (uint16_t)(MIN(seen + 1, MAX_SEEN) << 3 | (last << 1 & 7) | answer);
    }
}

mixer *mixer_new(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, fill_tables);
    mixer *self = memory_new(1, sizeof *self);
    for (unsigned topic = 0; topic < TOPIC_COUNT; topic++) {
        for (unsigned variant = 0; variant < MAX_VARIANTS; variant++)
            for (unsigned i = 0; i < INPUTS - 1; i++)
                self->topic_weights[topic][variant].of[i] =
                    i < 2 * QUESTION_CONTEXTS ? FIRST_WEIGHT : FIRST_HINT_WEIGHT;
        for (unsigned context = 0; context < QUESTION_CONTEXTS; context++)
            memcpy(self->outlooks[topic][context], first_outlooks, sizeof first_outlooks);
    }
    return self;
}

static inline int16_t stretch(int16_t chance)
{
    return stretched[(chance >> 4) + 2048];
}

/* These two are written so that compilers make vector code of them. */
static inline int32_t mix(const vector *inputs, const vector *first, const vector *second)
{
    int32_t sum = 0;
    for (unsigned i = 0; i < INPUTS; i++)
        sum += inputs->of[i] * (int16_t)(first->of[i] + second->of[i]);
    return sum >> WEIGHT_BITS;
}

static inline void train(vector *restrict weights, const vector *restrict inputs, int16_t miss)
{
#pragma GCC unroll 2
    for (unsigned i = 0; i < INPUTS; i++) {
        int16_t twice = (int16_t)(inputs->of[i] * miss >> 16);
        int16_t weight = (int16_t)(weights->of[i] + (int16_t)((int16_t)(twice + 1) >> 1));
        weight = (int16_t)MIN(weight, MAX_WEIGHT);
        weights->of[i] = (int16_t)MAX(weight, -MAX_WEIGHT);
    }
}

/* `use` keeps apart contexts that are equal as numbers. */
static inline uint32_t hash_context(unsigned use, uint32_t context)
{
    return (context + use * 0x3D4D51CB) * GOLDEN_RATIO;
}

static inline slot *slot_at(mixer *self, uint32_t hash)
{
    return &self->slots[hash >> (32 - SLOT_BITS)];
}

/* Takes the slot over where another context had it. */
static inline slot *find_slot(mixer *self, uint32_t hash)
{
    slot *found = slot_at(self, hash);
    uint16_t check = (uint16_t)(hash << 3) & CHECK_MASK;
    if ((found->state & CHECK_MASK) != check)
        *found = (slot){0, check};
    return found;
}

static inline void slot_learn(slot *self, bool answer)
{
    unsigned state = self->state % STATES;
    int32_t miss = (answer ? INT16_MAX : INT16_MIN) - self->chance;
    self->chance = (int16_t)(self->chance + (miss * states[state].rate >> 15));
    self->state = (uint16_t)((self->state & CHECK_MASK) | states[state].next[answer]);
}

static inline bool code_by_slot(range_coder *coder, slot *only, bool answer)
{
    int32_t chance = CLAMP(only->chance + CHANCE_ONE / 2, LEAST_CHANCE, CHANCE_ONE - LEAST_CHANCE);
    answer = code_bit_at(coder, (uint32_t)chance, answer);
    slot_learn(only, answer);
    return answer;
}

static inline bool code_mixed(range_coder *coder, mixer *self, const question *asked,
                              const vector *inputs, bool answer)
{
    uint32_t subject =
        (asked->subject + asked->topic * 65536) * GOLDEN_RATIO >> (32 - SUBJECT_BITS);
    vector *general = &self->topic_weights[asked->topic][asked->variant];
    vector *particular = &self->subject_weights[subject];
    int32_t mixed = mix(inputs, general, particular);
    int32_t chance = squashed[MAX_MIXED + CLAMP(mixed, -MAX_MIXED, MAX_MIXED)];
    answer = code_bit_at(coder, (uint32_t)chance, answer);

    int32_t miss = (answer ? CHANCE_ONE : 0) - chance;
    if (abs(miss) > SMALL_MISS) {
        uint8_t *lessons = &self->topic_lessons[asked->topic][asked->variant];
        int32_t rate = TOPIC_RATE + (EARLY_RATE >> *lessons / 64);
        train(general, inputs, (int16_t)(miss * rate >> 8));
        train(particular, inputs, (int16_t)(miss * SUBJECT_RATE >> 8));
        *lessons = (uint8_t)(*lessons + (*lessons < UINT8_MAX));
    }
    return answer;
}

bool code_answer(range_coder *coder, mixer *self, const question *asked, bool answer)
{
    uint32_t hashes[QUESTION_CONTEXTS];
#pragma GCC unroll 6
    for (unsigned i = 0; i < QUESTION_CONTEXTS; i++) {
        hashes[i] = hash_context(1 + asked->topic * QUESTION_CONTEXTS + i, asked->contexts[i]);
        __builtin_prefetch(slot_at(self, hashes[i]));
    }
    slot *slots[QUESTION_CONTEXTS] = {find_slot(self, hashes[0])};
    if (abs(slots[0]->chance) > SURE_CHANCE)
        return code_by_slot(coder, slots[0], answer);

    int16_t *outlooks[QUESTION_CONTEXTS];
    vector inputs;
#pragma GCC unroll 6
    for (unsigned i = 0; i < QUESTION_CONTEXTS; i++) {
        slots[i] = find_slot(self, hashes[i]);
        int outlook = states[slots[i]->state % STATES].outlook + (slots[i]->chance >> 12) + 8;
        outlooks[i] = &self->outlooks[asked->topic][i][outlook];
        inputs.of[2 * i] = stretch(slots[i]->chance);
        inputs.of[2 * i + 1] = stretch(*outlooks[i]);
    }
    for (unsigned i = 0; i < QUESTION_HINTS; i++)
        inputs.of[2 * QUESTION_CONTEXTS + i] = asked->hints[i];
    inputs.of[INPUTS - 1] = 256;

    answer = code_mixed(coder, self, asked, &inputs, answer);
    int32_t target = answer ? INT16_MAX : INT16_MIN;
#pragma GCC unroll 6
    for (unsigned i = 0; i < QUESTION_CONTEXTS; i++) {
        slot_learn(slots[i], answer);
        *outlooks[i] = (int16_t)(*outlooks[i] + ((target - *outlooks[i]) >> OUTLOOK_SHIFT));
    }
    return answer;
}

bool code_flag(range_coder *coder, mixer *self, uint32_t context, bool flag)
{
    return code_by_slot(coder, find_slot(self, hash_context(0, context)), flag);
}

uint32_t code_field(range_coder *coder, mixer *self, uint32_t context, unsigned bits,
                    uint32_t field)
{
    uint32_t known = 0;
    while (bits-- > 0)
        known = known << 1 | code_flag(coder, self, join3(context, bits, known), field >> bits & 1);
    return known;
}
