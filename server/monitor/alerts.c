#include "server/monitor/alerts.h"

#include <string.h>

#define REPEAT_WITHIN_US (30 * MINUTE_US)

const char *const TROUBLE_NAMES[TROUBLE_KINDS] = {"stalled", "cut_off",     "store_failing",
                                                  "disk",    "memory",      "sink_stalled",
                                                  "unusual", "bus_failing", "node_lost"};

static bool stops_the_stream(const trouble *self)
{
    return self->kind <= TROUBLE_DISK;
}

static bool share_group(const trouble *a, const trouble *b)
{
    if (a->kind == TROUBLE_SINK && b->kind == TROUBLE_SINK)
        return strcmp(a->subject, b->subject) == 0;
    return a->kind == b->kind || (stops_the_stream(a) && stops_the_stream(b));
}

static bool is_repeat(const server_alert *closed, const trouble *found, moment now)
{
    return closed->trouble.kind == found->kind && share_group(&closed->trouble, found) &&
           now.steady_us - closed->seen_us <= REPEAT_WITHIN_US;
}

static bool make_room(server_alerts *self)
{
    for (size_t i = 0; i < self->count && self->count == KEPT_ALERTS; i++)
        if (self->items[i].until_us != 0)
            memmove(self->items + i, self->items + i + 1,
                    (--self->count - i) * sizeof *self->items);
    return self->count < KEPT_ALERTS;
}

void server_alerts_report(server_alerts *self, const trouble *found, moment now)
{
    server_alert *known = NULL;
    for (server_alert *at = self->items; at < self->items + self->count; at++) {
        if (at->until_us == 0 && share_group(&at->trouble, found)) {
            if (at->seen_us != now.steady_us)
                at->trouble = *found;
            at->seen_us = now.steady_us;
            return;
        }
        known = is_repeat(at, found, now) ? at : known;
    }
    if (known)
        *known = (server_alert){known->number,     *found, known->since_us, 0, now.steady_us,
                                known->repeats + 1};
    else if (make_room(self))
        self->items[self->count++] =
            (server_alert){++self->raised, *found, now.utc_us, .seen_us = now.steady_us};
}

void server_alerts_close_the_rest(server_alerts *self, moment now)
{
    for (server_alert *at = self->items; at < self->items + self->count; at++)
        if (at->until_us == 0 && at->seen_us != now.steady_us)
            at->until_us = now.utc_us;
}
