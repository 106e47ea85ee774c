#include "tools/sim/fleet/fleet.h"

#include "common/base/log.h"
#include "common/cli/progress.h"
#include "tools/sim/fleet/member.h"
#include "tools/sim/fleet/wheel.h"

#include <inttypes.h>

#define FIRST_CONNECTION_GAP_US 250 /* so that a run does not open with a storm of handshakes */
#define SETTING_OFF_GAP_US 600
#define MAX_BACKOFF_US (30 * SECOND_US)
#define SILENCE_WARNING_US (5 * SECOND_US)
#define LONGEST_WAIT_US (200 * MILLISECOND_US)

/* Between looks at the network, so that replies are read also when the fleet runs behind. */
enum { MAX_TIMERS_IN_A_ROW = 64 };

typedef enum { DRIVING, WAITING, DONE, STAGE_COUNT } stage;

typedef struct {
    const fleet_settings *settings;
    drive_plan plan;
    member_commons commons;
    member *members;
    ARRAY(gateway *) originals;
    stage *stages;
    uint32_t in_stage[STAGE_COUNT];
    wheel *timers;
    int64_t began_us, all_drove_us; /* the second: when no vehicle last stood waiting */
    bool has_warned;
    progress line;
} fleet;

static int64_t driven_us(const fleet *self)
{
    double scaled_us = (double)(self->commons.now_us - self->began_us + 1) * self->settings->speed;
    scaled_us += (double)self->settings->past_us;
    return (int64_t)MIN(scaled_us,
                        (double)(self->settings->plan.duration_us + drive_flush_us(&self->plan)));
}

static int64_t real_time_us(const fleet *self, int64_t drive_us)
{
    if (drive_us == INT64_MAX)
        return INT64_MAX;
    int64_t ahead_us = MAX(drive_us - self->settings->past_us, 0);
    return self->began_us + (int64_t)((double)ahead_us / self->settings->speed);
}

static void set_stage(fleet *self, uint32_t index, stage next)
{
    self->in_stage[self->stages[index]]--;
    self->stages[index] = next;
    self->in_stage[next]++;
}

static void serve(fleet *self, uint32_t index)
{
    member *vehicle = &self->members[index];
    gateway_drive(vehicle->gateway, driven_us(self));
    if (gateway_is_done(vehicle->gateway)) {
        member_hang_up(vehicle);
        set_stage(self, index, DONE);
        return;
    }
    int64_t send_us = member_send(vehicle);
    int64_t flush_us = real_time_us(self, gateway_due_us(vehicle->gateway));
    set_stage(self, index, flush_us == INT64_MAX ? WAITING : DRIVING);
    wheel_set(self->timers, index, MIN(send_us, flush_us));
}

static void foresee(void *context, uint32_t index)
{
    hot_set_prefetch(&((fleet *)context)->members[index].hot);
}

static void serve_due(fleet *self)
{
    uint32_t due[MAX_TIMERS_IN_A_ROW];
    size_t count = 0;
    while (count < COUNT_OF(due) && wheel_pop(self->timers, self->commons.now_us, &due[count]))
        prefetch_block(&self->members[due[count++]], sizeof(member));
    for (size_t i = 0; i < count; i++) {
        if (i + 1 < count)
            foresee(self, due[i + 1]);
        serve(self, due[i]);
    }
}

static void take_datagram(void *context, uint32_t index, bytes datagram)
{
    fleet *self = context;
    self->commons.now_us = clock_boot_us();
    member_receive(&self->members[index], datagram);
    serve(self, index);
}

/* In a live run, the twins of one drive after another connect and set off, so that a large fleet
 * does not begin with a backlog. Neighbours by number are no twins, which would flatter a server.
 */
static bool sets_off_in_turn(const fleet_settings *settings)
{
    return settings->drive_count > 0 && settings->past_us == 0 && settings->speed == 1;
}

/* From the start of the run. */
static int64_t first_connection_us(const fleet_settings *settings, uint32_t index)
{
    if (!sets_off_in_turn(settings))
        return (int64_t)index * FIRST_CONNECTION_GAP_US;
    uint32_t drives = settings->drive_count, twins = (settings->vehicle_count - 1) / drives + 1;
    return ((int64_t)(index % drives) * twins + index / drives) * SETTING_OFF_GAP_US;
}

static gateway *new_gateway(fleet *self, uint32_t index, uint64_t epoch)
{
    uint32_t drive_count = self->settings->drive_count;
    if (drive_count == 0)
        return gateway_new(&self->plan, index, epoch);
    uint32_t drive = index % drive_count;
    int64_t delay_us =
        sets_off_in_turn(self->settings) ? first_connection_us(self->settings, drive) : 0;
    delay_us = MIN(delay_us, self->plan.duration_us / 2);
    if (index == drive) {
        array_push(&self->originals, gateway_new(&self->plan, index, epoch));
        gateway_set_off_later(self->originals.items[drive], delay_us);
    }
    gateway *twin = gateway_new_twin(self->originals.items[drive], index, epoch);
    gateway_set_off_later(twin, delay_us);
    return twin;
}

