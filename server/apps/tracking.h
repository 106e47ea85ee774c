/* The tracking application: hands on each vehicle's newest view. Share a view_taker with it. */
#pragma once

#include "server/apps/app.h"

typedef struct {
    void (*take)(void *context, uint32_t vehicle, const vehicle_view *view);
    void *context;
} view_taker;

extern const application TRACKING_APP;
