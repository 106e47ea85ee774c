/* Counts the uplink's bytes against the budget, and does what the budget says. */
#include "agent/core/core_state.h"

#include "common/base/log.h"

#include <stdio.h>

/* The file is told of bytes before they are used, so that no power cut can forget any. */
enum { SAVES_A_MONTH = 4096, MIN_AHEAD = 2000 };
/* Without a budget the count is only for show. */
enum { UNBUDGETED_SAVE_BYTES = 65536 };

void spending_save(core *self, uint64_t ahead)
{
    budget saved = self->spending.month;
    saved.used += ahead;
    if (saved.used == self->spending.saved_used)
        return;
    self->spending.saved_used = saved.used;
    error err;
    if (!state_save_budget(&self->place, &saved, &err))
        log_warning("%s", err.text);
}

static void judge(core *self)
{
    spending_state *spending = &self->spending;
    const agent_config *config = self->plan->config;
    spending->verdict = budget_judge(&spending->month, config->monthly_bytes);
    /* Headers cost more than samples, so datagrams must get fewer too. */
    unsigned slowdown = spending->verdict.slowdown;
    int64_t interval_us = slowdown > 1 && !self->options->replay ? config->flush_us * slowdown : 0;
    exchange_limit(self->exchange, (exchange_limits){spending->verdict.hold_backlog,
                                                     spending->verdict.hold_live, interval_us});
}

void spending_start(core *self)
{
    budget *month = &self->spending.month;
    *month = state_load_budget(&self->place);
    self->spending.saved_used = month->used;
    if (month->utc_us)
        budget_set_time(month, self->plan->config->reset_day, month->utc_us);
    judge(self);
}

void core_count_bytes(core *self, uint64_t sent, uint64_t received)
{
    spending_state *spending = &self->spending;
    self->counters.bytes_sent += sent;
    self->counters.bytes_received += received;
    spending->month.used += sent + received;
    int64_t monthly = self->plan->config->monthly_bytes;
    if (monthly && spending->month.used > spending->saved_used)
        spending_save(self, (uint64_t)MAX(monthly / SAVES_A_MONTH, MIN_AHEAD));
    else if (spending->month.used > spending->saved_used + UNBUDGETED_SAVE_BYTES &&
             !self->options->replay)
        spending_save(self, 0);
    judge(self);
}

void spending_tick(core *self)
{
    spending_state *spending = &self->spending;
    if (self->time.source && self->now_us >= spending->next_date_us) {
        spending->next_date_us = self->now_us + MINUTE_US;
        uint64_t used = spending->month.used;
        budget_set_time(&spending->month, self->plan->config->reset_day,
                        self->now_us + self->time.offset_us);
        if (spending->month.used < used)
            spending_save(self, 0);
    }
    judge(self);
    if (spending->verdict.slowdown == self->plan->slowdown || self->finished)
        return;
    char slowdown[16], used[24];
    snprintf(slowdown, sizeof slowdown, "%u", spending->verdict.slowdown);
    snprintf(used, sizeof used, "%llu", (unsigned long long)spending->month.used);
    log_info("data budget: %s bytes are used this month, so rates are divided by %s", used,
             slowdown);
    core_report(self, "budget", (event_field[]){{"slowdown", slowdown}, {"bytes_used", used}, {0}});
    intake_drain(self);
    core_adopt_plan(self);
}

bool core_is_over_budget(const core *self)
{
    const budget_verdict *verdict = &self->spending.verdict;
    return verdict->hold_live || verdict->exhausted ||
           (verdict->hold_backlog && spool_get_status(self->spool).records_urgent == 0 &&
            !exchange_is_drained(self->exchange));
}
