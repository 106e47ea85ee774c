#include "common/codec/miss_table.h"

#include "common/base/memory.h"

enum { MAX_LEVEL = 40 };

/* Level 1 stands for a count of 1, and each two levels double it. */
static uint32_t weight_of(unsigned level)
{
    return level == 0 ? 0 : (level % 2 ? 5u : 7u) << (level - 1) / 2;
}

miss_table miss_table_from_counts(const uint32_t counts[TOKEN_COUNT])
{
    miss_table self = {0};
    for (unsigned token = 0; token < TOKEN_COUNT; token++) {
        if (counts[token] == 0)
            continue;
        self.levels[token] = (uint8_t)(1 + (log2_256ths(counts[token]) + 64) / 128);
        self.first = self.end == 0 ? token : self.first;
        self.end = token + 1;
    }
    return self;
}

/* For each token that occurs: how many before it do not, and its level against the last. */
void miss_table_write(const miss_table *self, bit_writer *out)
{
    bits_put_small(out, self->end);
    int last = 0;
    for (unsigned token = 0; token < self->end;) {
        unsigned absent = 0;
        while (self->levels[token + absent] == 0)
            absent++;
        token += absent;
        bits_put_small(out, absent);
        bits_put_small(out, (uint32_t)zigzag(self->levels[token] - last));
        last = self->levels[token++];
    }
}

bool miss_table_read(miss_table *self, bit_reader *in)
{
    *self = (miss_table){.end = bits_take_small(in)};
    int64_t level = 0;
    for (unsigned token = 0; token < self->end; token++) {
        token += bits_take_small(in);
        self->first = level == 0 ? token : self->first;
        level += unzigzag(bits_take_small(in));
        if (token >= MIN(self->end, TOKEN_COUNT) || level < 1 || level > MAX_LEVEL)
            return false;
        self->levels[token] = (uint8_t)level;
    }
    return true;
}

static bool share_states(const miss_table *self, unsigned states, uint16_t shares[TOKEN_COUNT])
{
    uint64_t weight_left = 0;
    for (unsigned token = self->first; token < self->end; token++)
        weight_left += weight_of(self->levels[token]);
    /* Rare tokens get a state each, and the others share what is left. */
    uint64_t rare = weight_left / states;
    for (unsigned token = self->first; token < self->end; token++) {
        uint32_t weight = weight_of(self->levels[token]);
        shares[token] = weight > 0 && weight <= rare;
        if (shares[token] > states)
            return false;
        states -= shares[token];
        weight_left -= shares[token] ? weight : 0;
    }
    unsigned common = 0;
    for (unsigned token = self->first; token < self->end; token++)
        common += weight_of(self->levels[token]) > rare;
    if (common > states)
        return false;
    for (unsigned token = self->first; token < self->end && weight_left > 0; token++) {
        uint64_t weight = weight_of(self->levels[token]);
        if (weight <= rare)
            continue;
        uint64_t share = (weight * states + weight_left / 2) / weight_left;
        common--;
        shares[token] = (uint16_t)CLAMP(share, 1, states - common);
        states -= shares[token];
        weight_left -= weight;
    }
    return states == 0;
}

bool miss_table_spread(const miss_table *self, unsigned bits, uint16_t shares[TOKEN_COUNT],
                       uint8_t *state_tokens)
{
    unsigned states = 1u << bits, stride = states / 2 + states / 8 + 3, at = 0;
    if (!share_states(self, states, shares))
        return false;
    for (unsigned token = self->first; token < self->end; token++)
        for (unsigned i = 0; i < shares[token]; i++, at += stride)
            state_tokens[at & (states - 1)] = (uint8_t)token;
    return true;
}
