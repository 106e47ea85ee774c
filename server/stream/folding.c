#include "server/stream/folding.h"

#include "server/store/history.h"
#include "server/ticker.h"

/* The journal's syncs wait for the disk behind a fold's, so each fold must be small. */
#define REST_US (150 * MILLISECOND_US)

struct folding {
    history *store;
    ticker *thread;
};

static bool fold(void *context, error *err)
{
    folding *self = context;
    history_fold_log(self->store);
    return history_check(self->store, err);
}

folding *folding_start(const char *location, error *err)
{
    history *store = history_open(location, err);
    if (!store)
        return NULL;
    folding *self = memory_copy(&(folding){store}, sizeof *self);
    self->thread = ticker_start_later("folding", REST_US, fold, self);
    return self;
}

void folding_stop(folding *self)
{
    if (!self)
        return;
    ticker_stop(self->thread);
    history_close(self->store);
    free(self);
}
