#include "server/ingest/responder.h"

#include "common/record/message.h"
#include "server/ingest/coap_request.h"
#include "server/ingest/record_batch.h"
#include "server/ingest/reply.h"

#include <string.h>

/* A request that may be owed a reply. */
typedef struct {
    session *from; /* NULL once it is gone */
    request_head head;
    const reply_questions *questions; /* may be NULL */
    uint64_t epoch;
    uint32_t asked_lanes, record_lanes;
    pause_order pause;
    bool is_asked;
} open_request;

struct responder {
    const fleet_hooks *fleet;
    message_channel channel;
    ingest_counters *counters;
    links *links;
    request_parser *parser;
    pacing pace;
    throttle throttle;
    rush rush;
    uint64_t queued_bytes, bulk_bytes; /* the second: in the batch */
    record_batch batch;
    ARRAY(open_request) requests;
    arena questions, scratch; /* until the answers, and the next message */
    buffer payload, message;
};

static void forget_requests(responder *self, session *gone)
{
    for (size_t i = 0; gone->replies_due > 0 && i < self->requests.count; i++)
        if (self->requests.items[i].from == gone)
            self->requests.items[i].from = NULL;
}

static void hang_up(void *context, session *ended, bool tell_peer)
{
    responder *self = context;
    forget_requests(self, ended);
    self->channel.close(self->channel.context, ended->connection, tell_peer);
}

responder *responder_new(const fleet_hooks *fleet, mark_table *marks, message_channel channel,
                         ingest_counters *counters)
{
    responder *self = memory_new(1, sizeof *self);
    *self = (responder){
        .fleet = fleet,
        .channel = channel,
        .counters = counters,
        .links = links_new(fleet, (session_ender){hang_up, self}, counters),
        .parser = request_parser_new(),
        .batch = {.marks = marks},
    };
    return self;
}

void responder_free(responder *self)
{
    links_free(self->links);
    request_parser_free(self->parser);
    record_batch_free(&self->batch);
    free(self->requests.items);
    arena_free(&self->questions);
    arena_free(&self->scratch);
    buffer_free(&self->payload);
    buffer_free(&self->message);
    free(self);
}

links *responder_links(responder *self)
{
    return self->links;
}

void responder_drop(responder *self, session *gone)
{
    forget_requests(self, gone);
    links_drop(self->links, gone);
}

void responder_pace(responder *self, pacing pace, uint64_t queued_bytes)
{
    self->pace = pace;
    self->queued_bytes = queued_bytes;
}

/* A turn in a rush takes the place of the throttle's pause. */
static void count_bulk(responder *self, open_request *request, size_t size, size_t stored,
                       int64_t now_us)
{
    uint32_t lanes = request->record_lanes & rush_bulk_lanes(size);
    if (!lanes)
        return;
    self->bulk_bytes += stored;
    pause_order turn = rush_count(&self->rush, &request->from->turn, lanes,
                                  self->queued_bytes + self->bulk_bytes, now_us);
    request->pause = turn.ms > 0 ? turn : request->pause;
}

/* Gives what is wrong, or NULL. */
static const char *take_records(responder *self, open_request *request, const Wire__Upload *upload,
                                size_t size, moment now)
{
    if (self->pace.hold_all) {
        self->counters->records_held += upload->n_records;
        return NULL;
    }
    const char *complaint = NULL;
    journal_entry entry = {ENTRY_RECORD, request->from->vehicle, request->epoch, now.utc_us};
    traffic *sent = &request->from->sent;
    lane_limits limits =
        throttle_judge(sent, size, self->queued_bytes + self->batch.size, now.steady_us);
    lane_limits own = limits;
    limits.refused |=
        rush_judge(&self->rush, size, self->queued_bytes + self->bulk_bytes, now.steady_us);
    size_t size_before = self->batch.size;
    for (size_t i = 0; i < upload->n_records; i++) {
        entry.payload = from_binary(upload->records[i]);
        record_outcome outcome =
            record_batch_add(&self->batch, entry, limits.refused, &request->record_lanes);
        self->counters->records_duplicate += outcome == RECORD_DUPLICATE;
        self->counters->records_deferred += outcome == RECORD_DEFERRED;
        self->counters->records_throttled += outcome == RECORD_THROTTLED;
        self->counters->records_malformed += outcome == RECORD_MALFORMED;
        if (outcome == RECORD_MALFORMED)
            complaint = "a record does not parse, is too long, or has no valid lane and number";
    }
    request->pause =
        throttle_count(&self->throttle, sent, size, request->record_lanes, own, now.steady_us);
    count_bulk(self, request, size, self->batch.size - size_before, now.steady_us);
    self->counters->pauses += request->pause.ms > 0;
    if (upload->hello && request->pause.ms == 0)
        request->pause = rush_greet(&self->rush, now.steady_us);
    return complaint;
}

static const Wire__Upload *parse_upload(responder *self, open_request *request, bytes payload)
{
    arena_clear(&self->scratch);
    ProtobufCAllocator allocator = arena_allocator(&self->scratch);
    const Wire__Upload *upload = wire__upload__unpack(&allocator, payload.size, payload.data);
    if (!upload)
        return NULL;
    reply_questions questions;
    if (reply_questions_of(upload, &questions))
        request->questions =
            memcpy(arena_take(&self->questions, sizeof questions), &questions, sizeof questions);
    request->asked_lanes = upload->ask;
    request->is_asked |= request->asked_lanes || request->questions;
    return upload;
}

