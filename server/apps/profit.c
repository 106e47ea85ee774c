/* A ride runs from pick-up to drop-off, and also bears the unpaid way since the ride before, or
 * since the shift began. Once over, it waits a while for its fare.
 */
#include "server/apps/profit.h"

#include "server/apps/sums.h"
#include "server/apps/usage.h"

#include <math.h>
#include <string.h>

#define FARE_WAIT_US (2 * HOUR_US)
#define WORKING_DAY_US                                                                             \
    (12 * HOUR_US) /* without duty events, work goes on so long after an order                     \
                    */
#define LONGEST_SHIFT_US DAY_US

enum { TANK, BATTERY, FUEL_PRICE, ENERGY_PRICE, RUNNING_COST };

static const app_setting SETTINGS[] = {
    SETTING_TANK,
    SETTING_BATTERY,
    SETTING_FUEL_PRICE,
    SETTING_ENERGY_PRICE,
    {"cost_per_km", "per km", 0, 0, 1e6, "What a kilometre costs beside fuel: wear, lease, tolls"},
    {0},
};

enum { PAID, UNPAID, RIDES, DUTY, FARES, FUEL_COST, PROFIT };

static const app_total TOTALS[] = {
    {"paid_km", 3}, {"unpaid_km", 3}, {"rides", 0},  {"duty_hours", 3},
    {"fares", 2},   {"fuel_cost", 2}, {"profit", 2}, {0},
};

/* clang-format off */
#define EARNING_COLUMNS {"paid_km"}, {"unpaid_km"}, {"duration_s"}, {"fares"}, {"fuel_l"}, \
    {"energy_kwh"}, {"paid_cost"}, {"unpaid_cost"}, {"profit"}

static const app_result_kind RESULTS[] = {
    {"ride", (const app_column[]){EARNING_COLUMNS, {"order", true}, {0}}},
    {"shift", (const app_column[]){EARNING_COLUMNS, {"rides"}, {"profit_per_hour"}, {0}}},
    {0},
};
/* clang-format on */

typedef struct {
    usage used;
    double paid_m, paid_cost, unpaid_cost, fares;
    int64_t start_us, end_us;
    char driver[VIEW_NAME_SIZE], order[VIEW_NAME_SIZE];
    uint32_t rides;
    bool has_begun, has_fare;
} account;

typedef struct {
    account ride;     /* before it has begun, the way to it */
    account finished; /* the ride that waits for its fare */
    account shift;
    int64_t working_until_us;
} profit_state;

static void add_for(const app_call *call, const char *driver, size_t total, int64_t time_us,
                    double amount)
{
    if (amount == 0 || !*driver || strcmp(driver, call->view->driver) == 0) {
        app_add(call, total, time_us, amount);
        return;
    }
    vehicle_view view = *call->view;
    view_copy_name(view.driver, driver);
    app_call other = *call;
    other.view = &view;
    app_add(&other, total, time_us, amount);
}

static void emit(const app_call *call, const char *type, const account *of, int64_t lapses_us)
{
    bool is_shift = strcmp(type, "shift") == 0;
    double fares = of->has_fare || is_shift ? of->fares : NAN;
    double profit = fares - of->paid_cost - of->unpaid_cost;
    int64_t duration_us = of->end_us - of->start_us;
    const app_field *fields = APP_FIELDS(
        FIELD_NUMBER("paid_km", of->paid_m / 1000, 3),
        FIELD_NUMBER("unpaid_km", (of->used.distance_m - of->paid_m) / 1000, 3),
        FIELD_NUMBER("duration_s", seconds_of(duration_us), 0), FIELD_NUMBER("fares", fares, 2),
        FIELD_NUMBER("fuel_l", usage_fuel_l(&of->used), 3),
        FIELD_NUMBER("energy_kwh", usage_energy_kwh(&of->used), 3),
        FIELD_NUMBER("paid_cost", of->paid_cost, 2),
        FIELD_NUMBER("unpaid_cost", of->unpaid_cost, 2), FIELD_NUMBER("profit", profit, 2),
        FIELD_TEXT("order", of->order),
        FIELD_NUMBER("rides", is_shift ? (double)of->rides : NAN, 0),
        FIELD_NUMBER("profit_per_hour",
                     is_shift && duration_us > 0 ? profit / hours_of(duration_us) : NAN, 2));
    app_emit_result(call,
                    &(app_result){type, of->start_us, of->end_us, of->driver, fields, lapses_us});
}

