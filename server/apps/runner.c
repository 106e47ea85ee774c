#include "server/apps/runner.h"

#include "common/driving/manoeuvre.h"
#include "server/apps/snapshot.h"

#include <assert.h>
#include <math.h>
#include <stdatomic.h>
#include <string.h>

/* Reading the clock costs as much as a step. A prime, so that no fleet's size picks the same few.
 */
enum { TIMED_VIEW = 31 };

/* One pass over the applications. */
typedef struct {
    app_runner *runner;
    size_t first_total;
    int64_t made_us;
    bool is_under_way;
} turn;

/* Where each application's settings and totals start. */
static struct {
    size_t settings[MAX_APPLICATIONS + 1], totals[MAX_APPLICATIONS + 1], count;
} starts;

__attribute__((constructor)) static void find_starts(void)
{
    starts.totals[0] = TOTAL_OF_EVENTS + 1;
    for (size_t i = 0; APPLICATIONS[i]; starts.count = ++i) {
        assert(i < MAX_APPLICATIONS);
        starts.settings[i + 1] = starts.settings[i];
        starts.totals[i + 1] = starts.totals[i];
        for (const app_setting *next = APPLICATIONS[i]->settings; next && next->name; next++)
            starts.settings[i + 1]++;
        for (const app_total *next = APPLICATIONS[i]->totals; next && next->name; next++)
            starts.totals[i + 1]++;
    }
}

static fusion *fusion_of(const app_runner *self)
{
    return (fusion *)self->memory.states;
}

app_runner *runner_new(const app_environment *environment, uint32_t vehicle, bytes saved)
{
    app_runner *self = memory_new(1, sizeof *self);
    self->environment = environment;
    self->vehicle = vehicle;
    self->memory =
        (runner_memory){NOT_BEGUN_US, NOT_BEGUN_US, .states = memory_new(1, states_size())};
    self->settings = memory_new(starts.settings[starts.count] + 1, sizeof(double));
    self->valid_until_us = NOT_BEGUN_US;
    snapshot_read(saved, &self->memory);
    return self;
}

void runner_note_hot(const app_runner *self, hot_set *hot)
{
    hot_set_add(hot, self, sizeof *self);
    hot_set_add(hot, self->memory.states, states_size());
    hot_set_add_array(hot, &self->waiting.inputs);
}

static void free_memory(runner_memory *memory)
{
    sum_table_clear(&memory->totals);
    free(memory->states);
}

void runner_free(app_runner *self)
{
    if (!self)
        return;
    free_memory(&self->memory);
    inbox_free(&self->waiting);
    outputs_clear(&self->outputs);
    free(self->scratch.items);
    free(self->settings);
    free(self);
}

void runner_save(const app_runner *self, buffer *saved)
{
    buffer_clear(saved);
    snapshot_write(&self->memory, saved);
}

static void look_up(app_runner *self, int64_t time_us)
{
    const app_directory *source = &self->environment->directory;
    uint64_t revision = source->context ? source->revision(source->context) : 0;
    if (revision == self->revision && time_us >= self->looked_up_us &&
        time_us < self->valid_until_us)
        return;
    self->revision = revision;
    self->looked_up_us = time_us;
    self->valid_until_us = INT64_MAX;
    memset(self->assigned_driver, 0, sizeof self->assigned_driver);
    if (source->context)
        source->driver(source->context, self->vehicle, time_us, self->assigned_driver,
                       &self->valid_until_us);
    double *value = self->settings;
    for (const application *const *app = APPLICATIONS; *app; app++)
        for (const app_setting *next = (*app)->settings; next && next->name; next++)
            *value++ = source->context ? source->setting(source->context, self->vehicle, time_us,
                                                         next, &self->valid_until_us)
                                       : next->fallback;
}

static void put_out(const turn *now, output_kind kind, const app_result *result)
{
    app_output output = {kind,           now->made_us,      result->start_us,
                         result->end_us, result->lapses_us, result->type};
    view_copy_name(output.driver, result->driver ? result->driver : "");
    output_encode(result, &output.body);
    array_push(&now->runner->outputs, output);
}

