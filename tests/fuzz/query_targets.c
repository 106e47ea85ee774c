/* Expressions as users type them. One that parses must also run, and keep the promise that the
 * server's late path rests on: a matcher that starts a reach before finds the same matches.
 */
#include "common/query/matcher.h"
#include "tests/fuzz/inputs.h"
#include "tests/fuzz/targets.h"
#include "tests/support/queries.h"

#include <assert.h>

enum { SAMPLES = 400 };

static const char *const SEEDS[] = {
    "avg(speed, 10s) > 3 and not inside(\"track\")",
    "rate(speed, 2s) < -0.5 for 1.5s",
    "count(a > 4 or `b c` == 1, 5s, tumbling) >= 2 || !door",
    "max(abs(delta(a * -2, 1s)), 4s) / sqrt(b + 1) <> min(a, 3s)",
    "distance(4.5, -0.1) < 5e5 and delta(lat, 3s, tumbling) >= 0 for 2s",
};

void seed_query(unsigned seed, buffer *input)
{
    buffer_printf(input, "%s", SEEDS[seed % COUNT_OF(SEEDS)]);
}

typedef struct {
    int64_t from_us;
    uint64_t digest;
} tally;

static void count_match(void *context, const query_match *match)
{
    tally *self = context;
    if (match->event.time_us >= self->from_us)
        self->digest = self->digest * 31 + (uint64_t)match->event.time_us;
}

static uint64_t run_from(const query_group *group, int64_t start_us, int64_t from_us)
{
    static const signal_def WHOLE = {.factor = 1, .bits = 8};
    matcher *running = matcher_new(group);
    tally found = {from_us};
    prng random = {1};
    sample next = {0};
    for (int i = 0; i < SAMPLES; i++) {
        next.time_us += prng_between(&random, 0, i % 50 ? 8 : 150) * 100 * MILLISECOND_US;
        next.raw = prng_next(&random) % 9;
        next.quality = prng_next(&random) % 20 ? QUALITY_MEASURED : QUALITY_INVALID;
        sample_source source = {(uint16_t)(prng_next(&random) % group->inputs.count), &WHOLE};
        if (next.time_us >= start_us)
            matcher_take(running, &next, &source, (match_sink){count_match, &found});
    }
    matcher_free(running);
    return found.digest;
}

bool fuzz_query(bytes input)
{
    char *text = input_text(input);
    Wire__Fence__Ring ring = WIRE__FENCE__RING__INIT, *rings = &ring;
    ring.steps = (int64_t[]){0, 0, 90000000, 0, 0, 90000000};
    ring.n_steps = 6;
    Wire__Fence track = WIRE__FENCE__INIT, *fences = &track;
    track.name = "track";
    track.rings = &rings;
    track.n_rings = 1;
    Wire__Query definition = test_definition(text);
    definition.fences = &fences;
    definition.n_fences = 1;
    definition.cooldown_us = input.size % 4 * 5 * SECOND_US;
    query *made = query_new(&definition, &(error){0});
    free(text);
    if (!made)
        return false;
    query_group group = {0};
    query_group_add(&group, made);
    int64_t start_us = (int64_t)input.size * SECOND_US, from_us = start_us + made->reach_us;
    assert(run_from(&group, 0, from_us) == run_from(&group, start_us, from_us));
    query_group_free(&group);
    query_free(made);
    return true;
}