static void close_account(const app_call *call, const char *type, account *closed)
{
    if (closed->has_begun)
        emit(call, type, closed, 0);
    memset(closed, 0, sizeof *closed);
}

static void charge(account *self, const usage *step, double cost, bool is_paid, int64_t time_us)
{
    usage_add(&self->used, step);
    self->paid_m += is_paid ? step->distance_m : 0;
    *(is_paid ? &self->paid_cost : &self->unpaid_cost) += cost;
    self->end_us = time_us;
}

/* A shift may be known by its two events alone, so its time is spread over the buckets. */
static void count_duty(const app_call *call, const account *shift)
{
    for (int64_t from_us = shift->end_us, to_us; from_us < call->view->time_us; from_us = to_us) {
        to_us = MIN(time_floor(from_us, BUCKET_US) + BUCKET_US, call->view->time_us);
        add_for(call, shift->driver, DUTY, from_us, hours_of(to_us - from_us));
    }
}

/* The step since the view before belongs to what was under way then. */
static void count_step(const app_call *call)
{
    profit_state *self = call->state;
    const double *settings = call->settings;
    int64_t time_us = call->view->time_us;
    usage step = usage_of(call->view, settings[TANK], settings[BATTERY]);
    double fuel_cost =
        step.fuel_l * settings[FUEL_PRICE] + step.energy_kwh * settings[ENERGY_PRICE];
    double cost = fuel_cost + step.distance_m / 1000 * settings[RUNNING_COST];
    bool is_paid = self->ride.has_begun;
    const char *driver = self->shift.driver;
    add_for(call, driver, FUEL_COST, time_us - 1, fuel_cost);
    if (!is_paid && !self->shift.has_begun && !self->working_until_us)
        return;
    add_for(call, driver, is_paid ? PAID : UNPAID, time_us - 1, step.distance_m / 1000);
    add_for(call, driver, PROFIT, time_us - 1, -cost);
    charge(&self->ride, &step, cost, is_paid, time_us);
    if (!self->shift.has_begun)
        return;
    count_duty(call, &self->shift);
    charge(&self->shift, &step, cost, is_paid, time_us);
}

static void begin(account *self, const vehicle_view *view)
{
    self->has_begun = true;
    self->start_us = self->end_us = view->time_us;
    memcpy(self->driver, view->driver, VIEW_NAME_SIZE);
}

static void stop_working(profit_state *self)
{
    self->working_until_us = 0;
    if (!self->ride.has_begun)
        memset(&self->ride, 0, sizeof self->ride);
}

/* The driver that an event of this view names for that order, or "". */
static const char *named_driver(const vehicle_view *view, const char *order)
{
    for (size_t i = 0; i < view->event_count; i++)
        if (strcmp(event_text(&view->events[i], "order"), order) == 0 &&
            *event_text(&view->events[i], "driver"))
            return event_text(&view->events[i], "driver");
    return "";
}

static void end_ride(const app_call *call)
{
    profit_state *self = call->state;
    const vehicle_view *view = call->view;
    if (!self->ride.has_begun ||
        (view->order_stage == ORDER_ON_BOARD && strcmp(view->order, self->ride.order) == 0))
        return;
    close_account(call, "ride", &self->finished);
    memcpy(&self->finished, &self->ride, sizeof self->ride);
    memset(&self->ride, 0, sizeof self->ride);
    if (view->duty == DUTY_UNKNOWN)
        self->working_until_us = view->time_us + WORKING_DAY_US;
}

