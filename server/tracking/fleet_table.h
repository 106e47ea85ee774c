/* Where every vehicle is now, and what it is doing: a table in memory, which the tracking
 * application keeps current. Safe from any thread. Reads no clock.
 *
 * Readers take a copy, about 48 bytes a vehicle, so a slow one never holds up a pipeline.
 */
#pragma once

#include "server/apps/tracking.h"
#include "server/journal/partition.h"

typedef enum {
    STATUS_MOVING,
    STATUS_IDLE,
    STATUS_PARKED,
    STATUS_SILENT, /* never heard, or it fell silent without having parked */
    STATUS_COUNT,
} fleet_status;

/* Ends with NULL. */
extern const char *const FLEET_STATUS_NAMES[];

/* A parked vehicle sends nothing, so it is given this long. */
#define PARKED_SILENCE_US (7 * DAY_US)

typedef struct {
    double latitude, longitude;
    int64_t time_us, position_us; /* of its newest data, and of its newest fix */
    uint32_t vehicle;
    float speed_kmh, heading; /* NAN where unknown */
    uint8_t status;           /* a fleet_status */
    bool has_data, has_position;
    bool is_free; /* it has a position and no order, and is on duty or else not switched off */
} whereabouts;

typedef ARRAY(whereabouts) whereabouts_list;

/* What changes seldom. */
typedef struct {
    char driver[VIEW_NAME_SIZE], order[VIEW_NAME_SIZE];
    char trouble_codes[VIEW_MAX_CODES][VIEW_CODE_SIZE];
    view_duty duty;
    view_order order_stage;
} vehicle_errand;

typedef struct fleet_table fleet_table;

fleet_table *fleet_table_new(int64_t silent_after_us);
/* An empty one with the same settings. */
fleet_table *fleet_table_new_like(const fleet_table *model);
void fleet_table_free(fleet_table *self);

/* For TRACKING_APP to share. */
view_taker *fleet_table_taker(fleet_table *self);
void fleet_table_put(fleet_table *self, uint32_t vehicle, const vehicle_view *view);
void fleet_table_forget(fleet_table *self, uint32_t vehicle);
void fleet_table_copy(fleet_table *self, fleet_table *source, uint32_t vehicle);

/* Replaces what `rows` holds with a row for each vehicle that has data, in order of their ids. */
void fleet_table_list(fleet_table *self, int64_t now_us, whereabouts_list *rows);
/* `errand` may be NULL. */
whereabouts fleet_table_get(fleet_table *self, uint32_t vehicle, int64_t now_us,
                            vehicle_errand *errand);

/* In a cluster, each node's table also mirrors the rows of the others' vehicles. */

typedef void fleet_source(void *context);

/* Before the first update. */
void fleet_table_set_source(fleet_table *self, fleet_source *fetch, void *context);
/* Call it before reading. It may wait for other nodes. */
void fleet_table_update(fleet_table *self);
/* Counts as no change. */
void fleet_table_mirror(fleet_table *self, const whereabouts *row, const vehicle_errand *errand);

typedef struct {
    partition_set partitions;
    uint64_t after;        /* a change */
    uint32_t next_vehicle; /* to start from; it is moved on, and to 0 at the end */
    size_t most;
} fleet_changes;

typedef void fleet_row_taker(void *context, const whereabouts *row, const vehicle_errand *errand);

/* Hands over rows as they were put, with the table locked. Gives the number of the last change. */
uint64_t fleet_table_read_changes(fleet_table *self, fleet_changes *wanted, fleet_row_taker *take,
                                  void *context);
