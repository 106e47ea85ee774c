#include "agent/uplink/exchange_state.h"

#include "common/record/limits.h"
#include "common/record/message.h"
#include "common/version.h"

enum {
    ASK_EVERY_DATAGRAMS = 8,
    RECORDS_ROOM = PAYLOAD_MAX_SIZE - 16, /* less the ask, the epoch and want_time */
    RECORD_FRAMING = 3,
    MAX_RECORDS_PER_POST = 128,
};
#define ASK_INTERVAL_US (10 * SECOND_US)
/* An ask is free on a record and costs a datagram alone, so it takes a record a little early. */
#define EARLY_ASK_US (9 * SECOND_US)
#define LOAD_RETRY_US (10 * SECOND_US)

/* Shared, since a simulator runs many thousands of exchanges. */
static _Thread_local uint8_t payload[PAYLOAD_MAX_SIZE];

int64_t exchange_reply_timeout_us(const exchange *self)
{
    /* A sleeping radio takes up to a second to wake; one that is busy does not. */
    bool busy = self->hurry || !flights_have_room(&self->flights, WIRE__LANE__BACKLOG);
    int64_t least_us = busy && self->failed_tries < 3 ? 200 * MILLISECOND_US : SECOND_US;
    return CLAMP(2 * self->flights.round_trip_us, least_us, 3 * SECOND_US);
}

static bool running_is_answered(const exchange *self)
{
    return self->welcomed && self->answered_version == self->running_version;
}

static bool lane_is_held(const exchange *self, Wire__Lane lane)
{
    if (!running_is_answered(self) || self->hold_all)
        return true;
    if (lane == WIRE__LANE__EVENTS)
        return false;
    const stream *events = exchange_find_stream(self, (stream_id){self->epoch, WIRE__LANE__EVENTS});
    if ((events ? events->mark : 0) < self->events_first)
        return true;
    return lane == WIRE__LANE__LIVE ? self->limits.hold_live
                                    : self->limits.hold_backlog || self->pacing.hold_backlog;
}

static flight *lost_flight(const exchange *self, stream_id id)
{
    for (size_t i = 0; i < self->flights.list.count; i++) {
        flight *item = &self->flights.list.items[i];
        if (item->lost && stream_equal(item->stream, id))
            return item;
    }
    return NULL;
}

static int64_t pause_ends_us(const exchange *self, Wire__Lane lane)
{
    if (lane == WIRE__LANE__EVENTS)
        return 0;
    return lane == WIRE__LANE__LIVE ? self->live_pause_ends_us : self->backlog_pause_ends_us;
}

/* When the stream may send, its lane not being held. */
static int64_t stream_due_us(const exchange *self, const stream *item)
{
    int64_t free_us = MAX(item->retry_us, pause_ends_us(self, item->id.lane));
    int64_t repair_us = lost_flight(self, item->id) ? item->repair_us : INT64_MAX;
    if (item->cursor > item->last)
        return MAX(free_us, repair_us);
    int64_t interval_us = MAX(self->limits.min_interval_us, self->pacing.min_interval_us);
    bool paced = item->id.lane == WIRE__LANE__LIVE && interval_us && !self->hurry;
    return MAX(free_us, MIN(repair_us, paced ? self->last_live_us + interval_us : 0));
}

/* The first stream, by priority, that may send at `now_us`; else when one may. */
static stream *choose_stream(const exchange *self, int64_t now_us, int64_t *due_us)
{
    static const Wire__Lane PRIORITY[] = {WIRE__LANE__EVENTS, WIRE__LANE__LIVE, WIRE__LANE__BACKLOG,
                                          WIRE__LANE__BULK, WIRE__LANE__RAW};
    *due_us = INT64_MAX;
    for (const Wire__Lane *lane = PRIORITY; lane < PRIORITY + COUNT_OF(PRIORITY); lane++) {
        if (lane_is_held(self, *lane) || !flights_have_room(&self->flights, *lane))
            continue;
        for (size_t i = 0; i < self->streams.count; i++) {
            stream *item = &self->streams.items[i];
            if (item->id.lane == *lane)
                *due_us = MIN(*due_us, stream_due_us(self, item));
            if (*due_us <= now_us)
                return item;
        }
    }
    return NULL;
}

