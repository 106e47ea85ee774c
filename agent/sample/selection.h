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
    bool is_tapped; /* queries read or capture it */
    bool is_off;    /* it is there for that alone */
} channel;

typedef struct {
    catalog *catalog;
    channel *channels; /* one for each of its signals, ordered by source */
} signal_selection;

/* What the queries on board need. Zeroed is nothing. */
typedef struct {
    bool (*wants)(void *context, const char *signal);
    void *context;
    tag_list queries; /* for the catalog */
} signal_taps;

typedef struct {
    bool lossless;     /* every sample of every signal, unfiltered */
    unsigned slowdown; /* divides every rate; 0 or 1 is none */
    bool warn;         /* of sections that match no signal */
    signal_taps taps;
} signal_selection_options;

bool signal_selection_make(const agent_config *config, const signal_list *decoded,
                           signal_selection_options options, signal_selection *made, error *err);
void signal_selection_free(signal_selection *self);

/* Whether a selection could have a signal of that name, in any letter case. */
bool signal_is_on_offer(const agent_config *config, const signal_list *decoded, const char *name);
