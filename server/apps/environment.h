/* What the server lends its applications. It is set up before the stream starts. */
#pragma once

#include "server/apps/app.h"

enum { MAX_APPLICATIONS = 16 };

/* Who drives, and what is set. Safe from any thread, and never waits for the disk. Each look-up
 * lowers `*until_us` to the time at which its answer ends. After a change, raise the revision, and
 * then ask for the stretch to be recomputed: see server/stream/recompute.h. */
typedef struct {
    void *context; /* NULL: no assignments, and every setting has its fallback */
    uint64_t (*revision)(void *context);
    /* Leaves `driver` empty if none is assigned. */
    void (*driver)(void *context, uint32_t vehicle, int64_t time_us, char driver[VIEW_NAME_SIZE],
                   int64_t *until_us);
    double (*setting)(void *context, uint32_t vehicle, int64_t time_us, const app_setting *setting,
                      int64_t *until_us);
} app_directory;

/* What each application costs, for the monitor. Starts zeroed but for the clock. */
typedef struct {
    int64_t (*clock_us)(void);
    _Atomic uint64_t views;
    _Atomic int running;                       /* its row of APPLICATIONS plus 1, or 0 */
    _Atomic int64_t busy_us[MAX_APPLICATIONS]; /* estimated from some of the views */
} app_meter;

/* Starts zeroed. */
typedef struct {
    app_directory directory;
    app_meter *meter;               /* may be NULL */
    void *shared[MAX_APPLICATIONS]; /* by row of APPLICATIONS */
} app_environment;

/* Gives an application its fleet-wide object, such as the fences, which guards itself against
 * threads. What `step` reads of it for a past time should not change. */
void app_environment_share(app_environment *self, const application *app, void *shared);

/* To the applications that watch. A zeroed view says that the vehicle was erased. */
void app_environment_show(const app_environment *self, uint32_t vehicle, const vehicle_view *view);

/* NULL where no application has results of that type. */
const app_result_kind *app_result_named(const char *type);

/* The settings of all applications, each name once. NULL past the last, or for an unknown name. */
const app_setting *app_setting_at(size_t index);
const app_setting *app_setting_named(const char *name);
