#include "tests/sim/gateway.h"

#include "tests/support/fake_fleet.h"

#include <inttypes.h>
#include <stdio.h>
#include <sys/stat.h>

#define FAREWELL_US (2 * SECOND_US)
/* The agent turns every second. Where it has nothing to do, the simulation leaves turns out. */
#define DOZE_CONNECTED_US (10 * MINUTE_US)
#define DOZE_UNCONNECTED_US (10 * SECOND_US)

static void write_text(const char *path, const char *text)
{
    FILE *file = fopen(path, "we");
    if (!file || fchmod(fileno(file), 0600) != 0 || fputs(text, file) < 0 || fclose(file) != 0)
        violate("set-up", "cannot write %s", path);
}

/* The address is only parsed: no socket is ever opened. */
static void install(const gateway *self)
{
    const gateway_settings *settings = &self->settings;
    link_key key = fake_key(self->vehicle, 1);
    char secret[2 * KEY_MAX_SIZE + 1];
    hex_format((bytes){key.secret, key.size}, secret);
    char *config =
        text_format("[vehicle]\nname = %s\n[uplink]\nserver = coaps://127.0.0.1\nkey = %s\n"
                    "flush = %" PRId64 "s\nmax_backoff = %" PRId64 "s\n"
                    "[spool]\npath = spool.db\nmax_size = %" PRId64 "kB\n"
                    "[can can0]\ndbc = van.dbc\n%s",
                    self->machine.name, secret, settings->flush_us / SECOND_US,
                    settings->max_backoff_us / SECOND_US, settings->spool_size / 1000, BUS_SIGNALS);
    char *dbc_path = text_format("%s/van.dbc", self->machine.folder);
    write_text(self->config_path, config);
    write_text(dbc_path, BUS_DBC);
    free(dbc_path);
    free(config);
}

gateway *gateway_new(uint32_t vehicle, gateway_settings settings)
{
    gateway *self = memory_new(1, sizeof *self);
    *self = (gateway){vehicle, settings, .tick_us = NEVER_US, .wake_us = world.now_us};
    machine_init(&self->machine, text_format("v%u", vehicle), VEHICLE);
    self->machine.knows_date = chance(0.5);
    path_init(&self->path, vehicle);
    self->bus = bus_start(settings.bus_period_us, settings.noise_frames);
    self->config_path = text_format("%s/agent.conf", self->machine.folder);
    array_push(&self->options.configs, self->config_path);
    install(self);
    return self;
}

static void start_agent(gateway *self)
{
    core_settings settings = {&self->options, prng_next(&world.random) | 1, self->machine.boot,
                              clock_boot_us()};
    self->run = ledger_start_run(&self->machine, self->vehicle, settings.epoch);
    self->farewell_until_us = 0;
    error err;
    if (!(self->core = core_new(&settings, &(int){0}, &err)))
        violate("progress", "%s cannot start: %s", self->machine.name, err.text);
    self->plan_version = core_plan_version(self->core);
    self->link = (dtls_link){&self->path, self->run};
    link_prepare(&self->link);
    self->uplink = uplink_new(self->core);
    uplink_turn(self->uplink, 0, -1);
}

static void take_frame(void *context, const reading *frame)
{
    const gateway *self = context;
    if (self->core && !self->farewell_until_us)
        core_take(self->core, frame);
}

static void tick_bus(gateway *self)
{
    if (world.now_us < self->tick_us)
        return;
    bus_tick(&self->bus, machine_now(&self->machine).steady_us, take_frame, self);
    self->tick_us += self->bus.period_us;
    self->tick_us = self->tick_us < self->drives_until_us ? self->tick_us : NEVER_US;
    if (!self->core || self->farewell_until_us)
        return;
    ledger_give_serial(self->run);
    world.outcome->driving_s += (uint64_t)(self->bus.period_us / SECOND_US);
    if (chance(0.01))
        core_report(self->core, "door_open", (event_field[]){{0}});
}

static void turn_uplink(gateway *self, int64_t until_us)
{
    int64_t now_us = uplink_turn(self->uplink, until_us, -1), wait_us = self->link.wait_us;
    if (wait_us == SECOND_US && until_us == NEVER_US && self->link.news.phase == LINK_UP)
        wait_us = MIN(exchange_due_us(core_exchange(self->core)) - now_us, DOZE_CONNECTED_US);
    else if (wait_us == SECOND_US && until_us == NEVER_US && self->link.news.phase == LINK_DOWN)
        wait_us = DOZE_UNCONNECTED_US;
    self->wake_us = world.now_us + MAX(wait_us, 1);
}

