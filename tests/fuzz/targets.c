#include "tests/fuzz/targets.h"

#include "common/base/memory.h"

#include <string.h>

#define PARSER_ROW(target, name) {#target, #name, seed_##name, fuzz_##name},
static const fuzz_parser PARSERS[] = {FUZZ_PARSERS(PARSER_ROW)};

const fuzz_parser *fuzz_parser_at(const char *target, size_t index)
{
    for (size_t i = 0; i < COUNT_OF(PARSERS); i++)
        if (strcmp(PARSERS[i].target, target) == 0 && index-- == 0)
            return &PARSERS[i];
    return NULL;
}
