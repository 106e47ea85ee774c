/* Capture orders, and what vehicles say about the orders that they were given. */
#pragma once

#include "server/ingest/fleet.h"
#include "server/store/registry.h"
#include "server/store/registry/tokens.h"

typedef struct {
    uint64_t id;
    uint32_t duration_s; /* 0 stops a capture */
    char ids[CAPTURE_IDS_SIZE];
    int64_t ordered_us, taken_us; /* the latter is 0 until the vehicle names the order */
} capture_order;

/* Replaces the vehicle's last order. */
registry_result registry_order_capture(registry *self, uint32_t vehicle, uint32_t duration_s,
                                       const char *ids, int64_t now_us, error *err);
registry_result registry_last_capture(registry *self, uint32_t vehicle, capture_order *order,
                                      error *err);

typedef struct {
    uint32_t vehicle;
    int64_t time_us;
    /* It shook hands with this key, or 0. A next key becomes the current one, which is retired. */
    uint32_t generation;
    bool has_running;
    link_running running;
} vehicle_report;

/* In one commit, and none where they hold no news. */
registry_result registry_note_reports(registry *self, const vehicle_report *reports, size_t count,
                                      error *err);
/* The configs that the vehicle last named, and since when it has said so. */
registry_result registry_last_running(registry *self, uint32_t vehicle, link_running *running,
                                      int64_t *since_us, error *err);
/* Adds those that last said that they had refused a config. */
registry_result registry_list_refusers(registry *self, vehicle_set *refusers, error *err);