/* When an ask must go even without a record, and about which epoch. */
static int64_t bare_ask_due_us(const exchange *self, uint64_t *epoch)
{
    *epoch = self->epoch;
    int64_t timeout_us = exchange_reply_timeout_us(self), due_us = INT64_MAX;
    if (self->hold_all || self->pacing.hold_backlog)
        due_us = self->last_ask_us + (self->waiting ? timeout_us : ASK_INTERVAL_US);
    for (size_t i = 0; i < self->flights.list.count && !self->hold_all; i++) {
        const flight *item = &self->flights.list.items[i];
        int64_t item_us = item->asked
                              ? item->asked_us + timeout_us
                              : item->sent_us + (self->hurry || self->doubts ? 0 : ASK_INTERVAL_US);
        if (!item->lost && item_us < due_us) {
            due_us = item_us;
            *epoch = item->stream.epoch;
        }
    }
    return MAX(due_us, self->quiet_until_us);
}

static int64_t control_due_us(const exchange *self)
{
    bool is_wanted = !running_is_answered(self) || self->fetching;
    return is_wanted ? MAX(self->control_due_us, self->quiet_until_us) : INT64_MAX;
}

int64_t exchange_due_us(const exchange *self)
{
    if (!self->connected)
        return INT64_MAX;
    uint64_t epoch = 0;
    int64_t records_us = 0, ask_us = bare_ask_due_us(self, &epoch);
    choose_stream(self, INT64_MIN, &records_us);
    return MIN(control_due_us(self), MIN(records_us, ask_us));
}

static uint8_t note_ask(exchange *self, int64_t now_us, bool has_running)
{
    if (!self->waiting) {
        self->waiting = true;
        self->waiting_since_us = now_us;
    } else if (now_us - self->last_ask_us >= exchange_reply_timeout_us(self)) {
        self->failed_tries++;
        flights_timed_out(&self->flights);
    } else {
        /* Asks that follow closely count by the time that they span. */
        int64_t waited = (now_us - self->waiting_since_us) / (3 * SECOND_US);
        self->failed_tries = MAX(self->failed_tries, (unsigned)waited);
    }
    self->last_ask_us = now_us;
    self->last_token = (uint8_t)(self->last_token % UINT8_MAX + 1);
    self->asks[self->last_token % REMEMBERED_ASKS] = (pending_ask){
        {self->datagrams, now_us}, has_running ? self->running_version : 0, self->last_token};
    return self->last_token;
}

/* Packs the upload. One about an `epoch` other than the connection's names it. */
static void finish(exchange *self, int64_t now_us, Wire__Upload *upload, uint64_t epoch, bool ask,
                   exchange_post *post)
{
    post->token = 0;
    upload->epoch = epoch == self->epoch ? 0 : epoch;
    if (ask) {
        upload->ask = flights_ask(&self->flights, epoch, now_us);
        if (!upload->ask && !upload->running && !upload->fetch)
            upload->ask = 1u << WIRE__LANE__EVENTS;
        upload->want_time = self->want_time;
        self->ask_with_next = self->doubts = false;
        post->token = note_ask(self, now_us, upload->running != NULL);
    }
    post->payload = (bytes){payload, wire__upload__pack(upload, payload)};
}

static void write_control(exchange *self, int64_t now_us, exchange_post *post)
{
    Wire__Upload upload = WIRE__UPLOAD__INIT;
    Wire__Hello hello = WIRE__HELLO__INIT;
    hello.protocol = PROTOCOL_VERSION;
    hello.epoch = self->epoch;
    hello.version = (char *)CARAVAN_VERSION;
    Wire__Fetch fetch = WIRE__FETCH__INIT;
    fetch.hash = to_binary(hash_view(&self->fetch_item));
    fetch.offset = self->fetch_offset;

    upload.hello = self->welcomed ? NULL : &hello;
    if (running_is_answered(self))
        upload.fetch = &fetch;
    else
        upload.running = wire__running__unpack(NULL, self->running.size, self->running.data);
    self->datagrams++;
    finish(self, now_us, &upload, self->epoch, true, post);
    self->control_due_us = now_us + exchange_reply_timeout_us(self);
    if (upload.running)
        wire__running__free_unpacked(upload.running, NULL);
}

