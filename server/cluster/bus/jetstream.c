#include "server/cluster/bus/jetstream.h"

#include "common/base/log.h"
#include "common/base/random.h"
#include "server/ticker.h"

#include <inttypes.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>

#define ANSWER_US SECOND_US
#define FIRST_ELECTION_US (5 * SECOND_US)
#define PURGE_PATIENCE_US (10 * SECOND_US)
/* Only a worker that lags reads old messages, and past these it turns to PostgreSQL. */
#define MAX_AGE_NS (10 * MINUTE_US * 1000)
#define MAX_BYTES (INT64_C(512) << 20)
#define INCARNATION_PREFIX "Caravan's journal, incarnation "

enum { STREAM_NOT_FOUND = 10059, NOT_CLUSTERED = 10074 };

struct jetstream {
    bus *bus;
    int64_t cluster_id;
    int replicas;
    char name[32];
    ticker *watcher;

    pthread_mutex_t lock;
    jetstream_state state;
};

bool jetstream_send(jetstream *self, const char *subject, json_t *request, const bus_inbox *inbox)
{
    char *text = request ? json_dumps(request, JSON_COMPACT) : text_copy("");
    bool is_sent = bus_send(self->bus, subject, bus_inbox_subject(inbox), bytes_of_text(text));
    free(text);
    json_decref(request);
    return is_sent;
}

/* Gives the answer, or NULL with JetStream's error code, if it gave one. */
static json_t *ask(jetstream *self, const char *verb, json_t *request, int *code, error *err)
{
    char subject[SUBJECT_SIZE];
    snprintf(subject, sizeof subject, "$JS.API.STREAM.%s.%s", verb, self->name);
    bus_inbox *inbox = bus_listen(self->bus, NULL);
    bus_message message = {0};
    json_t *answer = NULL;
    const char *trouble = "JetStream does not answer";
    if (!jetstream_send(self, subject, request, inbox))
        trouble = "no NATS server can be reached";
    else if (bus_receive(inbox, ANSWER_US, &message) && message.status == STATUS_NO_RESPONDERS)
        trouble = "JetStream is not switched on";
    else if (message.data.size > 0)
        answer = json_loadb((const char *)message.data.data, message.data.size, 0, NULL);
    *code = 0;
    bool is_refused =
        json_unpack(answer, "{s{ss s?i}}", "error", "description", &trouble, "err_code", code) == 0;
    if (!answer || is_refused) {
        error_format(err, "%s%s", is_refused ? "JetStream: " : "", trouble);
        json_decref(answer);
        answer = NULL;
    }
    bus_inbox_close(inbox);
    return answer;
}

static json_t *create(jetstream *self, error *err)
{
    uint64_t incarnation;
    random_secure(&incarnation, sizeof incarnation);
    /* clang-format off */
    json_t *config = json_pack("{ss so s[o] ss ss si sI sI sI}",
        "name", self->name,
        "description", json_sprintf(INCARNATION_PREFIX "%" PRIx64, incarnation | 1),
        "subjects", json_sprintf("caravan.%" PRIx64 ".journal.*", (uint64_t)self->cluster_id),
        "storage", "file",
        "discard", "old",
        "num_replicas", self->replicas,
        "max_age", (json_int_t)MAX_AGE_NS,
        "max_bytes", (json_int_t)MAX_BYTES,
        "duplicate_window", (json_int_t)(SECOND_US * 1000));
    /* clang-format on */
    int code;
    json_t *info = ask(self, "CREATE", config, &code, err);
    if (code == NOT_CLUSTERED)
        error_format(err, "a nats-server on its own needs replicas = 1 under [cluster]");
    return info;
}

static bool read_info(json_t *info, jetstream_state *state, error *err)
{
    const char *description = "", *leader = "";
    json_int_t size = 0;
    json_t *others = NULL;
    json_unpack(info, "{s{s?s si} s{sI} s?{s?s s?o}}", "config", "description", &description,
                "num_replicas", &state->replicas, "state", "bytes", &size, "cluster", "leader",
                &leader, "replicas", &others);
    size_t prefix = strlen(INCARNATION_PREFIX);
    if (strncmp(description, INCARNATION_PREFIX, prefix) != 0)
        return error_set(err, "the stream is not one that Caravan made; delete it");
    if (!*leader && state->replicas > 1)
        return error_set(err, "the stream has no leader");
    state->incarnation = strtoull(description + prefix, NULL, 16);
    state->working_us = clock_boot_us();
    state->size_bytes = size;
    snprintf(state->leader, sizeof state->leader, "%s", leader);
    state->current_replicas = 1;
    for (size_t i = 0; i < json_array_size(others); i++)
        state->current_replicas +=
            json_is_true(json_object_get(json_array_get(others, i), "current"));
    return true;
}

static bool watch(void *context, error *err)
{
    jetstream *self = context;
    jetstream_state before = jetstream_get_state(self), state = before;
    int code;
    json_t *info = ask(self, "INFO", NULL, &code, err);
    if (code == STREAM_NOT_FOUND)
        info = create(self, err);
    bool works = bus_is_permitted(self->bus, err) && info && read_info(info, &state, err);
    json_decref(info);
    state.trouble = works ? (error){""} : *err;
    state.current_replicas = works ? state.current_replicas : 0;
    if (before.incarnation && state.incarnation != before.incarnation)
        log_warning("JetStream's stream is a new one; what the old one held comes from PostgreSQL");
    pthread_mutex_lock(&self->lock);
    self->state = state;
    pthread_mutex_unlock(&self->lock);
    /* A new stream takes a moment to elect its leader. */
    return works || (!state.incarnation && clock_boot_us() - state.working_us < FIRST_ELECTION_US);
}

jetstream *jetstream_open(bus *connection, int64_t cluster_id, int replicas)
{
    jetstream *self = memory_copy(&(jetstream){connection, cluster_id, replicas}, sizeof *self);
    snprintf(self->name, sizeof self->name, "CARAVAN_%" PRIx64, (uint64_t)cluster_id);
    pthread_mutex_init(&self->lock, NULL);
    self->state = (jetstream_state){.working_us = clock_boot_us(), .trouble = {"starting"}};
    self->watcher = ticker_start("bus", SECOND_US, watch, self);
    return self;
}

void jetstream_close(jetstream *self)
{
    if (!self)
        return;
    ticker_stop(self->watcher);
    pthread_mutex_destroy(&self->lock);
    free(self);
}

bus *jetstream_bus(const jetstream *self)
{
    return self->bus;
}

const char *jetstream_name(const jetstream *self)
{
    return self->name;
}

void jetstream_subject(const jetstream *self, unsigned partition, char subject[SUBJECT_SIZE])
{
    snprintf(subject, SUBJECT_SIZE, "caravan.%" PRIx64 ".journal.%u", (uint64_t)self->cluster_id,
             partition);
}

jetstream_state jetstream_get_state(jetstream *self)
{
    pthread_mutex_lock(&self->lock);
    jetstream_state state = self->state;
    pthread_mutex_unlock(&self->lock);
    return state;
}

bool jetstream_purge(jetstream *self, error *err)
{
    for (int64_t until_us = clock_boot_us() + PURGE_PATIENCE_US; clock_boot_us() < until_us;) {
        int code;
        json_t *answer = ask(self, "PURGE", NULL, &code, err);
        bool is_empty = answer || code == STREAM_NOT_FOUND;
        json_decref(answer);
        if (is_empty)
            return true;
        clock_sleep_us(ANSWER_US / 4);
    }
    return false;
}
