#include "server/tracking/census.h"

#include <string.h>

static void assigned_at(const app_directory *directory, uint32_t vehicle, int64_t time_us,
                        char driver[VIEW_NAME_SIZE])
{
    memset(driver, 0, VIEW_NAME_SIZE);
    if (directory->context)
        directory->driver(directory->context, vehicle, time_us, driver, &(int64_t){INT64_MAX});
}

whereabouts fleet_moment_get(const fleet_moment *self, uint32_t vehicle, vehicle_errand *errand)
{
    whereabouts row = fleet_table_get(self->table, vehicle, self->time_us, errand);
    if (!errand)
        return row;
    char now[VIEW_NAME_SIZE], when_heard[VIEW_NAME_SIZE];
    assigned_at(self->directory, vehicle, self->time_us, now);
    assigned_at(self->directory, vehicle, row.time_us, when_heard);
    if (*now || *when_heard)
        memcpy(errand->driver, now, sizeof now);
    return row;
}

static bool is_found(const char *search, const vehicle_names *names, const char *driver)
{
    const char *const texts[] = {names->name, names->plate, names->vin, names->model, driver};
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        if (strcasestr(texts[i], search))
            return true;
    return false;
}

census census_take(const fleet_moment *fleet, const uint32_t *vehicles, size_t count,
                   const census_filter *filter)
{
    census taken = {0};
    array_reserve(&taken.rows, count + 1);
    for (size_t i = 0; i < count; i++) {
        vehicle_errand errand;
        whereabouts row = fleet_moment_get(fleet, vehicles[i], filter->search ? &errand : NULL);
        if (filter->search &&
            !is_found(filter->search, name_list_get(fleet->names, vehicles[i]), errand.driver))
            continue;
        taken.count++;
        taken.free_count += row.is_free;
        taken.by_status[row.status]++;
        if (!filter->statuses || filter->statuses & 1u << row.status)
            array_push(&taken.rows, row);
    }
    return taken;
}
