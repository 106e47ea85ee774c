#include "server/cluster/journal/publisher.h"

#include "server/ticker.h"

#include <pthread.h>

#define GATHER_US (50 * MILLISECOND_US)

struct publisher {
    const engines *links;
    bus_counters *counters;
    ticker *sender;
    bus_inbox *answers;
    buffer sending[PARTITION_COUNT];

    pthread_mutex_t lock;
    buffer gathering[PARTITION_COUNT];
};

/* False if there was nothing. */
static bool send_gathered(publisher *self)
{
    unsigned partitions = self->links->settings.partitions;
    pthread_mutex_lock(&self->lock);
    for (unsigned i = 0; i < partitions; i++) {
        buffer empty = self->sending[i];
        self->sending[i] = self->gathering[i];
        self->gathering[i] = empty;
    }
    pthread_mutex_unlock(&self->lock);
    if (self->sending[0].size == 0)
        return false;
    for (unsigned i = 0; i < partitions; i++) {
        char subject[SUBJECT_SIZE];
        jetstream_subject(self->links->stream, i, subject);
        bus_send(self->links->bus, subject, bus_inbox_subject(self->answers),
                 buffer_bytes(&self->sending[i]));
        buffer_clear(&self->sending[i]);
    }
    self->counters->messages_published += partitions;
    return true;
}

static bool is_acknowledgement(const bus_message *answer)
{
    json_t *json = json_loadb((const char *)answer->data.data, answer->data.size, 0, NULL);
    bool is_stored = json_object_get(json, "seq") && !json_object_get(json, "error");
    json_decref(json);
    return is_stored;
}

static bool take_turn(void *context, error *err)
{
    (void)err;
    publisher *self = context;
    if (send_gathered(self))
        clock_sleep_us(GATHER_US);
    for (bus_message answer; bus_receive(self->answers, 0, &answer);)
        self->counters->messages_stored += is_acknowledgement(&answer);
    return true;
}

publisher *publisher_start(const engines *links, bus_counters *counters)
{
    publisher *self = memory_new(1, sizeof *self);
    *self = (publisher){links, counters, .answers = bus_listen(links->bus, NULL)};
    pthread_mutex_init(&self->lock, NULL);
    self->sender = ticker_start("publisher", SECOND_US, take_turn, self);
    return self;
}

void publisher_stop(publisher *self)
{
    ticker_stop(self->sender);
    send_gathered(self);
    bus_inbox_close(self->answers);
    for (unsigned i = 0; i < PARTITION_COUNT; i++) {
        buffer_free(&self->sending[i]);
        buffer_free(&self->gathering[i]);
    }
    pthread_mutex_destroy(&self->lock);
    free(self);
}

void publisher_add(publisher *self, journal_position position, const sliced_group *group)
{
    pthread_mutex_lock(&self->lock);
    for (unsigned i = 0; i < self->links->settings.partitions; i++)
        slice_message_add(&self->gathering[i], position, sliced_group_at(group, i), BUS_MAX_BYTES);
    pthread_mutex_unlock(&self->lock);
    ticker_wake(self->sender);
}
