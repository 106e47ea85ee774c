/* Finds harsh manoeuvres and possible crashes. The agent runs it at the sensors' full rate, and the
 * server for vehicles that do not. docs/driving.md gives the method.
 *
 * Samples come in order of time, or nearly so. A manoeuvre is told once, some 3 s after it ends; a
 * shock at once. Does no I/O and reads no clock.
 */
#pragma once

#include "common/driving/inertia.h"
#include "common/driving/kinematics.h"
#include "common/driving/limits.h"

/* Among a catalog's query tags: the vehicle itself looked for manoeuvres in these samples. */
#define MANOEUVRE_TAG UINT64_C(1)

typedef enum {
    SENSED_ACCEL_X,
    SENSED_ACCEL_Y,
    SENSED_ACCEL_Z,
    SENSED_SPEED,
    SENSED_GNSS_SPEED,
    SENSED_HEADING,
    SENSED_COUNT,
} sensed_signal;

typedef enum {
    MANOEUVRE_BRAKING,
    MANOEUVRE_ACCELERATION,
    MANOEUVRE_CORNERING,
    MANOEUVRE_UNDIRECTED, /* nothing shows which way the vehicle faces */
    MANOEUVRE_CRASH,
    MANOEUVRE_KIND_COUNT,
} manoeuvre_kind;

/* The events' types, by kind; ends with NULL. */
extern const char *const MANOEUVRE_TYPES[MANOEUVRE_KIND_COUNT + 1];

typedef struct {
    int64_t time_us;
    manoeuvre_kind kind;
    double peak_mps2;
    double speed_kmh;   /* as it began; NAN if unknown */
    const char *source; /* "accelerometer", "speed", "gnss_speed" or "heading" */
} manoeuvre;

typedef struct {
    const harsh_limits *limits;
    void (*take)(void *context, const manoeuvre *found);
    void *context;
} manoeuvre_sink;

/* Findings with no calm between them. The one furthest past its limit stands for all. */
typedef struct {
    int64_t start_us, last_us, peak_us;
    float excess, peak_mps2, speed_mps, start_mps;
    float along_mps2, across_mps2; /* what speed and heading showed around the peak */
    uint8_t kind, source;          /* a manoeuvre_kind and a sensed_signal */
    bool is_open, is_told, has_direction, is_glitch;
} harsh_episode;

typedef struct {
    int64_t wheels_us, gnss_us; /* when each last gave a speed; 0 for not lately */
    float wheels_kmh;
    uint8_t coarse_steps; /* of the wheels' speed, since its last quick one */
    bool uses_wheels;
} speed_sources;

/* Plain bytes that depend on the last minutes alone. Starts zeroed. */
typedef struct {
    inertia inertia;
    kinematics motion;
    speed_sources speeds;
    harsh_episode episode;
    int64_t now_us, accel_us, fast_until_us;
    float along_mps2, across_mps2; /* the latest estimates */
} manoeuvre_finder;

void manoeuvre_take(manoeuvre_finder *self, int64_t time_us, sensed_signal signal, double value,
                    const manoeuvre_sink *sink);
/* Tells what is over by `now_us`, though no sample came. */
void manoeuvre_advance(manoeuvre_finder *self, int64_t now_us, const manoeuvre_sink *sink);
/* Tells what is under way, which is then not told again. */
void manoeuvre_flush(manoeuvre_finder *self, const manoeuvre_sink *sink);
