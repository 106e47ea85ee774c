/* Applies a config's [signal] sections to what a decoder can give: which signals are sent, under
 * which names, and how each is filtered and thinned.
 */
#pragma once

#include "agent/sample/filter.h"
#include "common/agent_config/agent_config.h"
#include "common/record/catalog.h"

/* One signal of the catalog. */
typedef struct {
    uint32_t source; /* the decoder's signal */
    bool filtered, low_priority;
    filter_limits limits;
} channel;

typedef struct {
    catalog *catalog;
    channel *channels; /* one for each of its signals, ordered by source */
} signal_selection;

typedef struct {
    bool lossless;     /* every sample of every signal, unfiltered */
    unsigned slowdown; /* divides every rate; 0 or 1 is none */
    bool warn;         /* of sections that match no signal */
} signal_selection_options;

bool signal_selection_make(const agent_config *config, const signal_list *decoded,
                           signal_selection_options options, signal_selection *made, error *err);
void signal_selection_free(signal_selection *self);
