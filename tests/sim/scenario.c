#include "tests/sim/scenario.h"

#define DRAIN_LIMIT_US (2 * HOUR_US)
#define CLOCK_PATIENCE_US                                                                          \
    (25 * HOUR_US) /* then the server has estimated a boot's missing clock                         \
                    */

typedef struct {
    const char *name;
    double share; /* of the seeds */
    gateway_settings gateways;
    uint32_t most_vehicles;
    int drives;
    int64_t longest_drive_us, longest_rest_us, longest_trouble_us;
} profile;

static const profile PROFILES[] = {
    {"minutes at the usual rates",
     0.84,
     {2 * SECOND_US, 12 * SECOND_US, 256000000, SECOND_US},
     MAX_VEHICLES,
     1,
     150 * SECOND_US,
     0,
     90 * SECOND_US},
    {"a day at low rates",
     0.11,
     {30 * SECOND_US, 10 * MINUTE_US, 256000000, 5 * SECOND_US},
     2,
     3,
     15 * MINUTE_US,
     18 * HOUR_US,
     6 * HOUR_US},
    {"a flood into a small spool",
     0.047,
     {5 * SECOND_US, 12 * SECOND_US, 100000, SECOND_US, 100},
     1,
     1,
     5 * MINUTE_US,
     0,
     8 * MINUTE_US},
    {"a flood past the agent's memory",
     0.003,
     {5 * SECOND_US, 12 * SECOND_US, 4000000, SECOND_US, 700},
     1,
     1,
     8 * MINUTE_US,
     0,
     HOUR_US},
};

/* The product draws on chance too. What is planned does not depend on how much, so a seed keeps its
 * faults when the product changes. */
static prng schedule;

static void draw_on_schedule(void)
{
    world.random.state = prng_next(&schedule);
}

/* By the golden ratio, so that any few dozen seeds in a row have about the right shares. */
static const profile *choose_profile(uint64_t seed)
{
    const profile *chosen = PROFILES;
    double left = (double)(seed * UINT64_C(0x9E3779B97F4A7C15)) / 0x1p64;
    while ((left -= chosen->share) > 0 && chosen + 1 < PROFILES + COUNT_OF(PROFILES))
        chosen++;
    trace("%s", chosen->name);
    return chosen;
}

static stream_settings choose_stream_settings(const profile *kind)
{
    stream_settings settings = STREAM_DEFAULTS;
    bool is_long = kind->longest_rest_us > 0;
    settings.checkpoint_us = is_long ? 5 * MINUTE_US : spread(10 * SECOND_US, MINUTE_US);
    settings.compact_after_us = is_long ? HOUR_US : spread(30 * SECOND_US, 10 * MINUTE_US);
    settings.feed_age_us = is_long ? DAY_US : settings.feed_age_us;
    if (chance(0.2))
        settings.late_samples_per_turn = 1;
    return settings;
}

static fleet *make_fleet(const profile *kind)
{
    fleet *self = memory_new(1, sizeof *self);
    self->longest_trouble_us = kind->longest_trouble_us;
    double breadth = 0.3 + 0.7 * prng_unit(&world.random), relapse = chance(0.5) ? 0.4 : 0;
    for (fault each = 0; each < FAULT_COUNT; each++)
        self->allows[each] = chance(breadth);
    self->server = cloud_new(choose_stream_settings(kind));
    self->server->longest_rest_us = kind->longest_trouble_us / 8;
    self->server->relapse = relapse;
    self->vehicle_count = chance(0.6) ? 1 : (uint32_t)between(1, kind->most_vehicles);
    for (uint32_t i = 0; i < self->vehicle_count; i++) {
        gateway *unit = self->gateways[i] = gateway_new(i + 1, kind->gateways);
        unit->longest_rest_us = MIN(kind->longest_trouble_us / 8, MINUTE_US);
        unit->relapse = relapse;
        self->server->vehicles[i + 1].path = &unit->path;
    }
    return self;
}

/* Jumps from each thing that is due to the next. */
static void pass(const fleet *self, int64_t duration_us)
{
    for (int64_t until_us = world.now_us + duration_us;;) {
        gateway *first = NULL;
        int64_t due_us = cloud_due_us(self->server);
        for (uint32_t i = 0; i < self->vehicle_count; i++) {
            int64_t own_us = gateway_due_us(self->gateways[i]);
            first = own_us < due_us ? self->gateways[i] : first;
            due_us = MIN(due_us, own_us);
        }
        world.now_us = CLAMP(due_us, world.now_us, until_us);
        if (due_us > until_us)
            break;
        if (first)
            gateway_turn(first);
        else
            cloud_turn(self->server);
    }
    draw_on_schedule();
}

