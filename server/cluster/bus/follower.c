#include "server/cluster/bus/follower.h"

#include <stdio.h>
#include <string.h>

#define PULL_US SECOND_US
#define SILENCE_US (2 * SECOND_US) /* a pull's end is announced, so the consumer has gone */
#define RETRY_US (500 * MILLISECOND_US)
#define UNUSED_US (10 * SECOND_US) /* after which JetStream deletes the consumer */

enum { PULL_MESSAGES = 32, STATUS_EXPIRED = 408, SEQUENCE_TOKEN = 5 };

/* A sequence means nothing in another incarnation, which counts from 1 again. */
typedef struct {
    uint64_t incarnation, sequence;
} stream_place;

struct follower {
    jetstream *source;
    unsigned partition;
    stream_place place;       /* of the last message; zeroed until the first consumer */
    uint64_t incarnation;     /* that the consumer was asked of */
    bus_inbox *inbox;         /* a new one for each consumer */
    char pulls[SUBJECT_SIZE]; /* empty until the consumer is there */
    int awaited;              /* messages of the last pull */
    int64_t give_up_us;
};

follower *follower_open(jetstream *source, unsigned partition)
{
    return memory_copy(&(follower){source, partition}, sizeof(follower));
}

void follower_close(follower *self)
{
    if (self)
        bus_inbox_close(self->inbox);
    free(self);
}

static void ask_for_consumer(follower *self, uint64_t incarnation)
{
    bus_inbox_close(self->inbox);
    self->inbox = bus_listen(jetstream_bus(self->source), NULL);
    self->incarnation = incarnation;
    *self->pulls = '\0';
    self->give_up_us = clock_boot_us() + SILENCE_US;

    char subject[SUBJECT_SIZE];
    jetstream_subject(self->source, self->partition, subject);
    bool resumes = self->place.incarnation == incarnation;
    /* clang-format off */
    json_t *config = json_pack("{ss ss ss sI sb si}",
        "filter_subject", subject,
        "deliver_policy", resumes ? "by_start_sequence" : self->place.incarnation ? "all" : "new",
        "ack_policy", "none",
        "inactive_threshold", (json_int_t)(UNUSED_US * 1000),
        "mem_storage", true,
        "num_replicas", 1);
    /* clang-format on */
    if (resumes)
        json_object_set_new(config, "opt_start_seq",
                            json_integer((json_int_t)self->place.sequence + 1));
    const char *name = jetstream_name(self->source);
    snprintf(subject, sizeof subject, "$JS.API.CONSUMER.CREATE.%s", name);
    jetstream_send(self->source, subject,
                   json_pack("{ss so}", "stream_name", name, "config", config), self->inbox);
}

static void lose_consumer(follower *self)
{
    *self->pulls = '\0';
    self->give_up_us = clock_boot_us() + RETRY_US;
}

static void take_consumer(follower *self, bytes answer)
{
    json_t *info = json_loadb((const char *)answer.data, answer.size, 0, NULL);
    const char *name;
    json_int_t sequence;
    if (json_unpack(info, "{ss s{sI}}", "name", &name, "delivered", "stream_seq", &sequence) == 0) {
        snprintf(self->pulls, sizeof self->pulls, "$JS.API.CONSUMER.MSG.NEXT.%s.%s",
                 jetstream_name(self->source), name);
        self->place = (stream_place){self->incarnation, (uint64_t)sequence};
        self->awaited = 0;
        self->give_up_us = clock_boot_us() + SILENCE_US;
    } else {
        lose_consumer(self);
    }
    json_decref(info);
}

static void pull(follower *self)
{
    self->awaited = PULL_MESSAGES;
    self->give_up_us = clock_boot_us() + SILENCE_US;
    jetstream_send(
        self->source, self->pulls,
        json_pack("{si sI}", "batch", PULL_MESSAGES, "expires", (json_int_t)PULL_US * 1000),
        self->inbox);
}

/* From $JS.ACK.STREAM.CONSUMER.DELIVERIES.SEQUENCE and more. */
static uint64_t sequence_in(const char *reply_to)
{
    for (int i = 0; i < SEQUENCE_TOKEN && reply_to; i++)
        if ((reply_to = strchr(reply_to, '.')))
            reply_to++;
    return reply_to ? strtoull(reply_to, NULL, 10) : 0;
}

/* True for one of the stream's own. */
static bool take(follower *self, const bus_message *message)
{
    if (message->status == STATUS_EXPIRED) {
        self->awaited = 0;
    } else if (message->status) {
        lose_consumer(self);
    } else if (!*message->reply_to) {
        take_consumer(self, message->data);
    } else {
        self->awaited--;
        self->place.sequence = MAX(self->place.sequence, sequence_in(message->reply_to));
        return true;
    }
    return false;
}

bool follower_next(follower *self, int64_t wait_us, bytes *data)
{
    if (*self->pulls && self->awaited <= 0)
        pull(self);
    bus_message message;
    if (self->inbox && bus_receive(self->inbox, wait_us, &message)) {
        *data = message.data;
        return take(self, &message);
    }
    uint64_t incarnation = jetstream_get_state(self->source).incarnation;
    bool needs_consumer =
        incarnation != self->incarnation || (incarnation && clock_boot_us() >= self->give_up_us);
    if (needs_consumer && bus_is_connected(jetstream_bus(self->source)))
        ask_for_consumer(self, incarnation);
    else if (!self->inbox)
        clock_sleep_us(wait_us);
    return false;
}
