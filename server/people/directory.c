#include "server/people/directory.h"

#include "common/base/log.h"
#include "server/store/registry/drivers.h"
#include "server/store/registry/tokens.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>

const app_setting WITHHOLD_OFF_DUTY = {
    "withhold_off_duty", "", 0, 0, 1, "1 hides positions from each duty_off to the next duty_on"};

typedef struct {
    char name[NAME_SIZE];
    vehicle_set members;
} group;

typedef struct {
    setting_rows rows;
    ARRAY(group) groups; /* those that have a setting, by name */
} contents;

struct directory {
    registry *registry;
    _Atomic uint64_t revision;
    pthread_mutex_t loading;
    pthread_rwlock_t lock; /* guards `held` */
    contents held;
};

const app_setting *directory_setting_at(size_t index)
{
    return index == 0 ? &WITHHOLD_OFF_DUTY : app_setting_at(index - 1);
}

static void free_contents(contents *self)
{
    for (size_t i = 0; i < self->groups.count; i++)
        free(self->groups.items[i].members.items);
    free(self->groups.items);
    free(self->rows.items);
}

static int by_name(const void *a, const void *b)
{
    return strcasecmp(a, b); /* a group starts with its name */
}

static const group *find_group(const contents *self, const char *name)
{
    return self->groups.count
               ? bsearch(name, self->groups.items, self->groups.count, sizeof(group), by_name)
               : NULL;
}

static void list_groups(contents *self)
{
    for (size_t i = 0; i < self->rows.count; i++) {
        group named = {0};
        snprintf(named.name, sizeof named.name, "%s", self->rows.items[i].target.group);
        if (*named.name)
            array_push(&self->groups, named);
    }
    if (self->groups.count == 0)
        return;
    group *groups = self->groups.items;
    qsort(groups, self->groups.count, sizeof *groups, by_name);
    size_t distinct = 1;
    for (size_t i = 1; i < self->groups.count; i++)
        if (by_name(&groups[i], &groups[distinct - 1]) != 0)
            groups[distinct++] = groups[i];
    self->groups.count = distinct;
}

static bool load(contents *self, registry *source, error *err)
{
    bool is_read = registry_list_settings(source, &self->rows, err) == REGISTRY_OK;
    list_groups(self);
    for (size_t i = 0; is_read && i < self->groups.count; i++) {
        group *next = &self->groups.items[i];
        is_read = registry_add_members(source, next->name, &next->members, err) == REGISTRY_OK;
    }
    return is_read;
}

bool directory_reload(directory *self, error *err)
{
    pthread_mutex_lock(&self->loading);
    contents other = {0};
    bool is_loaded = load(&other, self->registry, err);
    if (is_loaded) {
        pthread_rwlock_wrlock(&self->lock);
        contents fresh = other;
        other = self->held;
        self->held = fresh;
        pthread_rwlock_unlock(&self->lock);
        self->revision += fresh.rows.count > 0 || other.rows.count > 0;
    }
    free_contents(&other);
    pthread_mutex_unlock(&self->loading);
    return is_loaded;
}

void directory_touch(directory *self)
{
    self->revision++;
}

directory *directory_open(registry *source, error *err)
{
    directory *self = memory_new(1, sizeof *self);
    self->registry = source;
    self->revision = 1;
    pthread_mutex_init(&self->loading, NULL);
    pthread_rwlock_init(&self->lock, NULL);
    if (directory_reload(self, err))
        return self;
    directory_close(self);
    return NULL;
}

void directory_close(directory *self)
{
    if (!self)
        return;
    free_contents(&self->held);
    pthread_rwlock_destroy(&self->lock);
    pthread_mutex_destroy(&self->loading);
    free(self);
}

/* The first row of that name and vehicle, or where it would be. Groups and the fleet have 0. */
static size_t seek(const setting_rows *rows, const char *name, uint32_t vehicle)
{
    size_t low = 0;
    for (size_t high = rows->count; low < high;) {
        size_t middle = (low + high) / 2;
        int order = strcmp(rows->items[middle].name, name);
        if (order < 0 || (order == 0 && rows->items[middle].target.vehicle < vehicle))
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static bool is_for(const contents *self, const setting_row *row, uint32_t vehicle)
{
    return !*row->target.group ||
           vehicle_set_has(&find_group(self, row->target.group)->members, vehicle);
}

/* Among the rows of one vehicle, or those of no vehicle: the fleet's come first, then each group's.
 */
static const setting_row *find_among(const contents *self, uint32_t owner, uint32_t vehicle,
                                     int64_t time_us, const char *name, int64_t *until_us)
{
    const setting_row *best = NULL;
    for (size_t i = seek(&self->rows, name, owner), end = seek(&self->rows, name, owner + 1);
         i < end; i++) {
        const setting_row *row = &self->rows.items[i];
        if (!is_for(self, row, vehicle))
            continue;
        if (row->from_us > time_us)
            *until_us = MIN(*until_us, row->from_us);
        else if (!best || !*best->target.group ||
                 !strcasecmp(best->target.group, row->target.group))
            best = row;
    }
    return best;
}

static bool find(directory *self, uint32_t vehicle, int64_t time_us, const char *name,
                 setting_row *found, int64_t *until_us)
{
    pthread_rwlock_rdlock(&self->lock);
    const setting_row *row = find_among(&self->held, vehicle, vehicle, time_us, name, until_us);
    row = row ? row : find_among(&self->held, 0, vehicle, time_us, name, until_us);
    if (row)
        *found = *row;
    pthread_rwlock_unlock(&self->lock);
    return row != NULL;
}

bool directory_find(directory *self, uint32_t vehicle, int64_t time_us, const char *name,
                    setting_row *found)
{
    return find(self, vehicle, time_us, name, found, &(int64_t){INT64_MAX});
}

bool directory_has(directory *self, const config_target *target, const char *name)
{
    pthread_rwlock_rdlock(&self->lock);
    const setting_rows *rows = &self->held.rows;
    size_t index = seek(rows, name, target->vehicle), end = seek(rows, name, target->vehicle + 1);
    while (index < end && strcasecmp(rows->items[index].target.group, target->group) != 0)
        index++;
    pthread_rwlock_unlock(&self->lock);
    return index < end;
}

static uint64_t get_revision(void *context)
{
    return ((directory *)context)->revision;
}

static void get_driver(void *context, uint32_t vehicle, int64_t time_us,
                       char driver[VIEW_NAME_SIZE], int64_t *until_us)
{
    assignment found;
    error err;
    if (registry_assignment_at(((directory *)context)->registry, vehicle, time_us, &found, &err) !=
        REGISTRY_OK) {
        log_error("%s; vehicle %u goes without its driver for a minute", err.text, vehicle);
        found = (assignment){.to_us = time_us + MINUTE_US};
    }
    view_copy_name(driver, found.driver);
    *until_us = MIN(*until_us, found.to_us);
}

static double get_setting(void *context, uint32_t vehicle, int64_t time_us,
                          const app_setting *setting, int64_t *until_us)
{
    setting_row row;
    return find(context, vehicle, time_us, setting->name, &row, until_us) ? row.value
                                                                          : setting->fallback;
}

app_directory directory_for_apps(directory *self)
{
    return (app_directory){self, get_revision, get_driver, get_setting};
}
