#include "common/codec/mixer.h"

#include "common/base/memory.h"
#include "common/codec/bits.h"

#include <pthread.h>

enum {
    SLOT_BITS = 19,
    SUBJECT_BITS = 12,
    INPUTS = 32, /* two for each context, the hints, and a constant */
    WEIGHT_BITS = 13,
    MAX_WEIGHT = 14000,
    MAX_MIXED = 2815,
    MAX_SEEN = 63,
    OUTLOOKS = 8 * 8 * 16,
};
_Static_assert(2 * MAX_CONTEXTS + MAX_HINTS + 1 == INPUTS, "every input has a place");

typedef struct {
    int16_t chance; /* of a yes, in 65536ths, less a half */
    uint16_t state; /* from the top: 7 bits of the hash, 6 for answers seen, the last 3 answers */
} slot;

typedef struct {
    _Alignas(16) int16_t of[INPUTS];
} vector;

struct mixer {
    vector topic_weights[TOPIC_COUNT][MAX_VARIANTS];
    vector subject_weights[1 << SUBJECT_BITS];
    uint8_t topic_uses[TOPIC_COUNT][MAX_VARIANTS];
    /* What has really followed slots that looked alike. */
    int16_t outlooks[TOPIC_COUNT][MAX_CONTEXTS][OUTLOOKS];
    slot slots[1 << SLOT_BITS];
};

static uint16_t squashed[2 * MAX_MIXED + 1];
static int16_t stretched[4096];
static uint16_t slot_rates[MAX_SEEN + 1], outlook_of_state[512];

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
    for (unsigned seen = 0; seen <= MAX_SEEN; seen++) {
        slot_rates[seen] = (uint16_t)(65536 / (2 * seen + 3));
        unsigned experience = seen < 4 ? seen : MIN(bit_length(seen) + 1, 7);
        for (unsigned last = 0; last < 8; last++)
            outlook_of_state[seen << 3 | last] = (uint16_t)((experience << 3 | last) << 4);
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
                self->topic_weights[topic][variant].of[i] = topic <= TOPIC_FIELD ? 4000
                                                            : i >= 28            ? 2000
                                                                                 : 900;
        for (unsigned context = 0; context < MAX_CONTEXTS; context++)
            for (unsigned i = 8 * 16; i < OUTLOOKS; i++)
                self->outlooks[topic][context][i] = (int16_t)((int)(i % 16) * 4096 - 30720);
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
#pragma GCC unroll 4
    for (unsigned i = 0; i < INPUTS; i++) {
        int16_t twice = (int16_t)(inputs->of[i] * miss >> 16);
        int16_t weight = (int16_t)(weights->of[i] + (int16_t)((int16_t)(twice + 1) >> 1));
        weight = weight > MAX_WEIGHT ? MAX_WEIGHT : weight;
        weights->of[i] = weight < -MAX_WEIGHT ? -MAX_WEIGHT : weight;
    }
}

bool code_answer(range_coder *coder, mixer *self, const question *asked, bool answer)
{
    slot *slots[MAX_CONTEXTS];
    int16_t *outlooks[MAX_CONTEXTS];
    vector inputs = {0};
    unsigned count = asked->context_count;
    for (unsigned i = 0; i < count; i++) {
        uint32_t hash = (asked->contexts[i] + (asked->topic * 16 + i) * 0x3D4D51CB) * 0x9E3779B1;
        slot *found = slots[i] = &self->slots[hash >> (32 - SLOT_BITS)];
        uint16_t check = (uint16_t)(hash << 3) & 0xFE00;
        uint16_t kept = (found->state & 0xFE00) == check ? 0xFFFF : 0;
        slot known = {(int16_t)(found->chance & kept), (uint16_t)((found->state & kept) | check)};
        *found = known;
        outlooks[i] = &self->outlooks[asked->topic][i][outlook_of_state[known.state & 511] +
                                                       (known.chance >> 12) + 8];
        inputs.of[2 * i] = stretch(known.chance);
        inputs.of[2 * i + 1] = stretch(*outlooks[i]);
    }
    for (unsigned i = 0; i < MAX_HINTS; i++)
        inputs.of[2 * MAX_CONTEXTS + i] = asked->hints[i];
    inputs.of[INPUTS - 1] = 256;

    vector *general = &self->topic_weights[asked->topic][asked->variant];
    vector *particular = &self->subject_weights[join(asked->subject, asked->topic) * 0x9E3779B1 >>
                                                (32 - SUBJECT_BITS)];
    int32_t mixed = mix(&inputs, general, particular);
    int32_t chance = squashed[MAX_MIXED + CLAMP(mixed, -MAX_MIXED, MAX_MIXED)];
    answer = code_bit_at(coder, (uint32_t)chance, answer);

    int32_t miss = (answer ? CHANCE_ONE : 0) - chance;
    if (abs(miss) > 64) {
        uint8_t *uses = &self->topic_uses[asked->topic][asked->variant];
        train(general, &inputs, (int16_t)(miss * (12 + 60 * 16 / (*uses + 16)) >> 8));
        train(particular, &inputs, (int16_t)(miss * 12 >> 8));
        *uses = (uint8_t)(*uses + (*uses < 255));
    }
    int32_t target = answer ? INT16_MAX : INT16_MIN;
    for (unsigned i = 0; i < count; i++) {
        slot *used = slots[i];
        unsigned seen = used->state >> 3 & MAX_SEEN;
        used->chance = (int16_t)(used->chance + ((target - used->chance) * slot_rates[seen] >> 15));
        used->state = (uint16_t)((used->state & 0xFFF8) + (seen < 63) * 8 +
                                 ((used->state << 1 & 7) | answer));
        *outlooks[i] = (int16_t)(*outlooks[i] + ((target - *outlooks[i]) >> 6));
    }
    return answer;
}

bool code_flag(range_coder *coder, mixer *self, uint32_t context, bool flag)
{
    return code_answer(coder, self, &(question){TOPIC_FLAG, CONTEXTS(context)}, flag);
}

uint32_t code_field(range_coder *coder, mixer *self, uint32_t context, unsigned bits,
                    uint32_t field)
{
    uint32_t known = 0;
    while (bits-- > 0) {
        question asked = {TOPIC_FIELD, CONTEXTS(join3(context, bits, known))};
        known = known << 1 | code_answer(coder, self, &asked, field >> bits & 1);
    }
    return known;
}
