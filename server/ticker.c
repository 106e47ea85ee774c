#include "server/ticker.h"

#include "common/base/log.h"
#include "common/base/memory.h"
#include "common/base/wait.h"

struct ticker {
    const char *name;
    int64_t rest_us;
    ticker_turn *turn;
    void *context;
    ticker_paced_turn *paced_turn; /* in place of `turn` */
    bool rests_first, is_failing;
    pthread_t thread;

    pthread_mutex_t lock;
    pthread_cond_t woken;
    bool is_woken, stopping;
};

/* False once it should stop. */
static bool rest(ticker *self)
{
    pthread_mutex_lock(&self->lock);
    if (!self->is_woken && !self->stopping)
        wait_on(&self->woken, &self->lock, self->rest_us);
    self->is_woken = false;
    bool goes_on = !self->stopping;
    pthread_mutex_unlock(&self->lock);
    return goes_on;
}

static void take_turn(ticker *self)
{
    if (self->paced_turn) {
        self->rest_us = self->paced_turn(self->context);
        return;
    }
    error err;
    bool works = self->turn(self->context, &err);
    if (!works && !self->is_failing)
        log_warning("%s: %s; trying again", self->name, err.text);
    else if (works && self->is_failing)
        log_info("%s: it works again", self->name);
    self->is_failing = !works;
}

static void *run(void *context)
{
    ticker *self = context;
    pthread_setname_np(pthread_self(), self->name);
    for (bool goes_on = !self->rests_first || rest(self); goes_on; goes_on = rest(self))
        take_turn(self);
    return NULL;
}

static ticker *start(const ticker *settings)
{
    ticker *self = memory_copy(settings, sizeof *self);
    pthread_mutex_init(&self->lock, NULL);
    pthread_cond_init(&self->woken, NULL);
    if (pthread_create(&self->thread, NULL, run, self) != 0) {
        log_error("cannot start a thread");
        exit(EXIT_FAILED);
    }
    return self;
}

ticker *ticker_start(const char *name, int64_t rest_us, ticker_turn *turn, void *context)
{
    return start(&(ticker){name, rest_us, turn, context});
}

ticker *ticker_start_later(const char *name, int64_t rest_us, ticker_turn *turn, void *context)
{
    return start(&(ticker){name, rest_us, turn, context, .rests_first = true});
}

ticker *ticker_start_paced(const char *name, ticker_paced_turn *turn, void *context)
{
    return start(&(ticker){name, .context = context, .paced_turn = turn});
}

static void raise_flag(ticker *self, bool *flag)
{
    pthread_mutex_lock(&self->lock);
    *flag = true;
    pthread_cond_signal(&self->woken);
    pthread_mutex_unlock(&self->lock);
}

void ticker_stop(ticker *self)
{
    if (!self)
        return;
    raise_flag(self, &self->stopping);
    pthread_join(self->thread, NULL);
    pthread_cond_destroy(&self->woken);
    pthread_mutex_destroy(&self->lock);
    free(self);
}

void ticker_wake(ticker *self)
{
    raise_flag(self, &self->is_woken);
}
