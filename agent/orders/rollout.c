#include "agent/orders/rollout.h"

enum { MAX_TRIAL_STARTS = 4 };

static bool is_named(const config_name *name, const content_hash *hash)
{
    return name->is_set && hash_equal(&name->hash, hash);
}

config_name rollout_running(const rollout *self)
{
    return self->trial.is_set ? self->trial : self->good;
}

bool rollout_is_news(const rollout *self, const content_hash *offered)
{
    config_name running = rollout_running(self);
    return !is_named(&running, offered) && !is_named(&self->refused, offered);
}

void rollout_try(rollout *self, const content_hash *config, int64_t deadline_us)
{
    *self = (rollout){self->good, {true, *config}, .deadline_us = deadline_us};
}

void rollout_confirm(rollout *self)
{
    *self = (rollout){self->trial};
}

void rollout_refuse(rollout *self, const content_hash *config, const char *why)
{
    self->refused = (config_name){true, *config};
    error_set(&self->refusal, "%s", why);
    if (is_named(&self->trial, &self->refused.hash))
        self->trial.is_set = false;
    else if (is_named(&self->good, &self->refused.hash))
        self->good.is_set = false;
}

void rollout_resume(rollout *self, int64_t deadline_us)
{
    self->deadline_us = deadline_us;
    if (self->trial.is_set && ++self->trial_starts > MAX_TRIAL_STARTS)
        rollout_refuse(self, &self->trial.hash, "rolled back: the agent kept restarting under it");
}