static void say_farewell(gateway *self)
{
    const exchange *sender = core_exchange(self->core);
    if (exchange_is_flowing(sender) && !exchange_is_drained(sender) &&
        clock_boot_us() < self->farewell_until_us) {
        turn_uplink(self, self->farewell_until_us);
        return;
    }
    uplink_free(self->uplink);
    core_free(self->core);
    self->core = NULL;
}

static void turn_agent(void *context)
{
    gateway *self = context;
    if (!self->core)
        start_agent(self);
    tick_bus(self);
    if (self->farewell_until_us) {
        say_farewell(self);
        return;
    }
    int64_t now_us = clock_boot_us();
    if (core_flush_is_due(self->core, now_us)) {
        core_flush(self->core, now_us);
        ledger_check_flush(self->run);
        core_commit(self->core);
        self->machine.is_recovering = false;
    }
    bool is_busy = self->run->unsynced_from_us || self->run->synced_count < self->run->all.count;
    turn_uplink(self, is_busy ? core_next_flush_us(self->core) : NEVER_US);
    if (core_is_urgent(self->core))
        self->wake_us = MIN(self->wake_us, world.now_us + SECOND_US);
    if (self->plan_version != core_plan_version(self->core))
        strike(CONFIG_CHANGE, VEHICLE);
    self->plan_version = core_plan_version(self->core);
}

static void run(gateway *self, void (*work)(void *context))
{
    ending how = machine_run(&self->machine, work, self);
    if (!how && self->core)
        return;
    self->core = NULL;
    if (self->run)
        ledger_end_run(self->run, self->settings.flush_us);
    self->wake_us = world.now_us + spread(SECOND_US, MAX(self->longest_rest_us, SECOND_US));
    if (!how && chance(0.5))
        machine_power_off(&self->machine);
}

int64_t gateway_due_us(const gateway *self)
{
    int64_t due_us = MIN(MIN(self->wake_us, self->tick_us), path_due_us(&self->path, SERVER));
    return self->core ? MIN(due_us, self->machine.doom.deadline_us) : due_us;
}

static void prepare_start(gateway *self)
{
    if (!self->machine.boot && chance(0.5)) {
        disk_copy(&self->machine.disk, &self->image, self->machine.folder);
        self->runs_in_image = ledger_runs.count;
    }
    if (!self->machine.boot)
        machine_boot(&self->machine);
    self->machine.is_recovering = true;
    if (self->machine.doom.how || chance(self->relapse))
        machine_doom(&self->machine, chance(0.7) ? ENDS_BY_CUT : ENDS_BY_KILL, MINUTE_US);
}

void gateway_turn(gateway *self)
{
    if (self->core || world.now_us >= self->wake_us) {
        if (!self->core)
            prepare_start(self);
        run(self, turn_agent);
        return;
    }
    tick_bus(self);
    for (datagram unheard; path_receive(&self->path, SERVER, &unheard);)
        buffer_free(&unheard.data);
}

void gateway_drive(gateway *self, int64_t duration_us)
{
    self->tick_us = MIN(self->tick_us, world.now_us + between(1, SECOND_US));
    self->drives_until_us = MAX(self->drives_until_us, world.now_us + duration_us);
}

static void finish_agent(void *context)
{
    gateway *self = context;
    self->farewell_until_us = clock_boot_us() + FAREWELL_US;
    self->wake_us = world.now_us;
    core_tick(self->core, clock_boot_us());
    self->run->began_finishing = true;
    core_finish(self->core, true);
    self->run->has_finished = self->run->synced_count == self->run->all.count;
    ledger_check_flush(self->run);
}

void gateway_stop(gateway *self)
{
    if (self->core && !self->farewell_until_us)
        run(self, finish_agent);
}

static void pull_plug(void *context)
{
    (void)context;
    machine_end(ENDS_BY_CUT);
}

void gateway_reflash(gateway *self, bool with_old_image)
{
    if (!self->run)
        return;
    if (self->core)
        run(self, pull_plug);
    machine_power_off(&self->machine);
    with_old_image &= self->image.files.count > 0;
    strike(with_old_image ? OLD_IMAGE : REFLASH, VEHICLE);
    machine_replace_disk(&self->machine, with_old_image ? &self->image : &(disk){0});
    install(self);
    self->run->is_last_on_card = true;
    for (size_t i = 0; i < ledger_runs.count; i++) {
        agent_run *earlier = ledger_runs.items[i];
        bool is_own = earlier->vehicle == self->vehicle;
        earlier->is_wiped |= is_own;
        earlier->is_in_old_image |= is_own && with_old_image && i < self->runs_in_image;
    }
}

bool gateway_is_drained(const gateway *self)
{
    return self->core && !self->farewell_until_us && !core_is_urgent(self->core) &&
           self->run->synced_count == self->run->all.count && !self->run->unsynced_from_us &&
           exchange_is_flowing(core_exchange(self->core)) &&
           exchange_is_drained(core_exchange(self->core));
}
