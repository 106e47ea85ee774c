/* What history knows of people: who was on duty, whose positions are withheld off duty, and how to
 * find and remove one driver's data. It follows history.h's rules. Ranges do not include their end,
 * and drivers' names match in either ASCII letter case.
 */
#pragma once

#include "server/store/history.h"

enum { DUTY_NAME_SIZE = 64 };

/* Stands for a duty_on or duty_off event, and is deleted with it. */
typedef struct {
    uint32_t vehicle;
    int64_t time_us;
    uint64_t event_id;
    bool is_on;
    char driver[DUTY_NAME_SIZE];
} duty_mark;

typedef ARRAY(duty_mark) duty_list;

void history_put_duty(history *self, const duty_mark *mark);
/* Appends the last duty_on up to that time, all from there to it, and the first after it. */
void history_list_duty_around(history *self, uint32_t vehicle, int64_t time_us, duty_list *marks);
/* Appends the driver's duty_on marks. */
void history_list_duty_starts(history *self, const char *driver, duty_list *marks);

void history_set_withholding(history *self, uint32_t vehicle, bool withholds);
bool history_withholds(history *self, uint32_t vehicle);
bool history_withholds_any(history *self);
void history_list_withholding(history *self, vehicle_list *vehicles);

/* Of all vehicles, those whose bytes hold the text. It reads every event. */
void history_search_events(history *self, const char *text,
                           void (*take)(void *context, const stored_event *event), void *context);
/* From every source. */
void history_replace_event_body(history *self, const stored_event *event);
void history_delete_event(history *self, const stored_event *event);

bool history_has_samples(history *self, uint32_t vehicle, int64_t from_us, int64_t to_us);
/* Appends the chains of any kind that may hold something of the range. */
void history_list_chains_touching(history *self, uint32_t vehicle, int64_t from_us, int64_t to_us,
                                  chain_list *chains);
void history_delete_events(history *self, uint32_t vehicle, int64_t from_us, int64_t to_us);
/* Deletes the frozen slices that start in the range, with their totals. The next run over them then
 * retracts all that they made. */
void history_delete_frozen_slices(history *self, uint32_t vehicle, int64_t from_us, int64_t to_us);
/* Whether applications have ever run for the vehicle, as far as their results are kept. */
bool history_has_slices(history *self, uint32_t vehicle);
/* Those that start in the range. */
void history_delete_results(history *self, uint32_t vehicle, int64_t from_us, int64_t to_us);
/* The vehicle's results and totals that carry the driver's name. */
void history_delete_driver_results(history *self, uint32_t vehicle, const char *driver);