static void take_event(const app_call *call, int64_t time_us, const char *type,
                       const app_field *fields)
{
    const turn *now = call->outlet_context;
    const char *driver = call->view->driver;
    for (const app_field *field = fields; field && field->name; field++)
        if (field->text && strcmp(field->name, "driver") == 0)
            driver = field->text;
    put_out(now, OUTPUT_EVENT, &(app_result){type, time_us, time_us, driver, fields});
    app_output *event = &now->runner->outputs.items[now->runner->outputs.count - 1];
    event->type = NULL;
    sum_table_add(&now->runner->memory.totals, time_us, event->driver, TOTAL_OF_EVENTS, 1);
}

static void take_result(const app_call *call, const app_result *result)
{
    const turn *now = call->outlet_context;
    const app_result_kind *kind = app_result_named(result->type);
    assert(kind);
    app_result named = *result;
    named.type = kind->type;
    named.lapses_us = !now->is_under_way ? 0 : result->lapses_us ? result->lapses_us : INT64_MAX;
    put_out(now, OUTPUT_RESULT, &named);
}

static void take_total(const app_call *call, size_t total, int64_t time_us, double amount)
{
    const turn *now = call->outlet_context;
    sum_table_add(&now->runner->memory.totals, time_us, call->view->driver,
                  now->first_total + total, amount);
}

static void run_metered(app_meter *meter, size_t row, bool is_timed, void (*call)(const app_call *),
                        const app_call *arguments)
{
    atomic_store_explicit(&meter->running, (int)row + 1, memory_order_relaxed);
    int64_t began_us = is_timed ? meter->clock_us() : 0;
    call(arguments);
    if (is_timed)
        meter->busy_us[row] += (meter->clock_us() - began_us) * TIMED_VIEW;
    atomic_store_explicit(&meter->running, 0, memory_order_relaxed);
}

static void call_applications(turn now, const vehicle_view *view)
{
    static const app_outlet OUTLET = {take_event, take_result, take_total};
    const app_runner *self = now.runner;
    uint8_t *state = self->memory.states + state_room(sizeof(fusion));
    app_meter *meter = now.is_under_way ? NULL : self->environment->meter;
    bool is_timed = meter && ++meter->views % TIMED_VIEW == 0;
    for (size_t i = 0; APPLICATIONS[i]; state += state_room(APPLICATIONS[i++]->state_size)) {
        const application *app = APPLICATIONS[i];
        now.first_total = starts.totals[i];
        void (*call)(const app_call *) = now.is_under_way ? app->report_under_way : app->step;
        app_call arguments = {self->vehicle,
                              view,
                              state,
                              self->settings + starts.settings[i],
                              self->environment->shared[i],
                              &OUTLET,
                              &now};
        if (call && meter)
            run_metered(meter, i, is_timed, call, &arguments);
        else if (call)
            call(&arguments);
    }
}

static void put_out_totals(app_runner *self)
{
    for (size_t i = 0; i < self->memory.totals.count; i++) {
        const sum_row *row = &self->memory.totals.rows[i];
        app_output output = {OUTPUT_TOTALS, self->memory.slice_us, row->bucket_us};
        memcpy(output.driver, row->driver, sizeof output.driver);
        total_sums_write(&row->sums, &output.body);
        array_push(&self->outputs, output);
    }
}

static void begin_slice(app_runner *self, int64_t slice_us)
{
    put_out_totals(self);
    sum_table_clear(&self->memory.totals);
    self->memory.slice_us = self->memory.closed_us = slice_us;
    app_output output = {OUTPUT_STATE, slice_us};
    snapshot_write(&self->memory, &output.body);
    array_push(&self->outputs, output);
}