typedef struct {
    buffer data;
    ProtobufCBinaryData records[MAX_RECORDS_PER_POST];
    size_t count;
} record_batch;

/* Loads what fits of `first` to `last`, and gives the last number loaded. */
static uint64_t load_batch(const exchange *self, stream_id id, uint64_t first, uint64_t last,
                           record_batch *batch)
{
    uint64_t loaded = first - 1;
    while (loaded < last && batch->count < MAX_RECORDS_PER_POST) {
        size_t before = batch->data.size;
        uint64_t end = self->store.load(self->store.context, id, loaded + 1, &batch->data);
        if (!end || batch->data.size + RECORD_FRAMING * (batch->count + 1) > RECORDS_ROOM)
            break;
        batch->records[batch->count++].len = batch->data.size - before;
        loaded = end;
    }
    for (size_t i = 0, offset = 0; i < batch->count; offset += batch->records[i++].len)
        batch->records[i].data = batch->data.data + offset;
    return loaded;
}

static bool should_ask(const exchange *self, int64_t now_us, const stream *item, bool repair)
{
    bool ends_stream = item->cursor > item->last;
    bool routine = item->id.lane == WIRE__LANE__LIVE && item->id.epoch == self->epoch;
    size_t stride = CLAMP(self->flights.window / 2, 2, ASK_EVERY_DATAGRAMS);
    return repair || self->ask_with_next || now_us - self->last_ask_us >= EARLY_ASK_US ||
           (ends_stream && (!routine || self->hurry)) ||
           flights_unasked(&self->flights) >= (ends_stream ? ASK_EVERY_DATAGRAMS : stride) ||
           !flights_have_room(&self->flights, item->id.lane);
}

static bool write_records(exchange *self, int64_t now_us, stream *item, exchange_post *post)
{
    flight *lost = now_us >= item->repair_us ? lost_flight(self, item->id) : NULL;
    uint64_t first = lost ? lost->first : item->cursor;
    record_batch batch;
    batch.data = (buffer){0};
    batch.count = 0;
    uint64_t last = load_batch(self, item->id, first, lost ? lost->last : item->last, &batch);
    if (!batch.count) {
        item->retry_us = now_us + LOAD_RETRY_US;
        buffer_free(&batch.data);
        return false;
    }
    if (lost) {
        self->resent += batch.count;
        lost->first = last + 1;
        if (last >= lost->last)
            flights_remove(&self->flights, (size_t)(lost - self->flights.list.items));
    }
    item->cursor = MAX(item->cursor, last + 1);
    if (item->id.lane == WIRE__LANE__LIVE && item->cursor > item->last)
        self->last_live_us = now_us;
    array_push(&self->flights.list, (flight){item->id, first, last, ++self->datagrams, now_us});

    Wire__Upload upload = WIRE__UPLOAD__INIT;
    upload.records = batch.records;
    upload.n_records = batch.count;
    finish(self, now_us, &upload, item->id.epoch, should_ask(self, now_us, item, lost != NULL),
           post);
    if (post->token)
        self->asks[post->token % REMEMBERED_ASKS].records = item->id;
    buffer_free(&batch.data);
    return true;
}

bool exchange_next(exchange *self, int64_t now_us, exchange_post *post)
{
    if (!self->connected)
        return false;
    if (control_due_us(self) <= now_us) {
        write_control(self, now_us, post);
        return true;
    }
    int64_t due_us = 0;
    for (stream *item = NULL; (item = choose_stream(self, now_us, &due_us));)
        if (write_records(self, now_us, item, post))
            return true;
    uint64_t epoch = 0;
    if (bare_ask_due_us(self, &epoch) > now_us)
        return false;
    self->datagrams++;
    finish(self, now_us, &(Wire__Upload)WIRE__UPLOAD__INIT, epoch, true, post);
    return true;
}
