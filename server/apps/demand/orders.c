#include "server/apps/demand/orders.h"

#include "common/base/hash.h"
#include "common/signal/business_event.h"

#include <math.h>
#include <stdatomic.h>
#include <string.h>

enum { MAX_OPEN_ORDERS = 8 };

/* How long an order waits for its pick-up, and order events keep `occupied` from counting. */
#define MEMORY_US DAY_US

typedef struct {
    uint64_t name_hash;
    int64_t accepted_us;
} open_order;

typedef struct {
    open_order open[MAX_OPEN_ORDERS]; /* oldest first */
    size_t open_count;
    int64_t event_us; /* of the latest order event; else 0 */
    bool was_empty;
} orders_state;

static uint64_t hash_of_order(const vehicle_event *event)
{
    uint64_t short_hash = 0;
    memcpy(&short_hash, hash_bytes(bytes_of_text(event_text(event, "order"))).data,
           sizeof short_hash);
    return short_hash;
}

static void close_at(orders_state *state, size_t index)
{
    state->open_count--;
    memmove(&state->open[index], &state->open[index + 1],
            (state->open_count - index) * sizeof *state->open);
    memset(&state->open[state->open_count], 0, sizeof *state->open);
}

/* Gives whether it was open. */
static bool close_order(orders_state *state, uint64_t name_hash)
{
    for (size_t i = 0; i < state->open_count; i++) {
        if (state->open[i].name_hash == name_hash) {
            close_at(state, i);
            return true;
        }
    }
    return false;
}

/* Gives whether the event is the first sign of an order. */
static bool follow_order(orders_state *state, const vehicle_event *event)
{
    bool is_accepted = strcmp(event->type, EVENT_ORDER_ACCEPTED) == 0;
    bool is_pickup = strcmp(event->type, EVENT_PICKUP) == 0;
    if (!is_accepted && !is_pickup)
        return false;
    state->event_us = event->time_us;
    uint64_t name_hash = hash_of_order(event);
    bool was_open = close_order(state, name_hash);
    if (is_accepted && state->open_count == MAX_OPEN_ORDERS)
        close_at(state, 0);
    if (is_accepted)
        state->open[state->open_count++] = (open_order){name_hash, event->time_us};
    return !was_open;
}

static void emit(const app_call *call, const vehicle_event *sign, int64_t time_us)
{
    const vehicle_view *view = call->view;
    const char *zone = event_text(sign, "zone");
    double latitude = event_number(sign, "lat"), longitude = event_number(sign, "lon");
    if (isnan(latitude + longitude) && !*zone && view->position.is_known &&
        view->time_us - view->position.time_us <= VIEW_SILENCE_US) {
        latitude = view->position.latitude;
        longitude = view->position.longitude;
    }
    app_emit_result(
        call, &(app_result){RESULT_ORDER, time_us, time_us, view->driver,
                            APP_FIELDS(FIELD_NUMBER("lat", latitude, 6),
                                       FIELD_NUMBER("lon", longitude, 6), FIELD_TEXT("zone", zone),
                                       FIELD_TEXT("source", sign->type))});
}

static void step(const app_call *call)
{
    orders_state *state = call->state;
    const vehicle_view *view = call->view;
    while (state->open_count > 0 && view->time_us - state->open[0].accepted_us > MEMORY_US)
        close_at(state, 0);
    if (view->time_us - state->event_us > MEMORY_US)
        state->event_us = 0;

    int64_t start_us = INT64_MIN;
    for (const vehicle_event *at = view->events; at < view->events + view->event_count; at++) {
        if (follow_order(state, at)) {
            start_us = MAX(start_us + 1, at->time_us); /* results are told apart by their starts */
            emit(call, at, start_us);
        }
    }
    const view_value *occupied = &view->signals[VIEW_OCCUPIED];
    if (occupied->is_known && occupied->value > 0.5 && state->was_empty && !state->event_us)
        emit(call, &(vehicle_event){.type = "occupied"}, view->time_us);
    state->was_empty = occupied->is_known && occupied->value <= 0.5;
}

void order_news_tell(order_news *self, int64_t time_us)
{
    int64_t oldest_us = *self;
    while (time_us < oldest_us && !atomic_compare_exchange_weak(self, &oldest_us, time_us))
        continue;
}

static void hear_result(void *shared, uint32_t vehicle, const app_result *result)
{
    (void)vehicle;
    if (strcmp(result->type, RESULT_ORDER) == 0)
        order_news_tell(shared, result->start_us);
}

static void watch_for_erasure(void *shared, uint32_t vehicle, const vehicle_view *view)
{
    (void)vehicle;
    if (view->time_us == 0)
        order_news_tell(shared, 0);
}

const application ORDERS_APP = {
    .name = "orders",
    .version = 1,
    .state_size = sizeof(orders_state),
    .results =
        (const app_result_kind[]){
            {RESULT_ORDER,
             (const app_column[]){{"lat"}, {"lon"}, {"zone", true}, {"source", true}, {0}}},
            {0}},
    .step = step,
    .watch = watch_for_erasure,
    .hear_result = hear_result,
};
