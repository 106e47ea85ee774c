/* What one worker does for the whole cluster: it shares out the partitions, trims the journal and
 * the feed, and runs the sinks and retention. Any worker takes the duty's lease once it is free.
 *
 * A holder that wakes from a freeze may go on for a moment. All of these bear that: at worst a sink
 * repeats some items.
 */
#pragma once

#include "server/cluster/state.h"

typedef struct duty duty;

duty *duty_start(cluster *node);
/* Takes NULL. */
void duty_stop(duty *self);
