#include "server/sink/notify/bulletin.h"

#include "common/base/memory.h"

#include <pthread.h>

struct bulletin {
    pthread_mutex_t lock;
    json_t *by_node;
};

bulletin *bulletin_new(void)
{
    bulletin *self = memory_new(1, sizeof *self);
    self->by_node = json_object();
    pthread_mutex_init(&self->lock, NULL);
    return self;
}

void bulletin_free(bulletin *self)
{
    json_decref(self->by_node);
    pthread_mutex_destroy(&self->lock);
    free(self);
}

void bulletin_replace(bulletin *self, const char *node, const json_t *alerts)
{
    pthread_mutex_lock(&self->lock);
    json_object_set_new(self->by_node, node, json_deep_copy(alerts));
    pthread_mutex_unlock(&self->lock);
}

json_t *bulletin_read(bulletin *self)
{
    const char *node;
    json_t *alerts, *copy = json_array();
    pthread_mutex_lock(&self->lock);
    json_object_foreach (self->by_node, node, alerts)
        for (size_t i = 0; i < json_array_size(alerts); i++)
            json_array_append_new(copy, json_deep_copy(json_array_get(alerts, i)));
    pthread_mutex_unlock(&self->lock);
    return copy;
}
