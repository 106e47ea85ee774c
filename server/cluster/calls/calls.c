/* A request is a byte of version, one of topic, and its content. An answer is a byte of result and
 * its content, or the error's text.
 */
#include "server/cluster/calls/calls.h"

#include "common/base/wait.h"
#include "server/ticker.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#define REPEAT_US (500 * MILLISECOND_US)
#define SILENCE_US (3 * SECOND_US)
#define LISTEN_US (200 * MILLISECOND_US)

enum { CALL_VERSION = 1, HEAD_SIZE = 2, MAX_RUNNING = 1024, STILL_WORKING = 255 };

typedef struct {
    calls *owner;
    char *reply_to; /* which also names it */
    buffer request;
} running_call;

struct calls {
    bus *bus;
    int64_t cluster_id, node;
    struct {
        call_handler *handle;
        void *context;
    } handlers[CALL_TOPICS];
    bus_inbox *inbox;
    ticker *listener;

    pthread_mutex_t lock;
    pthread_cond_t finished;
    ARRAY(running_call *) running;
};

static void name_node(const calls *self, int64_t node, char subject[SUBJECT_SIZE])
{
    snprintf(subject, SUBJECT_SIZE, "caravan.%" PRIx64 ".node.%" PRIx64, (uint64_t)self->cluster_id,
             (uint64_t)node);
}

static call_result handle(calls *self, unsigned topic, bytes request, buffer *answer, error *err)
{
    if (topic >= CALL_TOPICS || !self->handlers[topic].handle)
        return error_format(err, "the node has no role that takes this request"), CALL_FAILED;
    return self->handlers[topic].handle(self->handlers[topic].context, request, answer, err);
}

static void reply(calls *self, const char *reply_to, int result, bytes content)
{
    buffer message = {0};
    *buffer_extend(&message, 1) = (uint8_t)result;
    buffer_append(&message, content.data, content.size);
    bus_send(self->bus, reply_to, NULL, buffer_bytes(&message));
    buffer_free(&message);
}

static void finish(running_call *call)
{
    calls *self = call->owner;
    pthread_mutex_lock(&self->lock);
    for (size_t i = 0; i < self->running.count; i++)
        if (self->running.items[i] == call)
            self->running.items[i] = self->running.items[--self->running.count];
    free(call->reply_to);
    buffer_free(&call->request);
    free(call);
    pthread_cond_broadcast(&self->finished);
    pthread_mutex_unlock(&self->lock);
}

static void *run_call(void *context)
{
    running_call *call = context;
    bytes rest = buffer_bytes(&call->request), head;
    buffer answer = {0};
    error err = {"the nodes run different versions"};
    call_result result = CALL_FAILED;
    if (bytes_take(&rest, HEAD_SIZE, &head) && head.data[0] == CALL_VERSION)
        result = handle(call->owner, head.data[1], rest, &answer, &err);
    if (answer.size > BUS_MAX_BYTES) {
        error_format(&err, "the answer is too large to pass between nodes");
        result = CALL_FAILED;
    }
    reply(call->owner, call->reply_to, (int)result,
          result == CALL_DONE ? buffer_bytes(&answer) : bytes_of_text(err.text));
    buffer_free(&answer);
    finish(call);
    return NULL;
}

/* NULL if it is running already, or must wait for its next repeat. */
static running_call *admit(calls *self, const bus_message *message)
{
    pthread_mutex_lock(&self->lock);
    bool is_new = self->running.count < MAX_RUNNING;
    for (size_t i = 0; is_new && i < self->running.count; i++)
        is_new = strcmp(self->running.items[i]->reply_to, message->reply_to) != 0;
    running_call *call = NULL;
    if (is_new) {
        call = memory_copy(&(running_call){self, text_copy(message->reply_to)}, sizeof *call);
        buffer_append(&call->request, message->data.data, message->data.size);
        array_push(&self->running, call);
    }
    pthread_mutex_unlock(&self->lock);
    return call;
}

