#include "server/ingest/uplink_server.h"

#include "common/base/hot_set.h"
#include "common/base/log.h"
#include "server/ingest/responder.h"
#include "server/journal/intake.h"

enum { SWEEP_VEHICLES = 512 }; /* with each tending */

/* A handshake costs as much as thirty uploads, and holds up all that came behind it. So a busy
 * round begins none after this long. */
#define HELLOS_US (12 * MILLISECOND_US)
enum { FEW_DATAGRAMS = 128 };

struct uplink_server {
    fleet_hooks fleet;
    ingest_counters counters;
    intake *intake;
    dtls_server *dtls;
    responder *responder;
    pacer pacer;
    moment now;
    bool committed, is_failing, is_holding;
    struct {
        size_t datagrams;
        int64_t began_us;
    } round;
};

static void *open_session(void *context, dtls_connection *connection, uint32_t vehicle,
                          uint32_t generation, const peer_address *peer)
{
    uplink_server *self = context;
    return links_open(uplink_server_links(self), connection, vehicle, generation, peer, self->now);
}

static void take_message(void *context, void *owner, const dtls_message *message)
{
    uplink_server *self = context;
    responder_receive(self->responder, owner, message, self->now);
}

static void drop_session(void *context, void *owner)
{
    responder_drop(((uplink_server *)context)->responder, owner);
}

static size_t send_message(void *context, void *connection, bytes message)
{
    return dtls_server_send(((uplink_server *)context)->dtls, connection, message);
}

static void close_connection(void *context, void *connection, bool tell_peer)
{
    dtls_server_close(((uplink_server *)context)->dtls, connection, tell_peer);
}

uplink_server *uplink_server_open(journal *target, const fleet_hooks *fleet, datagram_sink sink,
                                  error *err)
{
    intake *opened = intake_open(target, err);
    if (!opened)
        return NULL;
    uplink_server *self = memory_new(1, sizeof *self);
    self->fleet = *fleet;
    self->intake = opened;
    dtls_hooks hooks = {open_session, take_message, drop_session, self};
    self->dtls = dtls_server_new(&self->fleet, hooks, sink, &self->counters);
    message_channel channel = {send_message, close_connection, self};
    self->responder = responder_new(&self->fleet, intake_marks(opened), channel, &self->counters);
    return self;
}

void uplink_server_close(uplink_server *self)
{
    if (!self)
        return;
    responder_free(self->responder);
    dtls_server_free(self->dtls);
    intake_close(self->intake);
    free(self);
}

static void set_pace(uplink_server *self, moment now)
{
    pacing pace = pacer_advice(&self->pacer, now.steady_us);
    self->is_holding = pace.hold_all;
    responder_pace(self->responder, pace,
                   self->fleet.measure_load(self->fleet.context).queued_bytes);
}

/* Each pass fetches what the one before has led to, so that the misses of all datagrams overlap. */
void uplink_server_foresee(uplink_server *self, const bytes *datagrams, size_t count)
{
    void *owners[DTLS_MAX_FORESEEN];
    count = dtls_server_foresee(self->dtls, datagrams, count, owners);
    for (size_t i = 0; i < count; i++)
        prefetch_block(owners[i], sizeof(session));
    const mark_table *marks = intake_marks(self->intake);
    for (size_t i = 0; i < count; i++) {
        links_prefetch(uplink_server_links(self), owners[i]);
        mark_table_prefetch(marks, ((const session *)owners[i])->vehicle);
    }
}

void uplink_server_receive(uplink_server *self, const datagram_path *path, bytes datagram,
                           moment now)
{
    self->now = now;
    if (self->round.datagrams++ == 0) {
        self->round.began_us = now.steady_us;
        set_pace(self, now); /* the pipelines have gone on since the last answers */
    }
    dtls_server_put_off_hellos(self->dtls, self->round.datagrams > FEW_DATAGRAMS &&
                                               now.steady_us - self->round.began_us > HELLOS_US);
    dtls_server_receive(self->dtls, path, datagram, now.steady_us);
}

size_t uplink_server_commit(uplink_server *self, moment now)
{
    const entry_list *records = responder_records(self->responder);
    error err;
    self->committed =
        intake_commit(self->intake, records->items, records->count, now.steady_us, &err);
    if (!self->committed && !self->is_failing)
        log_error("%s; vehicles keep their records meanwhile", err.text);
    if (self->committed && self->is_failing && records->count > 0)
        log_info("the journal can be written again");
    if (!self->committed || records->count > 0)
        self->is_failing = !self->committed;
    return self->committed ? records->count : 0;
}

void uplink_server_answer(uplink_server *self, moment now)
{
    if (!self->committed)
        pacer_commit_failed(&self->pacer, now.steady_us);
    set_pace(self, now);
    responder_answer(self->responder, self->committed, now);
    self->round.datagrams = 0;
}

void uplink_server_tend(uplink_server *self, uint64_t received, uint64_t lost, moment now)
{
    server_load load = self->fleet.measure_load(self->fleet.context);
    pacer_observe(&self->pacer, received, lost, load, now.steady_us);
    self->fleet.defer_applications(self->fleet.context, self->pacer.defers_applications);
    set_pace(self, now);
    dtls_server_expire(self->dtls, now.steady_us);
    links_sweep(uplink_server_links(self), SWEEP_VEHICLES, now.steady_us);
}

links *uplink_server_links(uplink_server *self)
{
    return responder_links(self->responder);
}

ingest_counters uplink_server_counters(const uplink_server *self)
{
    return self->counters;
}

size_t uplink_server_pending_handshakes(const uplink_server *self)
{
    return dtls_server_pending(self->dtls);
}

bool uplink_server_is_holding(const uplink_server *self)
{
    return self->is_holding;
}
