#include "agent/core/core_state.h"

/* A first connection is usually there before the first flush; until this, samples go as live. */
#define PRESUMED_UP_US (3 * SECOND_US)
/* A link that is slower than the data must not delay what is new behind what is old. */
enum { MAX_LIVE_WAITING = 512 };

static spool *open_spool(const core *self, uint64_t epoch, error *err)
{
    const agent_config *config = self->plan->config;
    /* A log can wait; a bus cannot. */
    bool never_shed = self->options->replay && self->options->lossless;
    return spool_open(&(spool_settings){config->spool_path, config->name, epoch,
                                        config->spool_max_size, never_shed},
                      err);
}

core *core_new(const core_settings *settings, int *status, error *err)
{
    core *self = memory_new(1, sizeof *self);
    self->options = settings->options;
    self->boot = settings->boot;
    self->now_us = settings->now_us;
    self->presumed_up_until_us = settings->now_us + PRESUMED_UP_US;
    wire__counters__init(&self->counters);
    self->plan = plan_load(self->options, NULL, NULL, (event_sink){intake_take_event, self}, err);
    *status = self->plan ? EXIT_FAILED : EXIT_USAGE;
    if (!self->plan || !(self->spool = open_spool(self, settings->epoch, err))) {
        plan_free(self->plan);
        free(self);
        return NULL;
    }
    self->local_catalog = self->plan->chosen.catalog->hash;
    self->exchange = exchange_new(settings->epoch, spool_store(self->spool));
    self->intake.recorder = recorder_new(self->spool);
    self->place = state_place_of(self->plan->config);
    self->orders.keys = state_load_keys(&self->place, &self->plan->config->key);
    self->driving.events = (event_sink){intake_take_event, self};
    remote_config_resume(self);
    queries_start(self);
    spending_start(self);
    core_adopt_plan(self);
    return self;
}

void core_free(core *self)
{
    if (!self)
        return;
    spending_save(self, 0);
    intake_free(&self->intake);
    queries_stop(self);
    driving_watch_free(&self->driving);
    spool_close(self->spool);
    exchange_free(self->exchange);
    plan_free(self->plan);
    free(self->orders.unconfirmed.items);
    free(self->orders.sent_catalogs.items);
    free(self->place.folder);
    free(self);
}

const plan *core_plan(const core *self)
{
    return self->plan;
}

unsigned core_plan_version(const core *self)
{
    return self->plan_version;
}

void core_adopt_plan(core *self)
{
    plan *next = self->plan;
    onboard *queries = self->queries.onboard;
    onboard_place(queries, next->config, decoder_signals(next->decoder));
    signal_taps taps = driving_watch_place(&self->driving, next->config, onboard_taps(queries));
    if (next->slowdown != self->spending.verdict.slowdown || taps.queries.count > 0 ||
        next->chosen.catalog->queries.count > 0)
        plan_choose_again(next, self->spending.verdict.slowdown, taps);
    onboard_use(queries, next->chosen.catalog, (uint32_t)next->config->tick_us);
    driving_watch_use(&self->driving, next->chosen.catalog);
    recorder_use(self->intake.recorder, &self->plan->chosen, (uint32_t)self->plan->config->tick_us);
    self->plan_version++;
    announce(self);
}

void core_reconnect(core *self)
{
    self->link_version++;
    self->presumed_up_until_us = self->now_us + PRESUMED_UP_US;
}

bool core_link_is_up(const core *self)
{
    return (exchange_is_flowing(self->exchange) || self->now_us < self->presumed_up_until_us) &&
           !self->spending.verdict.hold_live;
}

bool core_records_as_live(const core *self)
{
    if (self->options->replay)
        return self->options->lossless || core_link_is_up(self);
    return core_link_is_up(self) && spool_get_status(self->spool).live_waiting < MAX_LIVE_WAITING;
}

bool core_is_congested(const core *self)
{
    if (exchange_is_drained(self->exchange))
        return false;
    if (self->options->lossless && spool_is_full(self->spool))
        return true;
    return core_link_is_up(self) &&
           (spool_get_status(self->spool).live_waiting >= MAX_LIVE_WAITING ||
            (spool_is_nearly_full(self->spool) && !self->spending.verdict.hold_backlog));
}

void core_tick(core *self, int64_t now_us)
{
    self->now_us = now_us;
    if (!self->has_started)
        report_last_run(self);
    self->has_started = true;
    if (timekeeper_needs_server(&self->time, now_us))
        exchange_want_time(self->exchange);
    report_incidents(self);
    spending_tick(self);
    remote_config_tick(self);
}

Wire__Counters *core_counters(core *self)
{
    return &self->counters;
}
