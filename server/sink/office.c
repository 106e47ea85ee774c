#include "server/sink/office.h"

#include "server/sink/notify/notifier.h"
#include "server/sink/sinks.h"

#include <pthread.h>

struct sink_office {
    const char *location;
    const services *parts;
    sink_relay *relay;
    void *context;
    pthread_rwlock_t lock; /* written to change the next */
    sinks *running;
};

sink_office *sink_office_new(const char *location, const services *parts)
{
    sink_office *self = memory_copy(&(sink_office){location, parts}, sizeof *self);
    pthread_rwlock_init(&self->lock, NULL);
    return self;
}

void sink_office_free(sink_office *self)
{
    if (!self)
        return;
    sink_office_shut(self);
    pthread_rwlock_destroy(&self->lock);
    free(self);
}

void sink_office_relay(sink_office *self, sink_relay *relay, void *context)
{
    self->relay = relay;
    self->context = context;
}

static void replace(sink_office *self, sinks *next)
{
    pthread_rwlock_wrlock(&self->lock);
    sinks *old = self->running;
    self->running = next;
    pthread_rwlock_unlock(&self->lock);
    sinks_stop(old);
}

bool sink_office_open(sink_office *self, error *err)
{
    sinks *started = sinks_start(self->location, self->parts, err);
    replace(self, started);
    return started;
}

void sink_office_shut(sink_office *self)
{
    replace(self, NULL);
}

static registry_result test_rule(const sink_office *self, const char *name, error *err)
{
    sink_settings *rule = sinks_copy_settings(self->running, FAMILY_NOTIFICATION, name, err);
    if (!rule)
        return REGISTRY_NOT_FOUND;
    bool is_sent = notifier_test(self->parts, rule, err);
    settings_free(rule);
    return is_sent ? REGISTRY_OK : REGISTRY_FAILED;
}

static registry_result carry_out(const sink_office *self, const sink_request *asked, json_t **shown,
                                 error *err)
{
    switch (asked->verb) {
    case SINKS_LIST:
        *shown = sinks_list(self->running, asked->family);
        return REGISTRY_OK;
    case SINKS_GET:
        return sinks_get(self->running, asked->family, asked->name, shown, err);
    case SINKS_ADD:
        return sinks_add(self->running, asked->family, asked->body, shown, err);
    case SINKS_CHANGE:
        return sinks_change(self->running, asked->family, asked->name, asked->body, shown, err);
    case SINKS_REMOVE:
        return sinks_remove(self->running, asked->family, asked->name, err);
    case SINKS_TEST:
        return test_rule(self, asked->name, err);
    case SINKS_FORGET:
        return sinks_forget(self->running, asked->vehicle, err) ? REGISTRY_OK : REGISTRY_FAILED;
    case SINKS_ALERTS:
        sinks_tell_alerts(self->running, asked->name, asked->body);
        return REGISTRY_OK;
    }
    error_format(err, "the node that runs the sinks is too old for this request");
    return REGISTRY_FAILED;
}

bool sink_office_serve(sink_office *self, const sink_request *request, sink_answer *answer)
{
    *answer = (sink_answer){REGISTRY_FAILED, .err = {"the sinks are not running here"}};
    pthread_rwlock_rdlock(&self->lock);
    bool is_open = self->running;
    if (is_open)
        answer->result = carry_out(self, request, &answer->shown, &answer->err);
    pthread_rwlock_unlock(&self->lock);
    return is_open;
}

sink_answer sink_office_ask(sink_office *self, const sink_request *request)
{
    sink_answer answer;
    if (!sink_office_serve(self, request, &answer) && self->relay)
        return self->relay(self->context, request);
    return answer;
}

json_t *sink_office_list_own(sink_office *self, sink_family family)
{
    sink_answer answer;
    return sink_office_serve(self, &(sink_request){SINKS_LIST, family}, &answer) ? answer.shown
                                                                                 : json_array();
}
