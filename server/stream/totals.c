#include "server/stream/totals.h"

#include "common/record/message.h"

void stream_counters_add(stream_counters *sum, const stream_counters *more)
{
#define ADD_COUNTER(name, meaning) sum->name += more->name;
    STREAM_COUNTERS(ADD_COUNTER)
}

void vehicle_status_free(vehicle_status *self)
{
    if (self->health)
        wire__health__free_unpacked(self->health, NULL);
    self->health = NULL;
}

Wire__Health *health_copy(const Wire__Health *source)
{
    if (!source)
        return NULL;
    buffer packed = {0};
    message_append(&source->base, &packed);
    Wire__Health *copy = wire__health__unpack(NULL, packed.size, packed.data);
    buffer_free(&packed);
    return copy;
}
