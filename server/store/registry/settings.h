/* Numbers that are set for the fleet, a group or a vehicle, each from some time on. */
#pragma once

#include "common/base/memory.h"
#include "server/store/registry/configs.h"

enum { MAX_SETTING_ROWS = 1000000 };

#define SINCE_EVER_US INT64_MIN

typedef struct {
    char name[NAME_SIZE];
    config_target target;
    int64_t from_us;
    double value; /* NAN, when putting, removes all that the target has of that name */
} setting_row;

typedef ARRAY(setting_row) setting_rows;

/* Each replaces what its target had of that name from its time on. */
registry_result registry_put_settings(registry *self, const setting_row *rows, size_t count,
                                      error *err);
/* Appends them all: by name, vehicle, group and time. */
registry_result registry_list_settings(registry *self, setting_rows *rows, error *err);
