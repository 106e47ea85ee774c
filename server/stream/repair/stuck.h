/* Finds sensors that go on sending one value while a speed shows that it must have changed. */
#pragma once

#include "server/stream/repair/witness.h"

enum { STUCK_RULES = 3 };

/* Starts zeroed. */
typedef struct {
    bool was_shown[STUCK_RULES];
    int64_t shown_us[STUCK_RULES]; /* when the witness last showed it */
} stuck_watch;

/* Once the witnesses have taken `now`. Sets its flaws. */
void stuck_judge(stuck_watch *self, witnesses *others, instant *now);