static void add_members(fleet *self)
{
    uint32_t count = self->settings->vehicle_count;
    prng random = {0};
    random_secure(&random, sizeof random);
    self->members = memory_new(count, sizeof *self->members);
    self->stages = memory_new(count, sizeof *self->stages);
    self->in_stage[DRIVING] = count;
    self->timers = wheel_new(count, self->began_us);
    for (uint32_t i = 0; i < count; i++) {
        self->members[i] = (member){
            .commons = &self->commons,
            .who = &self->settings->vehicles[i],
            .index = i,
            .gateway = new_gateway(self, i, prng_next(&random) | 1),
            .connect_us = self->began_us + first_connection_us(self->settings, i),
            .retry = {.random = {prng_next(&random)}, .max_us = MAX_BACKOFF_US},
        };
        wheel_set(self->timers, i, self->began_us);
    }
}

static void show_state(fleet *self)
{
    const fleet_settings *settings = self->settings;
    int64_t real_us = self->commons.now_us - self->began_us;
    if (!self->has_warned && self->commons.handshakes == 0 && real_us >= SILENCE_WARNING_US) {
        self->has_warned = true;
        progress_clear(&self->line);
        log_warning("no handshake yet with %s on UDP port %u; --server names another address",
                    settings->server.host, settings->server.port);
    }
    if (progress_due(&self->line))
        progress_show(&self->line,
                      "%" PRId64 " s: %" PRIu32 " connected, %" PRIu32 " of %" PRIu32
                      " done, %" PRIu64 " datagrams sent",
                      real_us / SECOND_US, self->commons.connected, self->in_stage[DONE],
                      settings->vehicle_count, ports_count(self->commons.network).datagrams_sent);
}

static bool check_patience(fleet *self, error *err)
{
    const fleet_settings *settings = self->settings;
    if (self->in_stage[WAITING] == 0)
        self->all_drove_us = self->commons.now_us;
    int64_t since_us = MAX(self->all_drove_us, self->commons.progress_us);
    if (self->commons.now_us - since_us < settings->timeout_us)
        return true;
    return error_set(err,
                     "%s on UDP port %u has stored nothing for %g s; %" PRIu32 " of %" PRIu32
                     " vehicles are not done, and %" PRIu32 " are connected",
                     settings->server.host, settings->server.port,
                     (double)settings->timeout_us / SECOND_US,
                     settings->vehicle_count - self->in_stage[DONE], settings->vehicle_count,
                     self->commons.connected);
}

static bool run_until_done(fleet *self, error *err)
{
    while (self->in_stage[DONE] < self->settings->vehicle_count) {
        int64_t wait_us = wheel_due_us(self->timers) - clock_boot_us();
        ports_receive(self->commons.network, MIN(wait_us, LONGEST_WAIT_US),
                      (datagram_reader){foresee, take_datagram, self});
        self->commons.now_us = clock_boot_us();
        if (*self->settings->stop)
            self->plan.duration_us = 0;
        serve_due(self);
        show_state(self);
        if (!check_patience(self, err))
            return false;
    }
    return true;
}

static void dismiss_members(fleet *self, fleet_summary *summary)
{
    for (uint32_t i = 0; i < self->settings->vehicle_count; i++) {
        member *vehicle = &self->members[i];
        gateway_counts counts = gateway_count(vehicle->gateway);
        summary->data.samples += counts.samples;
        summary->data.durable_samples += counts.durable_samples;
        summary->data.records += counts.records;
        summary->records_resent += exchange_resent(gateway_exchange(vehicle->gateway));
        member_hang_up(vehicle);
        gateway_free(vehicle->gateway);
    }
    for (size_t i = 0; i < self->originals.count; i++)
        gateway_free(self->originals.items[i]);
    free(self->originals.items);
    ports_flush(self->commons.network);
    summary->network = ports_count(self->commons.network);
    summary->overtaken = self->commons.overtaken;
    summary->handshakes = self->commons.handshakes;
    summary->took_us = self->commons.now_us - self->began_us;
    wheel_free(self->timers);
    free(self->stages);
    free(self->members);
}

bool fleet_run(const fleet_settings *settings, fleet_summary *summary, error *err)
{
    *summary = (fleet_summary){0};
    fleet self = {.settings = settings, .plan = settings->plan};
    self.commons.network = ports_open(&settings->server, settings->vehicle_count, err);
    if (!self.commons.network)
        return false;
    self.commons.out_of_order_rate = self.plan.faults ? self.plan.faults->out_of_order_rate : 0;
    self.plan.faults = settings->drive_count ? NULL : self.plan.faults;
    self.commons.random.state = self.plan.seed;
    coap_startup();
    self.commons.parsed = coap_pdu_init(0, 0, 0, 0);
    self.began_us = self.all_drove_us = clock_boot_us();
    add_members(&self);

    bool done = run_until_done(&self, err);

    progress_clear(&self.line);
    dismiss_members(&self, summary);
    coap_delete_pdu(self.commons.parsed);
    coap_cleanup();
    buffer_free(&self.commons.message);
    arena_free(&self.commons.scratch);
    ports_close(self.commons.network);
    return done;
}
