#include "tests/sim/world.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>

world_state world;

bool chance(double probability)
{
    return prng_unit(&world.random) < probability;
}

int64_t between(int64_t low, int64_t high)
{
    return prng_between(&world.random, low, high);
}

int64_t spread(int64_t low, int64_t high)
{
    int64_t from = low << between(0, MAX(ilogb((double)high / (double)low), 0));
    return between(from, MIN(2 * from, high));
}

const char *fault_meaning(fault kind)
{
#define FAULT_MEANING(name, sides, meaning) meaning,
    return (const char *[]){FAULTS(FAULT_MEANING)}[kind];
}

void strike(fault kind, side where)
{
    world.outcome->struck[kind][where]++;
    trace("%s: %s", where == SERVER ? "server" : "vehicle", fault_meaning(kind));
}

void digest_number(uint64_t number)
{
    prng mixer = {(world.outcome->digest ^ number) + (uint64_t)world.now_us};
    world.outcome->digest = prng_next(&mixer);
}

void digest_bytes(bytes data)
{
    uint64_t sum = data.size;
    for (size_t i = 0; i < data.size; i++)
        sum = sum * 131 + data.data[i];
    digest_number(sum);
}

static double elapsed_s(void)
{
    return (double)(world.now_us - world.start_us) / SECOND_US;
}

void trace(const char *format, ...)
{
    if (!world.is_traced)
        return;
    va_list arguments;
    va_start(arguments, format);
    printf("%12.3f ", elapsed_s());
    vprintf(format, arguments);
    putchar('\n');
    va_end(arguments);
}

void violate(const char *check, const char *format, ...)
{
    char *text = world.outcome->failure;
    size_t size = sizeof world.outcome->failure;
    size_t used = (size_t)snprintf(text, size, "[%s] at %.3f s: ", check, elapsed_s());
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text + used, size - used, format, arguments);
    va_end(arguments);
    fflush(stdout);
    _Exit(EXIT_FAILED);
}
