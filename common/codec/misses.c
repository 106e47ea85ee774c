#include "common/codec/misses.h"

#include "common/base/memory.h"
#include "common/codec/miss_table.h"

enum {
    LEVEL_COST_BITS = 5, /* about what a token takes in a stored table */
    TABLE_BITS_FIELD = 3,
    TAIL_SPLIT = 32, /* a longer tail is two fields */
};

typedef uint32_t token_counts[TOKEN_COUNT];

/* Starts zeroed. A column uses few of the tokens, so those are listed. */
typedef struct {
    token_counts counts;
    uint8_t seen[TOKEN_COUNT + 1];
    unsigned kinds;
} token_tally;

typedef struct {
    uint64_t number;
    uint16_t state_field;
    uint8_t state_bits, token, table;
} coded_token;

/* Takes the token at `*at`, and moves past it. */
static inline coded_token next_token(const uint64_t *misses, size_t count, size_t *at)
{
    size_t first = (*at)++;
    if (misses[first] != 0)
        return (coded_token){misses[first], .token = (uint8_t)token_of_miss(misses[first])};
    while (*at < count && misses[*at] == 0)
        ++*at;
    return (coded_token){*at - first, .token = (uint8_t)token_of_run(*at - first)};
}

static inline void count_token(token_tally *self, unsigned token, uint32_t count)
{
    self->seen[self->kinds] = (uint8_t)token;
    self->kinds += self->counts[token] == 0;
    self->counts[token] += count;
}

static uint64_t cost_of(const token_tally *self)
{
    uint64_t total = 0, gain = 0, bits = 0;
    for (const uint8_t *token = self->seen; token < self->seen + self->kinds; token++) {
        uint64_t count = self->counts[*token];
        total += count;
        gain += count * (uint64_t)log2_256ths(count);
        bits += count * token_tail_bits(*token) + LEVEL_COST_BITS;
    }
    if (total == 0)
        return 1;
    return bits + 3 * LEVEL_COST_BITS + (total * (uint64_t)log2_256ths(total) - gain) / 256;
}

uint64_t misses_cost(const uint64_t *misses, size_t count)
{
    token_tally tokens = {0};
    for (size_t at = 0; at < count;)
        count_token(&tokens, next_token(misses, count, &at).token, 1);
    return cost_of(&tokens);
}

typedef struct {
    miss_table stored;
    uint16_t shares[TOKEN_COUNT], starts[TOKEN_COUNT];
    uint16_t states[1 << MAX_TABLE_BITS]; /* each token's, rising, from its start */
} writing_table;

typedef struct {
    coded_token *tokens;
    size_t token_count;
    token_tally tallies[MAX_TABLES];
    unsigned table_count, table_bits;
} plan;

/* Several tables must save a 32nd, as each takes time to build. */
static void choose_tables(plan *self)
{
    token_tally merged = {0};
    uint64_t apart = 0;
    for (const token_tally *table = self->tallies; table < self->tallies + MAX_TABLES; table++) {
        apart += cost_of(table);
        for (unsigned i = 0; i < table->kinds; i++)
            count_token(&merged, table->seen[i], table->counts[table->seen[i]]);
    }
    self->table_count = apart + apart / 32 < cost_of(&merged) ? MAX_TABLES : 1;
    if (self->table_count == 1) {
        self->tallies[0] = merged;
        for (size_t i = 0; i < self->token_count; i++)
            self->tokens[i].table = 0;
    }
    unsigned worthwhile = bit_length(self->token_count / (self->table_count == 1 ? 16 : 64));
    self->table_bits =
        CLAMP(MAX(bit_length(merged.kinds) + 1, worthwhile), MIN_TABLE_BITS, MAX_TABLE_BITS);
}

static void writing_table_init(writing_table *self, const token_counts counts, unsigned bits)
{
    uint8_t state_tokens[1 << MAX_TABLE_BITS] = {0};
    self->stored = miss_table_from_counts(counts);
    if (self->stored.end == 0 ||
        !miss_table_spread(&self->stored, bits, self->shares, state_tokens))
        return;
    uint16_t filled[TOKEN_COUNT] = {0}, start = 0;
    for (unsigned token = self->stored.first; token < self->stored.end; token++) {
        self->starts[token] = filled[token] = start;
        start = (uint16_t)(start + self->shares[token]);
    }
    for (unsigned state = 0; state < 1u << bits; state++)
        self->states[filled[state_tokens[state]]++] = (uint16_t)state;
}

/* Runs from the last token to the first, and gives the state that the reader starts in. */
static unsigned find_state_fields(const plan *self, const writing_table *tables)
{
    unsigned state = 0;
    for (size_t i = self->token_count; i-- > 0;) {
        coded_token *item = &self->tokens[i];
        const writing_table *table = &tables[item->table];
        unsigned share = table->shares[item->token], whole = state | 1u << self->table_bits;
        unsigned bits = self->table_bits + 1 - bit_length(share);
        bits -= whole >> bits < share;
        item->state_bits = (uint8_t)bits;
        item->state_field = (uint16_t)whole;
        state = table->states[table->starts[item->token] + (whole >> bits) - share];
    }
    return state;
}

