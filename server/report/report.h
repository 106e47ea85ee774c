/* Reports: the applications' running totals, summed by period and by vehicle, driver or fleet. */
#pragma once

#include "server/apps/sums.h"
#include "server/report/time_zone.h"
#include "server/store/history.h"
#include "server/store/registry.h"

enum { REPORT_MAX_ROWS = 100000 };

/* An end of the span that the report chooses: the newest data, and a month of days, a quarter of
 * weeks or a year of months before it. */
#define REPORT_DEFAULT_US INT64_MIN

typedef enum { BY_VEHICLE, BY_DRIVER, BY_FLEET } report_subject;

/* By period_kind and report_subject; each ends with NULL. */
extern const char *const PERIOD_NAMES[], *const SUBJECT_NAMES[];

typedef struct {
    uint32_t id;
    char name[NAME_SIZE];
} report_vehicle;

typedef ARRAY(report_vehicle) report_vehicles;

typedef struct {
    period_kind period;
    report_subject by;
    const time_zone *zone;
    int64_t from_us, to_us; /* `to_us` is not included; both are widened to whole periods */
    const char *driver;     /* only this one's; may be NULL */
    report_vehicles vehicles;
} report_query;

/* Appends all vehicles, or a group's. */
bool report_list_vehicles(registry *source, const char *group, report_vehicles *vehicles,
                          error *err);

typedef struct {
    int64_t start_us, end_us;
    char *name; /* the vehicle or driver; "" for the fleet, and for no driver */
    total_sums sums;
} report_row;

typedef struct {
    report_query query;       /* with the span that it covers */
    ARRAY(report_row *) rows; /* by period, then name; none without data */
    total_sums sums;          /* of all rows */
    bool is_too_long;
} report;

/* Borrows what the query points at. Costs about a microsecond for each quarter of an hour in which
 * a vehicle was in use. End it with report_free, also after a failure. */
bool report_build(report *self, history *store, const report_query *query, error *err);
void report_free(report *self);

typedef enum { REPORT_JSON, REPORT_CSV, REPORT_HTML } report_format;

/* Appends. */
void report_spell(const report *self, report_format format, buffer *out);
