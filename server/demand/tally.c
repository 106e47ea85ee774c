#include "server/demand/tally.h"

#include "common/base/memory.h"
#include "proto/record.pb-c.h"
#include "server/store/history_orders.h"

#include <math.h>
#include <string.h>

void order_tally_start(order_tally *self, const zone_map *zones)
{
    *self = (order_tally){zones, 0, memory_new(zone_map_count(zones) + 1, sizeof *self->by_zone)};
}

void order_tally_end(order_tally *self)
{
    free(self->by_zone);
}

static void count_added(void *context, const added_order *order)
{
    order_tally *self = context;
    int zone = *order->zone ? zone_map_named(self->zones, order->zone)
                            : zone_map_at(self->zones, order->place);
    int64_t at = order->time_us / DEMAND_SLOT_US - (self->running_slot - DEMAND_WINDOW);
    self->fleet[at] += (float)order->count;
    (zone == NO_ZONE ? self->outside : self->by_zone[zone])[at] += (float)order->count;
}

static void count_reported(void *context, int64_t time_us, bytes body)
{
    Wire__Event *event = wire__event__unpack(NULL, body.size, body.data);
    added_order order = {time_us, "", {NAN, NAN}, .count = 1};
    for (size_t i = 0; event && i < event->n_fields; i++) {
        const Wire__Event__Field *field = event->fields[i];
        if (strcmp(field->name, "lat") == 0)
            order.place.latitude = strtod(field->value, NULL);
        else if (strcmp(field->name, "lon") == 0)
            order.place.longitude = strtod(field->value, NULL);
        else if (strcmp(field->name, "zone") == 0)
            order.zone = field->value;
    }
    if (!isnan(order.place.latitude + order.place.longitude))
        order.zone = "";
    count_added(context, &order);
    wire__event__free_unpacked(event, NULL);
}

/* Keeps `kept` counts from `first` on, at the start. */
static void slide(slot_counts counts, size_t first, size_t kept)
{
    memmove(counts, counts + first, kept * sizeof *counts);
    memset(counts + kept, 0, (DEMAND_WINDOW - kept) * sizeof *counts);
}

bool order_tally_update(order_tally *self, history *reported, demand_store *added, int64_t from_us,
                        int64_t now_us, error *err)
{
    int64_t running_slot = now_us / DEMAND_SLOT_US, window_slot = running_slot - DEMAND_WINDOW;
    int64_t from_slot = MAX(MIN(from_us / DEMAND_SLOT_US, self->running_slot), window_slot);
    if (running_slot < self->running_slot) /* the clock was set back */
        from_slot = window_slot;
    size_t kept = (size_t)(from_slot - window_slot);
    size_t first = kept ? (size_t)(running_slot - self->running_slot) : 0;
    for (size_t zone = 0; zone < zone_map_count(self->zones); zone++)
        slide(self->by_zone[zone], first, kept);
    slide(self->fleet, first, kept);
    slide(self->outside, first, kept);
    self->running_slot = running_slot;

    int64_t start_us = from_slot * DEMAND_SLOT_US, end_us = running_slot * DEMAND_SLOT_US;
    history_read_orders(reported, start_us, end_us, count_reported, self);
    return history_check(reported, err) &&
           demand_store_read(added, start_us, end_us, count_added, self, err);
}
