#include "server/cluster/calls/chores.h"

#include "common/record/message.h"
#include "server/stream/access.h"
#include "server/stream/lane_state.h"

static void put_message(buffer *out, const ProtobufCMessage *message)
{
    put_number(out, (int64_t)protobuf_c_message_get_packed_size(message));
    message_append(message, out);
}

/* The totals come last, since a later release may have more. */
static void put_status(buffer *out, const vehicle_status *status)
{
    put_number(out, status->health_us);
    put_number(out, status->received_us);
    put_number(out, status->newest_us);
    put_message(out, &status->reported.base);
    put_number(out, status->health != NULL);
    if (status->health)
        put_message(out, &status->health->base);
#define PUT_TOTAL(name, meaning) put_number(out, (int64_t)status->totals.name);
    VEHICLE_TOTALS(PUT_TOTAL)
}

static void take_status(bytes rest, vehicle_status *status)
{
    status->health_us = take_number(&rest);
    status->received_us = take_number(&rest);
    status->newest_us = take_number(&rest);
    bytes packed = take_bytes(&rest);
    Wire__Counters *reported = wire__counters__unpack(NULL, packed.size, packed.data);
    if (reported) {
        status->reported = counters_copy(reported);
        wire__counters__free_unpacked(reported, NULL);
    }
    if (take_number(&rest)) {
        packed = take_bytes(&rest);
        status->health = wire__health__unpack(NULL, packed.size, packed.data);
    }
#define TAKE_TOTAL(name, meaning) status->totals.name = (uint64_t)take_number(&rest);
    VEHICLE_TOTALS(TAKE_TOTAL)
}

/* Returns the catalogs. */
static void put_latest(buffer *out, const latest_list *latest)
{
    for (size_t i = 0; i < latest->count; i++) {
        const sample *item = &latest->items[i].sample;
        put_bytes(out, hash_view(&latest->items[i].catalog->catalog->hash));
        put_number(out, item->time_us);
        put_number(out, (int64_t)item->raw);
        put_number(out, item->signal);
        put_number(out, item->sender);
        put_number(out, item->quality);
        put_number(out, item->flaw);
        shelf_return(latest->items[i].catalog);
    }
}

static bool take_latest(stream *source, bytes rest, latest_list *latest, error *err)
{
    history *store = stream_connect(source, err);
    for (content_hash hash; store && hash_from(take_bytes(&rest), &hash);) {
        latest_sample next = {shelf_take(stream_catalogs(source), store, &hash)};
        next.sample.time_us = take_number(&rest);
        next.sample.raw = (uint64_t)take_number(&rest);
        next.sample.signal = (uint32_t)take_number(&rest);
        next.sample.sender = (uint16_t)take_number(&rest);
        next.sample.quality = (uint8_t)take_number(&rest);
        next.sample.flaw = (uint8_t)take_number(&rest);
        if (next.catalog && next.sample.signal < next.catalog->signals->count)
            array_push(latest, next);
        else
            shelf_return(next.catalog);
    }
    bool is_read = store && history_check(store, err);
    history_close(store);
    for (; !is_read && latest->count > 0; latest->count--)
        shelf_return(latest->items[latest->count - 1].catalog);
    return is_read;
}

/* A worker that wakes from a freeze fails at its fence, before it knows why. */
static bool has_lost(cluster *self, unsigned partition)
{
    return members_refresh(self->members, &(error){0}) &&
           members_holder(self->members, partition) != self->links.node;
}

call_result chores_serve(void *context, bytes request, buffer *reply, error *err)
{
    cluster *self = context;
    int64_t kind = take_number(&request);
    if (kind < 0 || kind >= CHORE_KINDS)
        return error_format(err, "the worker is too old for this request"), CALL_FAILED;
    chore asked = {(chore_kind)kind};
    asked.share = (unsigned)take_number(&request);
    asked.vehicle = (uint32_t)take_number(&request);
    asked.position = take_number(&request);
    heads_advance(self->links.heads, HEAD_JOURNAL, asked.position);
    chore_answer answer = {0};
    crew_result result = crew_do(stream_crew(self->parts->stream), &asked, &answer, err);
    if (result == CREW_DONE && kind == CHORE_STATUS)
        put_status(reply, &answer.status);
    put_latest(reply, &answer.latest);
    vehicle_status_free(&answer.status);
    free(answer.latest.items);
    if (result == CREW_DONE)
        return CALL_DONE;
    return result == CREW_ELSEWHERE || has_lost(self, asked.share) ? CALL_UNANSWERED : CALL_FAILED;
}

bool chores_ask(void *context, const chore *asked, chore_answer *answer, error *err)
{
    cluster *self = context;
    buffer request = {0}, reply = {0};
    put_number(&request, asked->kind);
    put_number(&request, asked->share);
    put_number(&request, asked->vehicle);
    put_number(&request, asked->position);
    /* A list asks for each vehicle's status, and must not wait in vain for each. */
    bool is_hopeless = asked->kind == CHORE_STATUS && clock_boot_us() < self->statusless_until_us;
    call_result result =
        members_ask_holder(self->members, asked->share, is_hopeless ? 0 : cluster_patience_us(self),
                           CALL_CHORE, buffer_bytes(&request), &reply, err);
    if (result == CALL_UNANSWERED) {
        self->statusless_until_us = clock_boot_us() + TAKEOVER_US;
        error_format_prefix(err, "partition %u", asked->share);
    }
    bool is_done = result == CALL_DONE;
    if (is_done && asked->kind == CHORE_STATUS)
        take_status(buffer_bytes(&reply), &answer->status);
    if (is_done && asked->kind == CHORE_LATEST)
        is_done = take_latest(self->parts->stream, buffer_bytes(&reply), &answer->latest, err);
    buffer_free(&request);
    buffer_free(&reply);
    return is_done;
}
