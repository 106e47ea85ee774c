/* The sections [demand] and [pricing] of the server's config; server.conf describes each key. */
#pragma once

#include "common/config/ini_file.h"
#include "server/apps/demand/advice.h"
#include "server/apps/demand/pricing.h"

typedef struct {
    char time_zone[64];
    advice_settings advice;
    pricing_settings pricing;
} demand_settings;

#define DEMAND_DEFAULTS ((demand_settings){"UTC", ADVICE_DEFAULTS, PRICING_DEFAULTS})

/* Their target is a demand_settings. */
extern const ini_key DEMAND_KEYS[], PRICING_KEYS[];
