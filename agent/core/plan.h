/* What the agent is to do, made ready: its config files, a remote config and its flags, read in
 * that order, with the DBC files loaded and the signals chosen.
 */
#pragma once

#include "agent/sample/collector.h"
#include "common/cli/options.h"

/* The command line. Any text may be NULL. */
typedef struct {
    word_list configs, dbcs;
    const char *spool, *server, *nmea;
    word_list logs;
    bool replay; /* of the logs and of `nmea`, which is else a live receiver */
    bool obd, lossless;
    double speed; /* of the replay; 0 is as fast as it goes */
} agent_options;

typedef struct {
    agent_config *config;
    decoder *decoder;
    signal_selection chosen;
    collector *collector;
    bool lossless;
    unsigned slowdown;
} plan;

/* `remote` names a config that is whole in `state_folder`, or is NULL. */
plan *plan_load(const agent_options *options, const char *state_folder, const content_hash *remote,
                event_sink events, error *err);
void plan_free(plan *self);

/* Chooses the signals again, with their rates divided, and with those that queries need. */
void plan_choose_again(plan *self, unsigned slowdown, signal_taps taps);
