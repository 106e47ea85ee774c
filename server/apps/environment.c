#include "server/apps/environment.h"

#include <string.h>

void app_environment_share(app_environment *self, const application *app, void *shared)
{
    for (size_t i = 0; APPLICATIONS[i]; i++)
        if (APPLICATIONS[i] == app)
            self->shared[i] = shared;
}

void app_environment_show(const app_environment *self, uint32_t vehicle, const vehicle_view *view)
{
    for (size_t i = 0; APPLICATIONS[i]; i++)
        if (APPLICATIONS[i]->watch && self->shared[i])
            APPLICATIONS[i]->watch(self->shared[i], vehicle, view);
}

const app_result_kind *app_result_named(const char *type)
{
    for (const application *const *app = APPLICATIONS; *app; app++)
        for (const app_result_kind *next = (*app)->results; next && next->type; next++)
            if (strcmp(next->type, type) == 0)
                return next;
    return NULL;
}

const app_setting *app_setting_named(const char *name)
{
    for (const application *const *app = APPLICATIONS; *app; app++)
        for (const app_setting *next = (*app)->settings; next && next->name; next++)
            if (strcmp(next->name, name) == 0)
                return next;
    return NULL;
}

const app_setting *app_setting_at(size_t index)
{
    for (const application *const *app = APPLICATIONS; *app; app++)
        for (const app_setting *next = (*app)->settings; next && next->name; next++)
            if (app_setting_named(next->name) == next && index-- == 0)
                return next;
    return NULL;
}
