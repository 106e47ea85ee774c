#include "common/codec/checksum.h"

#include "common/base/memory.h"

#include <string.h>

typedef enum { NONE, SUM, NEGATED_SUM, NIBBLE_SUM, CRC_8, CRC_16 } checksum_kind;

typedef struct {
    checksum_kind kind;
    bool is_first; /* in the payload; else it is last */
    uint16_t polynomial;
} checksum_rule;

/* The CRCs are plain XOR, SAE J1850's, AUTOSAR's, and two more that are common. */
static const checksum_rule RULES[CHECKSUM_RULES] = {
    {NONE},
    {SUM},
    {NEGATED_SUM},
    {NIBBLE_SUM},
    {CRC_8, false, 0x01},
    {CRC_8, false, 0x1D},
    {CRC_8, false, 0x2F},
    {CRC_8, false, 0x07},
    {CRC_8, false, 0x85},
    {SUM, true},
    {NEGATED_SUM, true},
    {CRC_8, true, 0x01},
    {CRC_8, true, 0x1D},
    {CRC_8, true, 0x2F},
    {CRC_8, true, 0x12F},
    {CRC_16, true, 0x1021},
};

enum {
    MIN_LENGTH = 3,
    EAGER_FRAMES = 48,  /* each of these is tested against the one before */
    COUNTER_CYCLE = 16, /* later tests are this far apart, so that counters are alike in both */
    TRUSTED_SCORE = 3,
    MAX_SCORE = 12,
    THEN_ONE_BYTE = 0x100, /* in a polynomial: an unsent byte follows the payload */
};

static unsigned crc_of(const uint8_t *data, unsigned size, unsigned unsent, unsigned width,
                       uint32_t polynomial)
{
    uint32_t crc = 0, top = polynomial << (32 - width);
    for (unsigned i = 0; i < size + unsent; i++) {
        crc ^= i < size ? (uint32_t)data[i] << 24 : 0;
        for (unsigned bit = 0; bit < 8; bit++)
            crc = crc << 1 ^ (crc >> 31 ? top : 0);
    }
    return crc >> (32 - width);
}

static unsigned sum_of(const uint8_t *data, unsigned size, bool by_nibbles)
{
    unsigned sum = 0;
    for (unsigned i = 0; i < size; i++)
        sum += by_nibbles ? data[i] + (data[i] >> 4u) : data[i];
    return sum;
}

/* `sign` is 1 to put the checksum in, and -1 to take it out. */
static void apply(const checksum_rule *rule, uint8_t *payload, unsigned length, unsigned sign)
{
    uint8_t *field = rule->is_first ? payload : payload + length - 1;
    const uint8_t *rest = payload + rule->is_first;
    switch (rule->kind) {
    case NONE:
        break;
    case SUM:
        *field = (uint8_t)(*field + sign * sum_of(rest, length - 1, false));
        break;
    case NEGATED_SUM:
        *field = (uint8_t)(*field - sign * sum_of(rest, length - 1, false));
        break;
    case NIBBLE_SUM: {
        unsigned sum = sum_of(rest, length - 1, true) + (*field >> 4u);
        *field = (uint8_t)((*field & 0xF0u) | ((*field - sign * sum) & 0x0F));
        break;
    }
    case CRC_8:
        *field ^= (uint8_t)crc_of(rest, length - 1, rule->polynomial / THEN_ONE_BYTE, 8,
                                  rule->polynomial);
        break;
    case CRC_16: { /* AUTOSAR's profile 5: low byte first, and two unsent bytes */
        unsigned crc = crc_of(payload + 2, length - 2, 2, 16, rule->polynomial);
        payload[0] ^= (uint8_t)crc;
        payload[1] ^= (uint8_t)(crc >> 8);
    }
    }
}

void checksum_strip(const checksum_finder *self, uint8_t *payload, unsigned length)
{
    if (self->rule != 0)
        apply(&RULES[self->rule], payload, length, -1u);
}

void checksum_restore(const checksum_finder *self, uint8_t *payload, unsigned length)
{
    if (self->rule != 0)
        apply(&RULES[self->rule], payload, length, 1);
}

static unsigned field_of(const checksum_rule *rule, const uint8_t *payload, unsigned length)
{
    if (rule->kind == CRC_16)
        return payload[0] | (unsigned)payload[1] << 8;
    return payload[rule->is_first ? 0 : length - 1] & (rule->kind == NIBBLE_SUM ? 0x0Fu : 0xFF);
}

static unsigned residue_of(const checksum_rule *rule, const uint8_t *payload, unsigned length)
{
    uint8_t stripped[FRAME_MAX_LENGTH];
    memcpy(stripped, payload, length);
    apply(rule, stripped, length, -1u);
    return field_of(rule, stripped, length);
}

/* A rule gains where it explains a change, and loses where it does not. */
static void judge_rules(checksum_finder *self, const uint8_t *payload, unsigned length)
{
    unsigned best = self->rule;
    for (unsigned i = 1; i < CHECKSUM_RULES; i++) {
        const checksum_rule *rule = &RULES[i];
        uint8_t *score = &self->scores[i];
        bool changed = field_of(rule, payload, length) != field_of(rule, self->probe, length);
        if (!changed && *score == 0)
            continue;
        if (residue_of(rule, payload, length) != residue_of(rule, self->probe, length))
            *score /= 4;
        else if (changed && *score < MAX_SCORE)
            ++*score;
        best = *score > self->scores[best] ? i : best;
    }
    if (self->scores[best] >= TRUSTED_SCORE)
        self->rule = (uint8_t)best;
    else if (self->scores[self->rule] == 0)
        self->rule = 0;
}

void checksum_learn(checksum_finder *self, const uint8_t *payload, unsigned length)
{
    unsigned number = self->frames;
    self->frames = number + 1 < EAGER_FRAMES + COUNTER_CYCLE ? (uint8_t)(number + 1) : EAGER_FRAMES;
    if (length < MIN_LENGTH || number > EAGER_FRAMES)
        return;
    if (number > 0 && memcmp(payload, self->probe, length) != 0)
        judge_rules(self, payload, length);
    memcpy(self->probe, payload, length);
}