static void pass_with_faults(fleet *self, int64_t duration_us, int64_t fault_count)
{
    int64_t until_us = world.now_us + duration_us;
    for (; fault_count > 0; fault_count--) {
        /* Some come in bursts, so that one strikes while another is being recovered from. */
        int64_t most_us = 2 * (until_us - world.now_us) / (fault_count + 1);
        pass(self, between(0, chance(0.3) ? MIN(most_us, 3 * SECOND_US) : most_us));
        faults_inflict(self);
        draw_on_schedule();
    }
    pass(self, until_us - world.now_us);
    world.outcome->vehicle_s += self->vehicle_count * (uint64_t)(duration_us / SECOND_US);
}

static void drive(const fleet *self, int64_t duration_us)
{
    for (uint32_t i = 0; i < self->vehicle_count; i++)
        gateway_drive(self->gateways[i], duration_us);
}

/* A flood is there to be shed, which takes an outage; past memory, also a failing disk. */
static void cut_off(const fleet *self, const profile *kind, int64_t duration_us)
{
    gateway *unit = self->gateways[0];
    pass(self, between(0, duration_us / 8));
    unit->path.from[VEHICLE].cut_until_us = world.now_us + between(duration_us / 2, duration_us);
    if (kind->gateways.spool_size > 1000000) {
        unit->machine.disk.troubles[FAILED_WRITE].until_us = world.now_us + duration_us;
        unit->machine.disk.troubles[FAILED_WRITE].chance = 1;
    }
}

static void drain(const fleet *self)
{
    int64_t deadline_us = world.now_us + DRAIN_LIMIT_US;
    for (uint32_t i = 0; i < self->vehicle_count; i++) {
        while (!gateway_is_drained(self->gateways[i]) || !self->server->ingest) {
            if (world.now_us > deadline_us)
                violate("progress", "v%u never delivers what it has", i + 1);
            pass(self, SECOND_US);
        }
    }
}

static void restart_agents(const fleet *self)
{
    drain(self);
    for (uint32_t i = 0; i < self->vehicle_count; i++)
        gateway_stop(self->gateways[i]);
    drain(self);
}

static void settle_backend(void *context)
{
    backend *server = context;
    backend_settle(server);
    world.now_us +=
        server->settings.checkpoint_us; /* a whole sweep, which estimates missing clocks */
    backend_settle(server);
    ledger_check_marks();
}

static void calm_down(fleet *self)
{
    faults_lift(self);
    /* Applications leave what is dated in the future until the vehicle's data gets there. */
    if (self->has_stepped_clocks) {
        restart_agents(self);
        pass(self, 2 * LONGEST_CLOCK_ERROR_US);
        drive(self, 10 * SECOND_US);
        pass(self, 15 * SECOND_US);
    }
    restart_agents(self); /* for their last counters */
    fleet alone = {self->server};
    world.now_us += CLOCK_PATIENCE_US;
    pass(&alone, 3 * self->server->backend.settings.checkpoint_us);
    machine_doom(&self->server->machine, ENDS_BY_CUT, 0);
    pass(&alone, 2 * SECOND_US);
    world.outcome->struck[POWER_CUT][SERVER]--; /* every seed has this one */
    machine_run(&self->server->machine, settle_backend, &self->server->backend);
}

fleet *scenario_play(uint64_t seed)
{
    schedule = (prng){prng_next(&world.random)};
    const profile *kind = choose_profile(seed);
    fleet *self = make_fleet(kind);
    for (int i = 0; i < kind->drives; i++) {
        int64_t drive_us = between(kind->longest_drive_us / 3, kind->longest_drive_us);
        drive(self, drive_us);
        if (kind->gateways.noise_frames)
            cut_off(self, kind, drive_us);
        pass_with_faults(self, drive_us, between(2, 24 / kind->drives));
        if (kind->longest_rest_us)
            pass_with_faults(self, between(0, kind->longest_rest_us), between(0, 3));
    }
    calm_down(self);
    return self;
}
