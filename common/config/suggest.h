/* Finds the known word nearest to a mistyped one. */
#pragma once

#include <stddef.h>

/* Start as `suggestion nearest = {.typed = word}`, then offer each known word. */
typedef struct {
    const char *typed;
    const char *best; /* NULL until a word is offered */
    size_t distance;
} suggestion;

void suggestion_offer(suggestion *self, const char *known);