static void begin_ride(const app_call *call)
{
    profit_state *self = call->state;
    const vehicle_view *view = call->view;
    if (view->order_stage == ORDER_ACCEPTED && view->duty == DUTY_UNKNOWN &&
        !self->working_until_us)
        self->working_until_us = view->time_us + WORKING_DAY_US;
    if (self->ride.has_begun || view->order_stage != ORDER_ON_BOARD)
        return;
    begin(&self->ride, view);
    memcpy(self->ride.order, view->order, VIEW_NAME_SIZE);
    if (!*self->ride.driver)
        view_copy_name(self->ride.driver, named_driver(view, view->order));
    self->shift.rides += self->shift.has_begun;
    add_for(call, self->ride.driver, RIDES, view->time_us, 1);
}

static bool is_fare_of(const account *ride, const char *order)
{
    return ride->has_begun &&
           (!*order || !*ride->order || strncmp(order, ride->order, VIEW_NAME_SIZE - 1) == 0);
}

static void take_fare(const app_call *call, const vehicle_event *fare)
{
    profit_state *self = call->state;
    double amount = event_number(fare, "amount"), tip = event_number(fare, "tip");
    if (isnan(amount))
        return;
    amount += isnan(tip) ? 0 : tip;
    const char *order = event_text(fare, "order");
    account *ride = is_fare_of(&self->finished, order) ? &self->finished
                    : is_fare_of(&self->ride, order)   ? &self->ride
                                                       : NULL;
    const char *driver = ride && *ride->driver ? ride->driver : event_text(fare, "driver");
    add_for(call, driver, FARES, fare->time_us, amount);
    add_for(call, driver, PROFIT, fare->time_us, amount);
    if (self->shift.has_begun && (!*driver || strcmp(driver, self->shift.driver) == 0))
        self->shift.fares += amount;
    if (ride) {
        ride->fares += amount;
        ride->has_fare = true;
    }
}

static void follow_duty(const app_call *call)
{
    profit_state *self = call->state;
    const vehicle_view *view = call->view;
    bool has_gone_off = false;
    for (size_t i = 0; i < view->event_count; i++)
        has_gone_off |= view->duty == DUTY_OFF && !strcmp(view->events[i].type, EVENT_DUTY_OFF);
    if (has_gone_off ||
        (self->shift.has_begun &&
         (view->duty != DUTY_ON || strcmp(view->driver, self->shift.driver) != 0))) {
        close_account(call, "shift", &self->shift);
        stop_working(self);
    }
    if (!self->shift.has_begun && view->duty == DUTY_ON) {
        stop_working(self);
        begin(&self->shift, view);
    }
}

static void step(const app_call *call)
{
    profit_state *self = call->state;
    const vehicle_view *view = call->view;
    if (self->shift.has_begun &&
        (view->duty == DUTY_UNKNOWN || view->time_us - self->shift.end_us > LONGEST_SHIFT_US))
        close_account(call, "shift", &self->shift); /* its end was lost */
    if (self->working_until_us && view->time_us > self->working_until_us)
        stop_working(self);
    count_step(call);
    end_ride(call);
    for (size_t i = 0; i < view->event_count; i++)
        if (strcmp(view->events[i].type, EVENT_FARE) == 0)
            take_fare(call, &view->events[i]);
    if (self->finished.has_begun &&
        (self->finished.has_fare || view->time_us - self->finished.end_us > FARE_WAIT_US))
        close_account(call, "ride", &self->finished);
    follow_duty(call);
    begin_ride(call);
}

static void report_under_way(const app_call *call)
{
    const profit_state *self = call->state;
    if (self->finished.has_begun)
        emit(call, "ride", &self->finished, self->finished.end_us);
    if (self->ride.has_begun)
        emit(call, "ride", &self->ride, self->ride.start_us + WORKING_DAY_US);
    if (self->shift.has_begun)
        emit(call, "shift", &self->shift, self->shift.start_us + LONGEST_SHIFT_US);
}

const application PROFIT_APP = {
    .name = "profit",
    .version = 1,
    .state_size = sizeof(profit_state),
    .settings = SETTINGS,
    .totals = TOTALS,
    .results = RESULTS,
    .step = step,
    .report_under_way = report_under_way,
};