/* Takes all but the records. Gives what is wrong, or NULL. */
static const char *take_upload(responder *self, open_request *request, const Wire__Upload *upload,
                               uint64_t sequence)
{
    if (!upload)
        return "the payload is no Upload";
    if (upload->hello && upload->hello->protocol == 0)
        return "the hello names no protocol";
    if (upload->hello && !links_take_hello(self->links, request->from, upload->hello))
        return "an earlier hello gave this connection another epoch";
    request->epoch = upload->epoch ? upload->epoch : request->from->epoch;
    if (!request->epoch && (upload->n_records > 0 || upload->ask))
        return "records and asks need an epoch";
    if (upload->running)
        links_take_running(self->links, request->from, upload->running, sequence);
    return NULL;
}

void responder_receive(responder *self, session *from, const dtls_message *message, moment now)
{
    links_heard(self->links, from, message->peer, message->ip_size, now);
    bytes payload;
    open_request request = {from, request_parse(self->parser, message->data, &payload)};
    request.is_asked = request.head.is_confirmable;
    if (request.head.code == CODE_CHANGED) {
        const Wire__Upload *upload = parse_upload(self, &request, payload);
        const char *complaint = take_upload(self, &request, upload, message->sequence);
        self->counters->uploads++;
        self->counters->uploads_malformed += complaint != NULL;
        request.head.complaint =
            complaint ? complaint : take_records(self, &request, upload, message->ip_size, now);
        if (request.head.complaint)
            request.head.code = CODE_BAD_REQUEST;
    } else {
        self->counters->requests_malformed++;
    }
    if (request.is_asked || request.head.code == CODE_CHANGED) {
        from->replies_due++;
        array_push(&self->requests, request);
    }
}

const entry_list *responder_records(const responder *self)
{
    return &self->batch.entries;
}

static void send_reply(responder *self, const open_request *request, bytes payload)
{
    session *to = request->from;
    request_write_reply(&request->head, to->next_message_id++, payload, &self->message);
    size_t ip_size =
        self->channel.send(self->channel.context, to->connection, buffer_bytes(&self->message));
    links_sent(self->links, to, ip_size);
    self->counters->replies++;
}

static bool has_gap(const lane_mark *marks, uint32_t lanes)
{
    for (unsigned lane = 0; marks && lanes >> lane; lane++)
        if (lanes >> lane & 1 && marks[lane].run_count > 0)
            return true;
    return false;
}

/* Whether a vehicle that did not ask is better off knowing now than at its next ask. */
static bool volunteers(responder *self, const open_request *request, const lane_mark *marks,
                       int64_t now_us)
{
    session *to = request->from;
    link_orders orders;
    if (now_us < to->unasked_reply_us)
        return false;
    if (!self->pace.hold_all && !request->pause.ms && !has_gap(marks, request->record_lanes) &&
        !(links_have_news(self->links, to) && links_orders(self->links, to, &orders)))
        return false;
    to->unasked_reply_us = now_us + UNASKED_REPLY_EVERY_US;
    return true;
}

static void answer_upload(responder *self, const open_request *request, moment now)
{
    const session *to = request->from;
    uint32_t lanes = request->asked_lanes | request->record_lanes;
    const lane_mark *marks =
        lanes ? mark_table_find(self->batch.marks, to->vehicle, request->epoch) : NULL;
    if (!request->is_asked && !volunteers(self, request, marks, now.steady_us))
        return;
    link_orders orders;
    reply_content content = {
        .questions = request->questions,
        .vehicle = to->vehicle,
        .other_epoch = request->epoch == to->epoch ? 0 : request->epoch,
        .marks = marks,
        .lanes = marks ? lanes : 0,
        .orders = links_orders(self->links, to, &orders) ? &orders : NULL,
        .pace = self->pace,
        .utc_us = now.utc_us,
    };
    content.pace.pause = request->pause;
    reply_write(&content, self->fleet, &self->payload);
    send_reply(self, request, buffer_bytes(&self->payload));
}

void responder_answer(responder *self, bool committed, moment now)
{
    size_t count = self->batch.entries.count;
    *(committed ? &self->counters->records_stored : &self->counters->records_held) += count;
    self->counters->record_bytes += committed ? self->batch.size : 0;
    self->counters->commits += committed && count > 0;
    self->counters->commits_failed += !committed;
    for (size_t i = 0; i < self->requests.count; i++) {
        const open_request *request = &self->requests.items[i];
        if (!request->from)
            continue;
        request->from->replies_due--;
        const char *complaint = request->head.complaint;
        if (request->head.code == CODE_CHANGED)
            answer_upload(self, request, now);
        else
            send_reply(self, request, complaint ? bytes_of_text(complaint) : (bytes){0});
    }
    self->requests.count = 0;
    self->bulk_bytes = 0;
    arena_clear(&self->questions);
    record_batch_clear(&self->batch);
}