static bool listen_once(void *context, error *err)
{
    calls *self = context;
    bus_message message;
    if (!bus_receive(self->inbox, LISTEN_US, &message) || !*message.reply_to)
        return true;
    running_call *call = admit(self, &message);
    pthread_t thread;
    if (!call) {
        reply(self, message.reply_to, STILL_WORKING, (bytes){0});
    } else if (pthread_create(&thread, NULL, run_call, call) == 0) {
        pthread_detach(thread);
    } else {
        finish(call);
        return error_set(err, "cannot start a thread");
    }
    return true;
}

calls *calls_open(bus *connection, int64_t cluster_id, int64_t node)
{
    calls *self = memory_copy(&(calls){connection, cluster_id, node}, sizeof *self);
    pthread_mutex_init(&self->lock, NULL);
    pthread_cond_init(&self->finished, NULL);
    return self;
}

void calls_close(calls *self)
{
    if (!self)
        return;
    calls_stop(self);
    pthread_cond_destroy(&self->finished);
    pthread_mutex_destroy(&self->lock);
    free(self->running.items);
    free(self);
}

void calls_serve(calls *self, call_topic topic, call_handler *handler, void *context)
{
    self->handlers[topic].handle = handler;
    self->handlers[topic].context = context;
}

void calls_start(calls *self)
{
    char subject[SUBJECT_SIZE];
    name_node(self, self->node, subject);
    self->inbox = bus_listen(self->bus, subject);
    self->listener = ticker_start("calls", 0, listen_once, self);
}

void calls_stop(calls *self)
{
    if (!self)
        return;
    ticker_stop(self->listener);
    bus_inbox_close(self->inbox);
    self->listener = NULL;
    self->inbox = NULL;
    pthread_mutex_lock(&self->lock);
    while (self->running.count > 0)
        pthread_cond_wait(&self->finished, &self->lock);
    pthread_mutex_unlock(&self->lock);
}

static call_result await(calls *self, const char *subject, bytes request, bus_inbox *inbox,
                         buffer *answer, error *err)
{
    int64_t heard_us = clock_boot_us(), sent_us = heard_us - REPEAT_US;
    for (int64_t now_us = heard_us; now_us - heard_us < SILENCE_US; now_us = clock_boot_us()) {
        if (now_us - sent_us >= REPEAT_US) {
            if (!bus_send(self->bus, subject, bus_inbox_subject(inbox), request))
                return error_format(err, "no NATS server can be reached"), CALL_UNANSWERED;
            sent_us = now_us;
        }
        bus_message message;
        bytes result;
        if (!bus_receive(inbox, sent_us + REPEAT_US - now_us, &message))
            continue;
        if (message.status || !bytes_take(&message.data, 1, &result))
            break;
        heard_us = clock_boot_us();
        if (*result.data == STILL_WORKING)
            continue;
        buffer_append(answer, message.data.data, message.data.size);
        if (*result.data != CALL_DONE)
            error_format(err, "%s", buffer_text(answer));
        return (call_result)MIN(*result.data, CALL_UNANSWERED);
    }
    return error_format(err, "its node does not answer"), CALL_UNANSWERED;
}

call_result calls_ask(calls *self, int64_t node, call_topic topic, bytes request, buffer *answer,
                      error *err)
{
    buffer_clear(answer);
    if (node == self->node)
        return handle(self, topic, request, answer, err);
    if (request.size > BUS_MAX_BYTES)
        return error_format(err, "nodes pass on at most %d bytes", BUS_MAX_BYTES), CALL_FAILED;
    char subject[SUBJECT_SIZE];
    name_node(self, node, subject);
    buffer message = {0};
    buffer_append(&message, (uint8_t[HEAD_SIZE]){CALL_VERSION, (uint8_t)topic}, HEAD_SIZE);
    buffer_append(&message, request.data, request.size);
    bus_inbox *inbox = bus_listen(self->bus, NULL);
    call_result result = await(self, subject, buffer_bytes(&message), inbox, answer, err);
    bus_inbox_close(inbox);
    buffer_free(&message);
    return result;
}