static void run_second(app_runner *self, int64_t second_us, fusion_second second)
{
    if (self->memory.slice_us == NOT_BEGUN_US || second_us >= self->memory.slice_us + BUCKET_US)
        begin_slice(self, time_floor(second_us, BUCKET_US));
    self->memory.closed_us = second_us + SECOND_US;
    look_up(self, second_us);
    second.assigned_driver = self->assigned_driver;
    fusion_step(fusion_of(self), &second);
    if (self->only_fuses)
        return;

    if (second.input_count > self->scratch.capacity)
        array_reserve(&self->scratch, second.input_count);
    for (size_t i = 0; i < second.input_count; i++)
        self->scratch.items[i] = second.inputs[i].sample;
    vehicle_view *view = &fusion_of(self)->view;
    view->samples = self->scratch.items;
    view->sample_count = second.input_count;
    view->events = second.events;
    view->event_count = second.event_count;
    call_applications((turn){self, .made_us = second_us}, view);
    view->samples = NULL;
    view->events = NULL;
    view->sample_count = view->event_count = 0;
}

static size_t run_seconds(app_runner *self, int64_t until_us, inbox_place *place)
{
    size_t count = 0;
    for (int64_t next_us; (next_us = inbox_next_us(&self->waiting, *place)) <= until_us - SECOND_US;
         count++)
        run_second(self, next_us, inbox_read(&self->waiting, place));
    return count;
}

size_t runner_advance(app_runner *self, int64_t until_us)
{
    inbox_place place = {0};
    size_t count = run_seconds(self, until_us, &place);
    inbox_drop(&self->waiting, place);
    return count;
}

void runner_preview(app_runner *self)
{
    runner_memory kept = self->memory;
    self->memory.totals = sum_table_copy(&kept.totals);
    self->memory.states = memory_copy(kept.states, states_size());
    run_seconds(self, INT64_MAX, &(inbox_place){0});
    const fusion *fused = fusion_of(self);
    if (fused->has_view) {
        look_up(self, time_floor(fused->view.time_us, SECOND_US));
        int64_t made_us = MAX(kept.closed_us, self->memory.closed_us - SECOND_US);
        call_applications((turn){self, .made_us = made_us, .is_under_way = true}, &fused->view);
    }
    put_out_totals(self);
    app_environment_show(self->environment, self->vehicle,
                         fused->has_view ? &fused->view : &(vehicle_view){0});
    free_memory(&self->memory);
    self->memory = kept;
    inbox_shrink(&self->waiting);
}

void runner_glance(app_runner *self)
{
    output_list kept = self->outputs;
    self->outputs = (output_list){0};
    runner_preview(self);
    outputs_clear(&self->outputs);
    self->outputs = kept;
}

void runner_end_slice(app_runner *self)
{
    runner_advance(self, INT64_MAX);
    put_out_totals(self);
    sum_table_clear(&self->memory.totals);
}

void runner_show(const app_runner *self)
{
    if (fusion_of(self)->has_view)
        app_environment_show(self->environment, self->vehicle, &fusion_of(self)->view);
}

bool runner_reads(const char *event_type)
{
    for (const application *const *app = APPLICATIONS; *app; app++)
        for (const char *const *type = (*app)->event_types; type && *type; type++)
            if (strcmp(*type, event_type) == 0)
                return true;
    return fusion_reads(event_type);
}

bool runner_input(const catalog *origin, view_signal signal, const sample *item,
                  const signal_def *def, double value, fusion_input *input)
{
    bool is_drift = item->quality == QUALITY_OUTLIER && item->flaw == FLAW_DRIFT;
    if (item->quality == QUALITY_OUTLIER && !is_drift)
        return false;
    bool is_valid = item->quality != QUALITY_INVALID && isfinite(value);
    uint8_t quality = !is_valid ? QUALITY_INVALID : is_drift ? QUALITY_MEASURED : item->quality;
    *input = (fusion_input){{item->time_us, is_valid ? value : 0, (uint8_t)signal, quality,
                             catalog_lists_query(origin, MANOEUVRE_TAG)},
                            item->sender,
                            is_drift,
                            MAX(def->period_us, def->longest_silence_us)};
    return true;
}
