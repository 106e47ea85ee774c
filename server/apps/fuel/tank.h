/* Tells real changes in a tank from slosh, slopes and what the engine burns; see docs/fuel.md.
 *
 * Within a stop the slope stays the same, so settled readings are compared with each other. Across
 * a stop the driving before is compared with the driving after, where slopes average out.
 */
#pragma once

#include "server/apps/fuel/gauge.h"
#include "server/apps/view.h"

/* Readings this far apart may have a whole stop, or a whole drive, between them. */
#define TANK_SPARSE_US (100 * SECOND_US)

/* Where a change was seen, and who answers for it. */
typedef struct {
    int64_t time_us;
    double latitude, longitude;
    char driver[VIEW_NAME_SIZE];
    uint8_t duty; /* a view_duty */
    bool has_place;
} tank_scene;

/* What is known of the fuel that was burnt. */
typedef enum { BURN_BOUNDED, BURN_NONE, BURN_MEASURED } burn_evidence;

typedef struct {
    const tank_scene *scene;
    int64_t interval_us; /* since the reading before; 0 for the first */
    double level;        /* this and all other levels are in percent */
    double burnt;        /* since the reading before; the most it can be, if only bounded */
    burn_evidence evidence;
    bool knows_motion, has_moved, is_moving;
    bool follows_silence; /* the interval is far longer than the one before */
} tank_reading;

typedef enum { TANK_REFUEL, TANK_DROP, TANK_LEAK } tank_change_kind;

typedef struct {
    tank_change_kind kind;
    const tank_scene *scene;
    double from, to, amount;
    burn_evidence evidence;
} tank_change;

typedef struct {
    double least_change, most_burn_per_hour;
    void (*take_change)(const void *context, const tank_change *change);
    /* What the level fell by, apart from those changes. Noise makes single amounts negative. */
    void (*take_use)(const void *context, double amount);
    const void *context;
} tank_sink;

/* The level in a stop, from when it left `from` faster than an engine can burn. */
typedef struct {
    int64_t shown_us, moved_us; /* when it had gone half the least change; when it last went on */
    float from, mark, burnt;
    bool is_open, is_shown, is_sudden, crosses_silence;
    uint8_t evidence;
} tank_shift;

typedef struct {
    int64_t start_us;
    tank_scene scene;
    tank_shift shift;
    float before, first, level; /* while driving; when it had settled; now */
    float follower;             /* goes after the level, as fast as an engine can burn */
    float burnt, parked_from;
    uint8_t readings;
    bool is_open, has_moved, hides_driving, is_told;
} tank_stop;

/* A stop that has ended, and waits for enough driving to be judged. */
typedef struct {
    tank_scene scene;
    float before, burnt;
    float change; /* that its own readings showed; 0 if too little */
    bool is_open, is_brief;
    uint8_t evidence;
} tank_doubt;

/* Plain bytes. Starts zeroed. */
typedef struct {
    gauge gauge;
    tank_stop stop;
    tank_doubt doubt;
    float booked;                /* the level up to which use has been given out */
    float leak_from, leak_burnt; /* of the driving since; 0 while nothing is measured */
    int64_t leak_period_us, leak_quiet_until_us;
} tank;

void tank_take(tank *self, const tank_reading *reading, const tank_sink *sink);
