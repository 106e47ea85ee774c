#include "server/tracking/past.h"

#include "server/apps/tracking.h"
#include "server/store/results.h"
#include "server/stream/archive/playback.h"

typedef struct {
    const past_source *source;
    fleet_table *table;
    app_environment environment; /* in which only that table watches */
    int64_t time_us;
    buffer state;
} reading;

static void play_up_to_the_time(reading *self, uint32_t vehicle)
{
    const past_source *source = self->source;
    int64_t slice_us = self->time_us;
    if (!history_find_slice(source->store, vehicle, &slice_us, &self->state) ||
        self->state.size == 0)
        return;
    app_runner *runner = runner_new(&self->environment, vehicle, buffer_bytes(&self->state));
    playback *samples = playback_open(
        &(playback_order){source->store, source->catalogs, source->fill_limit_us, runner, slice_us,
                          MIN(self->time_us + 1, slice_us + BUCKET_US)});
    while (playback_step(samples, &(int64_t){0}) == SCAN_MORE)
        outputs_clear(&runner->outputs);
    playback_close(samples);
    runner_advance(runner, INT64_MAX);
    runner_show(runner);
    runner_free(runner);
}

/* The next slice starts from the last view before it. A vehicle that has said nothing since is as
 * it is now. False where neither tells. */
static bool look_up_at_slice_start(reading *self, uint32_t vehicle)
{
    if (history_find_next_slice(self->source->store, vehicle, self->time_us, &self->state)) {
        app_runner *runner = runner_new(&self->environment, vehicle, buffer_bytes(&self->state));
        runner_show(runner);
        runner_free(runner);
    } else {
        fleet_table_copy(self->table, self->source->present, vehicle);
    }
    if (fleet_table_get(self->table, vehicle, self->time_us, NULL).time_us <= self->time_us)
        return true;
    fleet_table_forget(self->table, vehicle);
    return false;
}

fleet_table *past_read(const past_source *source, const uint32_t *vehicles, size_t count,
                       int64_t *time_us, error *err)
{
    bool is_exact = count <= PAST_EXACT_VEHICLES;
    if (!is_exact)
        *time_us = time_floor(*time_us, BUCKET_US);
    reading self = {source, fleet_table_new_like(source->present), {*source->directory}, *time_us};
    app_environment_share(&self.environment, &TRACKING_APP, fleet_table_taker(self.table));
    for (size_t i = 0; i < count && !history_has_failed(source->store); i++)
        if (is_exact || !look_up_at_slice_start(&self, vehicles[i]))
            play_up_to_the_time(&self, vehicles[i]);
    buffer_free(&self.state);
    if (history_check(source->store, err))
        return self.table;
    fleet_table_free(self.table);
    return NULL;
}
