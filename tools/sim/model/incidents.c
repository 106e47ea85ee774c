#include "common/base/clock.h"
#include "common/base/memory.h"
#include "tools/sim/model/noise.h"
#include "tools/sim/model/vehicle.h"

#define HARD_STOP_MPS2 7.0
#define HARD_STOP_FROM_MPS 10.0
#define PULL_OVER_MPS2 1.5
#define PULL_OVER_US (45 * SECOND_US) /* before a cue that needs it parked */
#define PARKED_BEFORE_US (32 * SECOND_US)
#define PARKED_AFTER_US (90 * SECOND_US)
#define MOST_TILT_PERCENT 9.0
#define THEFT_CHANCE 0.01 /* each time it parks */
#define LEAK_CHANCE 0.002
#define LEAK_L_PER_H 12.0

const char *const INCIDENT_NAMES[INCIDENT_NONE + 1] = {"hard-stop", "theft", "leak", "refuel"};

static const struct {
    const char *name;
    driver_style style;
    float hard_stops_per_h;
} STYLES[] = {
    {"calm", {0.9F, 1.1F, 1.2F, 1.4F}, 0.1F},
    {"moderate", {1.0F, 1.8F, 1.9F, 2.2F}, 0.7F},
    {"brisk", {1.15F, 2.7F, 2.7F, 3.2F}, 3},
};

static void witness(const sim_vehicle *vehicle, const char *name, double amount)
{
    const sim_incidents *self = &vehicle->incidents;
    if (self->plan->witness)
        self->plan->witness(self->plan->context,
                            &(incident){self->vehicle, vehicle->elapsed_us, name, amount});
}

static float varied(prng *random, float value)
{
    return value * (float)noise_between(random, 0.9, 1.1);
}

void sim_incidents_start(sim_vehicle *vehicle, const incident_plan *plan, uint32_t index)
{
    sim_incidents *self = &vehicle->incidents;
    if (!plan || (!plan->by_chance && plan->cue_count == 0))
        return;
    *self = (sim_incidents){plan, {vehicle->sensor_seed + 2}, index, .kind = INCIDENT_NONE};
    if (!plan->by_chance)
        return;
    size_t row = index % COUNT_OF(STYLES);
    driver_style *style = &vehicle->person.style;
    *style = STYLES[row].style;
    style->accel_mps2 = varied(&self->random, style->accel_mps2);
    style->brake_mps2 = varied(&self->random, style->brake_mps2);
    style->corner_mps2 = varied(&self->random, style->corner_mps2);
    self->hard_stops_per_h = STYLES[row].hard_stops_per_h;
    witness(vehicle, STYLES[row].name, 0);
}

static void expect(sim_incidents *self, incident_kind kind, int64_t due_us)
{
    self->kind = kind;
    self->due_us = due_us;
    self->has_begun = false;
}

static void follow_cues(sim_incidents *self, int64_t now_us)
{
    const incident_plan *plan = self->plan;
    while (self->next_cue < plan->cue_count && plan->cues[self->next_cue].vehicle != self->vehicle)
        self->next_cue++;
    if (self->next_cue == plan->cue_count)
        return;
    const incident_cue *cue = &plan->cues[self->next_cue];
    bool needs_parking = cue->kind == INCIDENT_THEFT || cue->kind == INCIDENT_REFUEL;
    if (now_us >= cue->at_us - (needs_parking ? PULL_OVER_US : 0)) {
        expect(self, cue->kind, cue->at_us);
        self->next_cue++;
    }
}

static void leave_to_chance(sim_vehicle *vehicle, double step_s)
{
    sim_incidents *self = &vehicle->incidents;
    bool is_parked = vehicle->person.activity == DRIVER_AWAY;
    double draw = prng_unit(&self->random), share = vehicle->engine.tank_l / POWERTRAIN_TANK_L;
    if (is_parked && !self->was_parked) {
        if (share < 0.25)
            expect(self, INCIDENT_REFUEL, 0);
        else if (draw < THEFT_CHANCE && share > 0.4 && self->leaking_l == 0)
            expect(self, INCIDENT_THEFT, 0);
        else if (draw > 1 - LEAK_CHANCE && share > 0.7 && self->leaking_l == 0)
            expect(self, INCIDENT_LEAK, 0);
    } else if (!is_parked && draw < self->hard_stops_per_h * step_s / 3600) {
        expect(self, INCIDENT_HARD_STOP, 0);
    }
    self->was_parked = is_parked;
}

