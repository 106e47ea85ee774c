/* A stored event with all that the API shows of it: its driver, place, verdict and relevance. */
#pragma once

#include "proto/record.pb-c.h"
#include "server/api/request.h"
#include "server/apps/learn/relevance.h"
#include "server/apps/view.h"
#include "server/store/learned.h"

/* By event_verdict; ends with NULL. */
extern const char *const VERDICT_NAMES[];

/* The classifier's place in history. */
learner_row relevance_row(relevance *model);

typedef struct {
    judged_event judged; /* without its body */
    Wire__Event *body;
    char driver[VIEW_NAME_SIZE];
    double latitude, longitude; /* NAN if unknown */
} fleet_event;

/* False, and a failure of `store`, where it does not decode. */
bool fleet_event_open(fleet_event *self, history *store, const judged_event *judged);
void fleet_event_close(fleet_event *self);

/* Fills in the driver and place: from its fields, else from what the applications and the
 * assignments know. */
void fleet_event_situate(fleet_event *self, history *store, const app_directory *directory);

/* These two need it situated. The traits borrow from it. */
event_traits fleet_event_traits(const fleet_event *self);
void fleet_event_put(const fleet_event *self, const char *vehicle, const relevance *model,
                     buffer *out);
