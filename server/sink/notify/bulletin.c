#include "server/sink/notify/bulletin.h"

#include "common/base/memory.h"

#include <pthread.h>

struct bulletin {
    pthread_mutex_t lock;
    json_t *alerts;
};

bulletin *bulletin_new(void)
{
    bulletin *self = memory_new(1, sizeof *self);
    pthread_mutex_init(&self->lock, NULL);
    return self;
}

void bulletin_free(bulletin *self)
{
    json_decref(self->alerts);
    pthread_mutex_destroy(&self->lock);
    free(self);
}

void bulletin_replace(bulletin *self, json_t *alerts)
{
    pthread_mutex_lock(&self->lock);
    json_decref(self->alerts);
    self->alerts = alerts;
    pthread_mutex_unlock(&self->lock);
}

json_t *bulletin_read(bulletin *self)
{
    pthread_mutex_lock(&self->lock);
    json_t *copy = json_deep_copy(self->alerts);
    pthread_mutex_unlock(&self->lock);
    return copy;
}
