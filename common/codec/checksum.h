/* Finds the checksum that a stream's payloads carry, and takes it out of them.
 *
 * Only the checksum's dependence on the other bytes is taken out. What stays (a start value, the
 * id, a counter's secret) is constant or easy to predict. A wrong rule costs size, never data.
 */
#pragma once

#include "common/can/frame.h"

enum { CHECKSUM_RULES = 16 };

/* Starts zeroed. */
typedef struct {
    uint8_t rule; /* 0 is none */
    uint8_t frames;
    uint8_t scores[CHECKSUM_RULES];
    uint8_t probe[FRAME_MAX_LENGTH]; /* an earlier payload */
} checksum_finder;

void checksum_strip(const checksum_finder *self, uint8_t *payload, unsigned length);
void checksum_restore(const checksum_finder *self, uint8_t *payload, unsigned length);
/* Takes each payload whole. May change the rule. */
void checksum_learn(checksum_finder *self, const uint8_t *payload, unsigned length);
