#include "tests/sim/scenario.h"

static int64_t trouble_ends_us(const fleet *self)
{
    return world.now_us + spread(SECOND_US, self->longest_trouble_us);
}

static double share(double most)
{
    return chance(0.3) ? 0 : most * prng_unit(&world.random);
}

static void trouble_disk(fleet *self, machine *victim, fault kind)
{
    int64_t until_us = victim->disk.troubles[kind].until_us = trouble_ends_us(self);
    victim->disk.troubles[kind].chance =
        kind == FULL_DISK ? 1 : (double[]){0.01, 0.05, 0.3, 1}[between(0, 3)];
    if (kind == FULL_DISK && victim->disk.side == SERVER && chance(0.3))
        self->server->lacks_room_until_us = until_us; /* it has noticed in time */
}

static void partition(const fleet *self, network_path *path)
{
    int64_t until_us = trouble_ends_us(self), ways = chance(0.6) ? AT_BOTH : between(1, AT_SERVER);
    for (side sender = 0; sender < SIDE_COUNT; sender++)
        if (ways >> sender & 1)
            path->from[sender].cut_until_us = until_us;
}

static void step_clock(machine *victim)
{
    int64_t error_us = spread(SECOND_US, LONGEST_CLOCK_ERROR_US);
    victim->clock_error_us = chance(0.5) ? error_us : -error_us;
    if (victim->disk.side == SERVER) /* an agent's counts once it has stepped its own time */
        strike(CLOCK_STEP, SERVER);
}

static void restart(cloud *server, gateway *unit, side where)
{
    if (where == SERVER ? server->ingest != NULL : unit->core != NULL)
        strike(RESTART, where);
    if (where == SERVER)
        cloud_stop(server);
    else
        gateway_stop(unit);
}

static void push_config(cloud *server, const gateway *unit)
{
    buffer ini = {0};
    bus_invent_config(&ini);
    cloud_push_config(server, unit->vehicle, buffer_text(&ini));
    buffer_free(&ini);
}

void faults_inflict(fleet *self)
{
    /* As often as they are listed. */
    static const fault MENU[] = {
        LOSS,      DELAY,        DUPLICATE,   PARTITION,   PARTITION,   NAT_CHANGE,    CLOCK_STEP,
        FULL_DISK, FAILED_WRITE, FAILED_SYNC, FAILED_SYNC, FAILED_READ, POWER_CUT,     POWER_CUT,
        POWER_CUT, KILL,         RESTART,     REFLASH,     OLD_IMAGE,   CONFIG_CHANGE, STALL,
    };
    fault kind = POWER_CUT;
    for (int tries = 0; tries == 0 || (tries < 20 && !self->allows[kind]); tries++)
        kind = MENU[between(0, COUNT_OF(MENU) - 1)];
    gateway *unit = self->gateways[between(0, self->vehicle_count - 1)];
    machine *victim = chance(0.5) ? &self->server->machine : &unit->machine;
    trace("in store for %s or v%u's link: %s", victim->name, unit->vehicle, fault_meaning(kind));
    switch (kind) {
    case LOSS:
        unit->path.loss = share(0.5);
        break;
    case DELAY:
        unit->path.delay = share(0.5);
        break;
    case DUPLICATE:
        unit->path.duplication = share(0.5);
        break;
    case PARTITION:
        partition(self, &unit->path);
        break;
    case NAT_CHANGE:
        path_move(&unit->path);
        break;
    case CLOCK_STEP:
        step_clock(victim);
        self->has_stepped_clocks = true;
        break;
    case POWER_CUT:
    case KILL:
        machine_doom(victim, kind == KILL ? ENDS_BY_KILL : ENDS_BY_CUT,
                     spread(4 * SECOND_US, MINUTE_US));
        break;
    case RESTART:
        restart(self->server, unit, victim->disk.side);
        break;
    case REFLASH:
    case OLD_IMAGE:
        if (chance(0.4))
            gateway_reflash(unit, kind == OLD_IMAGE);
        break;
    case CONFIG_CHANGE:
        push_config(self->server, unit);
        break;
    case STALL:
        self->server->stalled_until_us = trouble_ends_us(self);
        break;
    default:
        trouble_disk(self, victim, kind);
    }
}

static void heal(machine *patient)
{
    for (fault kind = 0; kind < FAULT_COUNT; kind++)
        patient->disk.troubles[kind].until_us = 0;
    patient->doom.how = ENDS_NOT;
    patient->doom.deadline_us = NEVER_US;
    patient->clock_error_us = 0;
}

void faults_lift(fleet *self)
{
    cloud *server = self->server;
    trace("all faults end");
    heal(&server->machine);
    server->relapse = 0;
    server->longest_rest_us = server->stalled_until_us = server->lacks_room_until_us = 0;
    for (uint32_t i = 0; i < self->vehicle_count; i++) {
        gateway *unit = self->gateways[i];
        heal(&unit->machine);
        unit->relapse = unit->path.loss = unit->path.delay = unit->path.duplication = 0;
        unit->longest_rest_us = 0;
        unit->path.from[VEHICLE].cut_until_us = unit->path.from[SERVER].cut_until_us = 0;
    }
}
