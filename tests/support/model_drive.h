/* A live agent core on simulated time, joined to a model of the server by a model of a mobile link.
 * The vehicle sends one frame ten times a second; its signal Test.Seconds counts the true seconds.
 */
#pragma once

#include "agent/core/core.h"
#include "common/base/random.h"

#define TRUE_START_US (INT64_C(1800000000) * SECOND_US) /* 2027-01-15 */

typedef struct {
    int64_t due_us;
    uint8_t token;
    bool upward;
    buffer payload;
} model_datagram;

typedef struct {
    Wire__Record *record;
    int64_t received_us; /* true time */
} model_record;

typedef struct {
    stream_id id;
    ARRAY(model_record) records; /* by number - 1; zeroed where missing */
    uint64_t through;
} model_stream;

typedef struct {
    /* For the test to set at any time. */
    bool online, driving;
    double loss;
    int64_t bytes_per_second; /* upward */

    core *core;
    agent_options options;
    char *config_path;
    uint64_t epoch, boot;
    int64_t true_us, boot_us; /* now, and when this boot began */
    int64_t link_free_us;
    bool connected;
    prng random;
    ARRAY(model_datagram) flying;
    ARRAY(model_stream) streams;
    uint64_t ip_bytes;
} model_drive;

/* `config` comes after the enrolment and the bus. Starts driving, and offline. */
model_drive *model_drive_new(const char *config);
void model_drive_free(model_drive *self);

void model_drive_run(model_drive *self, int64_t duration_us);
/* Loses what is not committed, stays off for a while, and boots again. */
void model_drive_cut_power(model_drive *self, int64_t off_us);

typedef struct {
    int64_t time_us;  /* UTC, as the server would place it */
    int64_t true_us;  /* to the second, from its value */
    int64_t delay_us; /* until the server had it */
    Wire__Lane lane;
    bool estimated;
} model_sample;

typedef ARRAY(model_sample) model_samples;

/* Those of Test.Seconds that the server has, in order of true time. Free the items. */
model_samples model_drive_samples(const model_drive *self);
/* The last event of this type that the server has, or NULL. */
const model_record *model_drive_event(const model_drive *self, const char *type);
