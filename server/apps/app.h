/* An application: pure logic that takes one vehicle's views in order, and emits events, results and
 * totals. It knows no SQL, HTTP, thread or clock. A new one is one file, and one row in table.c.
 *
 * The same code runs on live data and again, from a saved state, over stretches that late data has
 * changed, until its state is once more what it was. What it then no longer emits is retracted. So:
 *
 * - All that it remembers is in its state: plain bytes with no pointers, zeroed at first.
 * - States are compared byte by byte, and must forget: zero what is spent (with memset), and keep
 *   no sum or average over all time. Those are totals, or a learner's.
 * - Keep the state to a few hundred bytes. Zero bytes cost nothing on disk.
 */
#pragma once

#include "server/apps/view.h"

enum { APP_MAX_FIELDS = 24 };

/* A number that can be set for a vehicle or a group. Applications that list one name share it. */
typedef struct {
    const char *name, *unit;
    double fallback, minimum, maximum;
    const char *about;
} app_setting;

// clang-format off
#define SETTING_TANK {"tank_l", "L", 0, 0, 5000, "The tank's size; 0 if unknown"}
#define SETTING_BATTERY {"battery_kwh", "kWh", 0, 0, 5000, "The battery's size; 0 if unknown"}
#define SETTING_FUEL_PRICE {"fuel_price", "per L", 0, 0, 1e6, "The price of a litre of fuel"}
#define SETTING_ENERGY_PRICE {"energy_price", "per kWh", 0, 0, 1e6, "The price of a kWh"}
// clang-format on

/* A sum that reports give for any period, vehicle and driver. Its name is unique, says its unit,
 * and is the report's column. It is kept to a millionth. */
typedef struct {
    const char *name;
    int decimals; /* shown; negative for a sum that is no column */
} app_total;

typedef struct {
    const char *name;
    bool is_text;
} app_column;

/* GET /api/v1/vehicles/{name}/results/{type} lists them, with start, end, driver and these. */
typedef struct {
    const char *type;
    const app_column *columns; /* up to the first without a name */
} app_result_kind;

/* Left out where the text is empty, or the number is NAN. */
typedef struct {
    const char *name, *text;
    double number;
    int decimals;
} app_field;

#define FIELD_TEXT(name, text) ((app_field){name, text, 0, 0})
#define FIELD_NUMBER(name, number, decimals) ((app_field){name, NULL, number, decimals})
#define APP_FIELDS(...) ((const app_field[]){__VA_ARGS__, {0}})

/* Something with a start and an end. Its vehicle, type and start name it. */
typedef struct {
    const char *type;
    int64_t start_us, end_us;
    const char *driver;      /* may be NULL */
    const app_field *fields; /* up to the first without a name */
    int64_t lapses_us;       /* of one under way: it is over if nothing more is heard by then */
} app_result;

typedef struct app_call app_call;

/* Where a call's output goes. Applications use the three functions below. */
typedef struct {
    void (*event)(const app_call *call, int64_t time_us, const char *type, const app_field *fields);
    void (*result)(const app_call *call, const app_result *result);
    void (*total)(const app_call *call, size_t total, int64_t time_us, double amount);
} app_outlet;

struct app_call {
    uint32_t vehicle;
    const vehicle_view *view;
    void *state;
    const double *settings; /* in the order that the application lists them */
    void *shared;           /* see `app_environment`; may be NULL */

    const app_outlet *outlet;
    void *outlet_context;
};

/* The time may lie before the view's. The view's driver is added, unless a field is "driver". Time,
 * type and fields together are the event's id, so round numbers to what matters. */
static inline void app_emit_event(const app_call *call, int64_t time_us, const char *type,
                                  const app_field *fields)
{
    call->outlet->event(call, time_us, type, fields);
}

/* From `step`, once, when it is over; from `report_under_way` until then. */
static inline void app_emit_result(const app_call *call, const app_result *result)
{
    call->outlet->result(call, result);
}

/* Adds to the application's total of that index, for the view's driver, at a time up to the view's.
 */
static inline void app_add(const app_call *call, size_t total, int64_t time_us, double amount)
{
    if (amount != 0)
        call->outlet->total(call, total, time_us, amount);
}

/* Lists may be NULL, and end with a zeroed item. Any function may be NULL. */
typedef struct {
    const char *name;
    uint32_t version; /* raise it when the state's meaning changes: older states are then dropped */
    size_t state_size;
    const app_setting *settings;
    const app_total *totals;
    const app_result_kind *results;
    const char *const *event_types; /* from the vehicle, that it wants in its views */

    void (*step)(const app_call *call);
    /* After the newest view. Emits the results that have begun; changes no state. */
    void (*report_under_way)(const app_call *call);

    /* For what is fleet-wide and never revised: learners, and the picture of the present. These are
     * called only where `shared` is set, from any pipeline's thread, and must be quick. After a
     * crash, the last minute may be told twice. */

    /* The vehicle's newest view, whenever that changes, and when its pipeline is loaded. */
    void (*watch)(void *shared, uint32_t vehicle, const vehicle_view *view);
    /* Each event of any type or origin when it is first known, be it live, late or imported. */
    void (*hear_event)(void *shared, uint32_t vehicle, const vehicle_event *event);
    /* Each result of any application when it is first over. Its fields are all text. */
    void (*hear_result)(void *shared, uint32_t vehicle, const app_result *result);
} application;

/* Ends with NULL. */
extern const application *const APPLICATIONS[];
