/* Feeds the fleet's learners: measures the driving style of each quarter of an hour, and passes on
 * those and the trips. Its shared object is a `learner_feed`. See docs/learning.md. */
#pragma once

#include "server/apps/app.h"
#include "server/apps/learn/drift.h"
#include "server/apps/learn/kmeans.h"
#include "server/apps/sums.h"

extern const application LEARNING_APP;

/* A style's coordinates: how hard the driver typically speeds up, brakes and corners. */
extern const char *const STYLE_MEASURES[KMEANS_DIMENSIONS];
extern const char *const STYLE_NAMES[KMEANS_GROUPS];

typedef struct {
    void (*take_style)(void *context, const kmeans_point *style);
    void (*take_trip)(void *context, uint32_t vehicle, const drift_trip *trip, bool is_electric);
    void *context;
} learner_feed;

/* Of any period's totals. False where they hold too little driving. */
bool style_of_totals(const total_sums *totals, kmeans_point *style);
