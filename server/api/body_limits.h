/* Bounds the memory that requests' bodies take. Parsed JSON takes up to 80 times its text. */
#pragma once

#include "common/base/buffer.h"

#include <stdatomic.h>

enum {
    JSON_MAX_VALUES = 3000000,
    JSON_MAX_CONTAINERS = 1000000,
    BODIES_MAX_SIZE = 64 << 20, /* of all requests under way, beyond each one's first part */
    BODY_FREE_SIZE = 64 << 10,  /* that part, so that small requests always pass */
};

/* Counts without parsing, so it allocates nothing. What is no JSON may pass. */
bool body_check_json(bytes text, error *err);

typedef _Atomic size_t body_budget;

/* Lets a body grow from `size` by `more`, unless all bodies would then pass their limit. */
bool body_budget_take(body_budget *self, size_t size, size_t more);
void body_budget_return(body_budget *self, size_t size);
