/* Erases one driver. The register forgets them last, so an erasure that fails can be repeated. */
#include "common/base/clock.h"
#include "server/api/data/erase_copies.h"
#include "server/api/people/driver_data.h"
#include "server/api/routes.h"
#include "server/news.h"
#include "server/store/personal.h"
#include "server/stream/access.h"
#include "server/stream/privacy_order.h"
#include "server/stream/recompute.h"
#include "server/text/json_values.h"

bool driver_data_open(driver_data *self, request *call)
{
    const services *parts = request_services(call);
    self->name = request_path(call, "driver");
    error err;
    if (!stream_save_all(parts->stream, &err) ||
        !(self->store = stream_connect(parts->stream, &err)) ||
        !footprint_find(&self->found, parts->registry, self->store, self->name, &err))
        return reply_error(call, HTTP_UNAVAILABLE, "%s", err.text);
    registry_result result = registry_find_driver(parts->registry, self->name, &self->driver, &err);
    return (result == REGISTRY_NOT_FOUND && self->found.vehicles.count > 0) ||
           reply_unless_ok(call, result, &err);
}

void driver_data_close(driver_data *self)
{
    footprint_free(&self->found);
    history_close(self->store);
}

/* A repeat must not take the next driver's data for part of a period without an end. */
static bool note_erasure(const services *parts, const driver_data *self, error *err)
{
    const footprint *found = &self->found;
    assignment_list noted = {0};
    for (size_t i = 0; i < found->periods.count; i++) {
        array_push(&noted, found->periods.items[i]);
        noted.items[i].to_us = MIN(noted.items[i].to_us, clock_utc_us());
    }
    for (size_t i = 0; i < found->vehicles.count; i++)
        array_push(&noted, (assignment){found->vehicles.items[i]});
    bool is_noted = registry_begin_erasure(parts->registry, self->name, &noted, err) == REGISTRY_OK;
    free(noted.items);
    news_announce_assignments(parts);
    return is_noted;
}

static bool erase_records(const services *parts, const driver_data *self, error *err)
{
    const footprint *found = &self->found;
    ARRAY(privacy_order) orders = {0};
    for (const assignment *at = found->periods.items;
         at < found->periods.items + found->periods.count; at++)
        array_push(&orders, (privacy_order){at->vehicle, PRIVACY_ERASE, at->from_us, at->to_us});
    bool is_sent = privacy_orders_send(parts->journal, orders.items, orders.count, err);
    free(orders.items);
    if (!is_sent || !stream_save_all(parts->stream, err))
        return false;
    int64_t from_us = found->is_half_erased ? INT64_MIN : INT64_MAX;
    int64_t to_us = found->is_half_erased ? INT64_MAX : INT64_MIN;
    history_begin(self->store);
    for (size_t i = 0; i < found->events.count; i++) {
        history_delete_event(self->store, &found->events.items[i]);
        from_us = MIN(from_us, found->events.items[i].time_us);
        to_us = MAX(to_us, found->events.items[i].time_us);
    }
    return history_commit(self->store, err) &&
           (from_us > to_us || recompute_vehicles(parts->journal, found->vehicles.items,
                                                  found->vehicles.count, from_us, to_us, err));
}

/* Results whose samples have expired are not recomputed. */
static bool erase_results(const services *parts, const driver_data *self, uint32_t vehicle,
                          error *err)
{
    history *store = stream_history(parts->stream, vehicle, err);
    if (!store)
        return false;
    history_begin(store);
    history_lock_vehicle(store, vehicle);
    const assignment_list *periods = &self->found.periods;
    for (size_t i = 0; i < periods->count; i++)
        if (periods->items[i].vehicle == vehicle)
            history_delete_results(store, vehicle, periods->items[i].from_us,
                                   periods->items[i].to_us);
    history_delete_driver_results(store, vehicle, self->name);
    bool is_stale = stream_defers_applications(parts->stream) && history_has_slices(store, vehicle);
    bool is_erased = history_commit(store, err);
    history_close(store);
    return is_erased &&
           (!is_stale || error_set(err, "the applications must run to forget the driver, and they "
                                        "are off, or paused under load"));
}

/* The feed comes after the results, since a retraction holds what it retracts. */
static bool erase_traces(const services *parts, const driver_data *self, uint32_t vehicle,
                         error *err)
{
    return erase_results(parts, self, vehicle, err) &&
           feed_erase(stream_feed(parts->stream), vehicle, err) &&
           erase_copies(parts, vehicle, err);
}

static bool erase(const services *parts, const driver_data *self, error *err)
{
    bool is_erased = note_erasure(parts, self, err) && erase_records(parts, self, err);
    for (size_t i = 0; is_erased && i < self->found.vehicles.count; i++)
        is_erased = erase_traces(parts, self, self->found.vehicles.items[i], err);
    is_erased = is_erased && stream_save_all(parts->stream, err) &&
                journal_purge(parts->journal, err) && history_scrub(self->store, err) &&
                registry_end_erasure(parts->registry, self->name, err) == REGISTRY_OK;
    news_announce_assignments(parts);
    return is_erased;
}

void route_erase_driver(request *call)
{
    driver_data self = {0};
    error err;
    request_log_as(call, "/api/v1/drivers/…/data");
    if (driver_data_open(&self, call) &&
        (erase(request_services(call), &self, &err) ||
         reply_error(call, HTTP_UNAVAILABLE, "the erasure is not complete; repeat it: %s",
                     err.text)))
        reply_json(call, HTTP_OK,
                   json_pack("{so}", "periods", json_count(self.found.periods.count)));
    driver_data_close(&self);
}