/* The kerb that it ends a trip at may lie on a slope. */
static void tilt(sim_vehicle *vehicle, double step_s)
{
    sim_incidents *self = &vehicle->incidents;
    if (vehicle->speed_mps > 0) {
        self->tilt_percent = lag(self->tilt_percent, 0, step_s / 2);
    } else if (self->standing_us == 0 && vehicle->way.last_leg && vehicle->elapsed_us > MINUTE_US) {
        self->tilt_percent = noise_between(&self->random, -MOST_TILT_PERCENT, MOST_TILT_PERCENT);
        witness(vehicle, "slope", self->tilt_percent);
    }
}

static double stop_hard(sim_vehicle *vehicle, double wanted_mps2)
{
    sim_incidents *self = &vehicle->incidents;
    if (!self->has_begun && vehicle->speed_mps >= HARD_STOP_FROM_MPS) {
        self->has_begun = true;
        witness(vehicle, INCIDENT_NAMES[INCIDENT_HARD_STOP], HARD_STOP_MPS2);
    }
    if (self->has_begun && self->standing_us >= 2 * SECOND_US)
        self->kind = INCIDENT_NONE;
    return self->has_begun ? -HARD_STOP_MPS2 : wanted_mps2;
}

/* Stops, lets the fuel in or out, and waits a little. */
static double park_and_pump(sim_vehicle *vehicle, double step_s)
{
    sim_incidents *self = &vehicle->incidents;
    double *tank_l = &vehicle->engine.tank_l;
    bool is_theft = self->kind == INCIDENT_THEFT;
    bool is_due = vehicle->elapsed_us >= self->due_us;
    if (!self->has_begun && is_due && self->standing_us >= PARKED_BEFORE_US) {
        self->has_begun = true;
        self->left_l = is_theft ? MIN(noise_between(&self->random, 10, 14), *tank_l)
                                : MAX(0.9 * POWERTRAIN_TANK_L - *tank_l, 0);
        witness(vehicle, INCIDENT_NAMES[self->kind], self->left_l);
    } else if (self->left_l > 0) {
        double moved_l = MIN(self->left_l, (is_theft ? 1.5 : 0.6) * step_s);
        self->left_l -= moved_l;
        *tank_l = MAX(*tank_l + (is_theft ? -moved_l : moved_l), 0);
        self->due_us = vehicle->elapsed_us + PARKED_AFTER_US;
    } else if (self->has_begun && is_due) {
        self->kind = INCIDENT_NONE;
    }
    return -PULL_OVER_MPS2;
}

double sim_incidents_step(sim_vehicle *vehicle, double wanted_mps2, int64_t step_us)
{
    sim_incidents *self = &vehicle->incidents;
    double step_s = (double)step_us / SECOND_US;
    if (self->plan->by_chance)
        tilt(vehicle, step_s);
    self->standing_us = vehicle->speed_mps > 0 ? 0 : self->standing_us + step_us;
    double leaked_l = MIN(self->leaking_l, LEAK_L_PER_H * step_s / 3600);
    self->leaking_l -= leaked_l;
    vehicle->engine.tank_l = MAX(vehicle->engine.tank_l - leaked_l, 0);

    if (self->kind == INCIDENT_NONE)
        follow_cues(self, vehicle->elapsed_us);
    if (self->kind == INCIDENT_NONE && self->plan->by_chance)
        leave_to_chance(vehicle, step_s);
    if (self->kind == INCIDENT_LEAK) {
        self->leaking_l = MIN(2 * LEAK_L_PER_H, vehicle->engine.tank_l);
        self->kind = INCIDENT_NONE;
        witness(vehicle, INCIDENT_NAMES[INCIDENT_LEAK], self->leaking_l);
    }
    return self->kind == INCIDENT_NONE        ? wanted_mps2
           : self->kind == INCIDENT_HARD_STOP ? stop_hard(vehicle, wanted_mps2)
                                              : park_and_pump(vehicle, step_s);
}
