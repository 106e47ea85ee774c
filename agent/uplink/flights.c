#include "agent/uplink/flights.h"

#include "common/base/clock.h"

#include <string.h>

/* With the extra, still fewer than the gaps that a mark can tell. */
enum { MIN_WINDOW = 2, FIRST_WINDOW = 8, MAX_WINDOW = 48, URGENT_EXTRA = 12 };
/* A datagram may be overtaken by this many without being lost. */
enum { REORDER_DATAGRAMS = 8 };
#define MAX_QUEUE_DELAY_US (300 * MILLISECOND_US)
#define MIN_REORDER_US (50 * MILLISECOND_US)

void flights_reset(flights *self)
{
    self->list.count = 0;
    self->window = FIRST_WINDOW;
    self->is_live_restrained = false;
    self->round_trip_us = self->min_round_trip_us = 0;
}

void flights_free(flights *self)
{
    free(self->list.items);
}

void flights_remove(flights *self, size_t index)
{
    flight *item = &self->list.items[index];
    memmove(item, item + 1, (--self->list.count - index) * sizeof *item);
}

void flights_forget(flights *self, stream_id stream)
{
    for (size_t i = self->list.count; i-- > 0;)
        if (stream_equal(self->list.items[i].stream, stream))
            flights_remove(self, i);
}

bool flights_have_room(const flights *self, Wire__Lane lane)
{
    bool urgent =
        lane == WIRE__LANE__EVENTS || (lane == WIRE__LANE__LIVE && !self->is_live_restrained);
    size_t flying = 0;
    for (size_t i = 0; i < self->list.count; i++)
        flying += !self->list.items[i].lost;
    return flying < self->window + (urgent ? URGENT_EXTRA : 0);
}

size_t flights_unasked(const flights *self)
{
    size_t count = 0;
    for (size_t i = 0; i < self->list.count; i++)
        count += !self->list.items[i].asked;
    return count;
}

uint32_t flights_ask(flights *self, uint64_t epoch, int64_t now_us)
{
    uint32_t lanes = 0;
    for (size_t i = 0; i < self->list.count; i++) {
        flight *item = &self->list.items[i];
        if (item->stream.epoch == epoch) {
            item->asked = true;
            item->asked_us = now_us;
            lanes |= 1u << item->stream.lane;
        }
    }
    return lanes;
}

static bool mark_covers(const Wire__Mark *mark, const flight *item)
{
    uint64_t before = 0, end = mark->through;
    for (size_t i = 0; end < item->last && i + 1 < mark->n_runs; i += 2) {
        before = end + mark->runs[i];
        end = before + mark->runs[i + 1];
    }
    return before < item->first && item->last <= end;
}

static void resize_window(flights *self, size_t window)
{
    self->window = CLAMP(window, MIN_WINDOW, MAX_WINDOW);
    self->is_live_restrained &= self->window < FIRST_WINDOW;
}

void flights_settle(flights *self, stream_id stream, const Wire__Mark *mark, arrival ask)
{
    arrival latest = ask;
    size_t arrived = 0, lost = 0;
    for (size_t i = self->list.count; i-- > 0;) {
        const flight *item = &self->list.items[i];
        if (!stream_equal(item->stream, stream) || !mark_covers(mark, item))
            continue;
        if (item->datagram > latest.datagram)
            latest = (arrival){item->datagram, item->sent_us};
        flights_remove(self, i);
        arrived++;
    }
    int64_t reorder_us = MAX(self->round_trip_us / 2, MIN_REORDER_US);
    for (size_t i = 0; i < self->list.count; i++) {
        flight *item = &self->list.items[i];
        if (!stream_equal(item->stream, stream) || item->lost || item->datagram >= latest.datagram)
            continue;
        item->lost = latest.datagram - item->datagram > REORDER_DATAGRAMS ||
                     latest.sent_us - item->sent_us > reorder_us;
        lost += item->lost;
    }
    if (lost > arrived + 1)
        resize_window(self, self->window * 3 / 4);
}

void flights_measure(flights *self, int64_t round_trip_us)
{
    round_trip_us = MAX(round_trip_us, 1);
    if (!self->round_trip_us)
        self->round_trip_us = self->min_round_trip_us = round_trip_us;
    self->round_trip_us += (round_trip_us - self->round_trip_us) / 4;
    /* It creeps up, so that a path that has become slower is not taken for a queue for ever. */
    self->min_round_trip_us = MIN(round_trip_us, self->min_round_trip_us + MILLISECOND_US / 4);
    if (round_trip_us > self->min_round_trip_us + MAX_QUEUE_DELAY_US)
        resize_window(self, self->window * 3 / 4);
    else if (self->list.count >= self->window)
        resize_window(self, self->window + 1 + self->window / 8);
}

void flights_pause(flights *self, bool is_for_live)
{
    self->window = 1;
    self->is_live_restrained |= is_for_live;
}

void flights_timed_out(flights *self)
{
    resize_window(self, MAX(self->window * 3 / 4, MIN(self->window, FIRST_WINDOW)));
}