static void write_plan(const plan *self, buffer *coded)
{
    bit_writer out = {coded};
    bits_put(&out, self->table_count > 1, 1);
    bits_put(&out, self->table_bits - MIN_TABLE_BITS, TABLE_BITS_FIELD);
    writing_table *tables = memory_resize(NULL, self->table_count, sizeof *tables);
    for (unsigned i = 0; i < self->table_count; i++) {
        writing_table_init(&tables[i], self->tallies[i].counts, self->table_bits);
        miss_table_write(&tables[i].stored, &out);
    }
    bits_put(&out, find_state_fields(self, tables), self->table_bits);
    for (const coded_token *item = self->tokens; item < self->tokens + self->token_count; item++) {
        unsigned tail_bits = token_tail_bits(item->token);
        bits_put(&out, item->state_field, item->state_bits);
        bits_put(&out, item->number, MIN(tail_bits, TAIL_SPLIT));
        if (tail_bits > TAIL_SPLIT)
            bits_put(&out, item->number >> TAIL_SPLIT, tail_bits - TAIL_SPLIT);
    }
    bits_finish(&out);
    free(tables);
}

void misses_encode(const uint64_t *misses, size_t count, buffer *coded)
{
    plan self = {.tokens = memory_resize(NULL, count, sizeof *self.tokens)};
    unsigned table = 0;
    for (size_t at = 0; at < count;) {
        coded_token item = next_token(misses, count, &at);
        item.table = (uint8_t)table;
        count_token(&self.tallies[table], item.token, 1);
        self.tokens[self.token_count++] = item;
        table = table_after(table, item.token);
    }
    choose_tables(&self);
    write_plan(&self, coded);
    free(self.tokens);
}

/* All tables' states are one array, so `next` also chooses the next table. */
typedef struct {
    uint16_t next, state_mask;
    uint8_t state_bits, tail_bits, head;
    int8_t run_mask; /* -1 for a run */
} reading_state;

static bool read_table(bit_reader *in, unsigned table, bool several, unsigned bits,
                       reading_state *states)
{
    miss_table stored;
    uint16_t shares[TOKEN_COUNT];
    uint8_t state_tokens[1 << MAX_TABLE_BITS];
    reading_state of_token[TOKEN_COUNT];
    if (!miss_table_read(&stored, in))
        return false;
    if (stored.end == 0) { /* only damage leads here, and then each miss reads as 0 */
        memset(states, 0, sizeof *states << bits);
        return true;
    }
    if (!miss_table_spread(&stored, bits, shares, state_tokens))
        return false;
    for (unsigned token = stored.first; token < stored.end; token++)
        of_token[token] = (reading_state){
            .next = (uint16_t)(several ? table_after(table, token) << bits : 0),
            .tail_bits = (uint8_t)token_tail_bits(token),
            .head = (uint8_t)token_head(token),
            .run_mask = token < RUN_TOKENS ? -1 : 0,
        };
    for (unsigned i = 0; i < 1u << bits; i++) {
        unsigned rank = shares[state_tokens[i]]++, state_bits = bits - bit_length(rank >> 1);
        states[i] = of_token[state_tokens[i]];
        states[i].next = (uint16_t)(states[i].next + (rank << state_bits) - (1u << bits));
        states[i].state_bits = (uint8_t)state_bits;
        states[i].state_mask = (uint16_t)((1u << state_bits) - 1);
    }
    return true;
}

static bool read_tokens(bit_reader in, const reading_state *states, size_t state, uint64_t *misses,
                        size_t count)
{
    memset(misses, 0, count * sizeof *misses);
    uint64_t at = 0;
    while (at < count) {
        const reading_state *now = &states[state];
        uint64_t word = bits_peek(&in), tail = word >> now->state_bits;
        state = now->next + (size_t)(word & now->state_mask);
        in.position += now->state_bits;
        if (__builtin_expect(now->tail_bits > TAIL_SPLIT, 0)) {
            bit_reader rest = {in.input, in.position + TAIL_SPLIT};
            tail = low_bits(tail, TAIL_SPLIT) | bits_peek(&rest) << TAIL_SPLIT;
        }
        in.position += now->tail_bits;
        uint64_t number = (uint64_t)now->head << now->tail_bits | low_bits(tail, now->tail_bits);
        uint64_t run_mask = (uint64_t)(int64_t)now->run_mask;
        misses[at] = number & ~run_mask;
        at += 1 + ((number - 1) & run_mask);
    }
    return at == count && (in.position + 7) / 8 == in.input.size;
}

bool misses_decode(bytes coded, uint64_t *misses, size_t count)
{
    bit_reader in = {coded};
    bool several = bits_take(&in, 1);
    unsigned bits = MIN_TABLE_BITS + (unsigned)bits_take(&in, TABLE_BITS_FIELD);
    unsigned table_count = several ? MAX_TABLES : 1;
    if (bits > MAX_TABLE_BITS)
        return false;
    reading_state *states = memory_resize(NULL, table_count << bits, sizeof *states);
    bool valid = true;
    for (unsigned table = 0; valid && table < table_count; table++)
        valid = read_table(&in, table, several, bits, states + (table << bits));
    size_t first_state = (size_t)bits_take(&in, bits);
    valid = valid && read_tokens(in, states, first_state, misses, count);
    free(states);
    return valid;
}
