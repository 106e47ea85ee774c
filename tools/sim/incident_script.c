#include "tools/sim/incident_script.h"

#include "common/base/clock.h"
#include "common/config/quantity.h"

#include <inttypes.h>
#include <string.h>

static bool read_cue(const char *text, uint32_t vehicle_count, incident_cue *cue, error *err)
{
    char *copy = text_copy(text), *rest = copy;
    const char *number = strsep(&rest, ":"), *name = strsep(&rest, "@");
    int64_t vehicle = 0;
    int kind = 0;
    bool ok = (rest || error_set(err, "expected N:KIND@TIME, such as 2:theft@40s")) &&
              parse_integer(number, 1, vehicle_count, &vehicle, err) &&
              parse_choice(name, INCIDENT_NAMES, &kind, err) &&
              parse_duration(rest, &cue->at_us, err);
    cue->vehicle = (uint32_t)(vehicle - 1);
    cue->kind = (incident_kind)kind;
    free(copy);
    return ok || error_prefix(err, "--stage %.60s", text);
}

static int by_time(const void *a, const void *b)
{
    const incident_cue *first = a, *second = b;
    return (first->at_us > second->at_us) - (first->at_us < second->at_us);
}

bool incident_script_read(incident_script *self, uint32_t vehicle_count, error *err)
{
    size_t count = self->stages.count;
    bool ok = count <= SCRIPT_MAX_CUES || error_set(err, "--stage: at most %d", SCRIPT_MAX_CUES);
    for (size_t i = 0; ok && i < count; i++)
        ok = read_cue(self->stages.items[i], vehicle_count, &self->cues[i], err);
    free(self->stages.items);
    self->stages = (word_list){0};
    self->plan.cues = self->cues;
    self->plan.cue_count = ok ? count : 0;
    qsort(self->cues, self->plan.cue_count, sizeof *self->cues, by_time);
    return ok;
}

static void write_truth(void *context, const incident *truth)
{
    const incident_script *self = context;
    fprintf(self->truth.file, "%s-%" PRIu32 ",%.2f,%s,%.1f\n", self->prefix, truth->vehicle + 1,
            (double)(self->start_us + truth->at_us) / SECOND_US, truth->name, truth->amount);
}

bool incident_script_open(incident_script *self, const char *prefix, int64_t start_us, error *err)
{
    self->prefix = prefix;
    self->start_us = start_us;
    if (!sim_output_open(&self->truth, err))
        return false;
    if (self->truth.file) {
        fputs("vehicle,time,incident,amount\n", self->truth.file);
        self->plan.witness = write_truth;
        self->plan.context = self;
    }
    return true;
}

bool incident_script_close(incident_script *self, error *err)
{
    return sim_output_close(&self->truth, err);
}
