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

static bool is_found(const fleet_moment *fleet, uint32_t vehicle, const census_filter *filter)
{
    const vehicle_names *names = name_list_get(fleet->names, vehicle);
    const char *const texts[] = {names->name, names->plate, names->vin, names->model};
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        if (strcasestr(texts[i], filter->search))
            return true;
    vehicle_errand errand;
    fleet_table_get(fleet->table, vehicle, fleet->time_us, &errand);
    if (!strcasestr(errand.driver, filter->search) && !vehicle_set_has(&filter->assigned, vehicle))
        return false;
    fleet_moment_get(fleet, vehicle, &errand);
    return strcasestr(errand.driver, filter->search);
}

census census_take(const fleet_moment *fleet, const uint32_t *vehicles, size_t count,
                   const census_filter *filter)
{
    census taken = {0};
    array_reserve(&taken.rows, count + 1);
    for (size_t i = 0; i < count; i++) {
        if (filter->search && !is_found(fleet, vehicles[i], filter))
            continue;
        whereabouts row = fleet_moment_get(fleet, vehicles[i], NULL);
        taken.count++;
        taken.free_count += row.is_free;
        taken.by_status[row.status]++;
        if (!filter->statuses || filter->statuses & 1u << row.status)
            array_push(&taken.rows, row);
    }
    return taken;
}
