#include "tests/sim/cloud.h"

#include "common/record/item.h"
#include "common/record/message.h"
#include "tests/sim/ledger.h"
#include "tests/sim/sabotage.h"

#define ROUND_US (20 * MILLISECOND_US)
#define RETRY_US SECOND_US
/* The real threads tick many times a second. These ticks get rarer as the silence grows. */
#define SHORTEST_TICK_US (3 * SECOND_US)
#define LONGEST_TICK_US HOUR_US

static void find_orders(void *context, uint32_t vehicle, link_orders *orders)
{
    const buffer *config = &((cloud *)context)->vehicles[vehicle].config;
    orders->has_config = config->size > 0;
    orders->config = hash_bytes(buffer_bytes(config));
}

static bool has_catalog(void *context, uint32_t vehicle, const content_hash *hash)
{
    (void)vehicle;
    return shelf_has(((cloud *)context)->backend.host.catalogs, hash);
}

static uint32_t read_item(void *context, uint32_t vehicle, const content_hash *hash,
                          uint32_t offset, buffer *piece)
{
    bytes item = buffer_bytes(&((cloud *)context)->vehicles[vehicle].config);
    content_hash known = hash_bytes(item);
    if (!hash_equal(hash, &known))
        return 0;
    Wire__Piece part = item_piece(hash, item, offset);
    buffer_append(piece, part.data.data, part.data.len);
    return part.total;
}

static server_load measure_load(void *context)
{
    const cloud *self = context;
    return (server_load){.lacks_room = world.now_us < self->lacks_room_until_us,
                         .lag_us =
                             self->behind_since_us ? world.now_us - self->behind_since_us : 0};
}

static void defer_applications(void *context, bool defer)
{
    ((cloud *)context)->backend.defers_applications = defer;
}

static void send_datagram(void *context, const datagram_path *path, bytes data)
{
    cloud *self = context;
    path_send(self->vehicles[address_vehicle(&path->peer)].path, SERVER, &path->peer, data);
}

cloud *cloud_new(stream_settings settings)
{
    cloud *self = memory_new(1, sizeof *self);
    machine_init(&self->machine, "server", SERVER);
    if (chance(0.9))
        backend_install_blank(&self->machine);
    self->machine.knows_date = true;
    self->backend.settings = settings;
    self->backend.watch = ledger_take_group;
    self->start_us = world.now_us;
    return self;
}

void cloud_push_config(cloud *self, uint32_t vehicle, const char *ini)
{
    Wire__Config config = WIRE__CONFIG__INIT;
    config.ini = (char *)ini;
    config.nonce = prng_next(&world.random);
    buffer content = {0};
    message_append(&config.base, &content);
    item_pack(buffer_bytes(&content), &self->vehicles[vehicle].config, &(error){0});
    self->vehicles[vehicle].is_news = true;
    buffer_free(&content);
}

static void start_server(cloud *self)
{
    fleet_hooks hooks = fake_fleet_hooks(&self->keys);
    hooks.find_orders = find_orders;
    hooks.has_catalog = has_catalog;
    hooks.read_item = read_item;
    hooks.measure_load = measure_load;
    hooks.defer_applications = defer_applications;
    uint64_t refusals = self->machine.disk.refusals;
    error err;
    if (backend_open(&self->backend, self->machine.folder, &err))
        self->ingest = uplink_server_open(self->backend.journal, &hooks,
                                          (datagram_sink){send_datagram, self}, &err);
    if (self->ingest) {
        ledger_check_journal_end(journal_end(self->backend.journal));
        self->heard_us = self->tick_us = world.now_us;
        self->work_us = world.now_us + spread(MILLISECOND_US, 3 * SECOND_US);
        self->received = 0;
        self->behind_since_us = 0;
        return;
    }
    if (refusals == self->machine.disk.refusals)
        violate("progress", "the server cannot start: %s", err.text);
    trace("the server cannot start: %s", err.text);
    backend_close(&self->backend);
}

static int64_t arrival_us(const cloud *self)
{
    int64_t due_us = NEVER_US;
    for (size_t i = 1; i < FAKE_VEHICLES && self->vehicles[i].path; i++)
        due_us = MIN(due_us, path_due_us(self->vehicles[i].path, VEHICLE));
    return MAX(due_us, self->round_us + ROUND_US);
}

static void receive_all(cloud *self)
{
    self->round_us = world.now_us;
    for (uint32_t vehicle = 1; vehicle < FAKE_VEHICLES && self->vehicles[vehicle].path; vehicle++) {
        enrolment *from = &self->vehicles[vehicle];
        if (from->is_news && self->ingest)
            links_refresh(uplink_server_links(self->ingest), vehicle);
        from->is_news = false;
        for (datagram next; path_receive(from->path, VEHICLE, &next); buffer_free(&next.data)) {
            self->heard_us = world.now_us;
            self->received++;
            if (self->ingest)
                uplink_server_receive(self->ingest, &(datagram_path){next.vehicle},
                                      buffer_bytes(&next.data), clock_now());
        }
    }
}

static void run_round(cloud *self)
{
    uint64_t repeated = uplink_server_counters(self->ingest).records_duplicate;
    receive_all(self);
    world.outcome->repeated += uplink_server_counters(self->ingest).records_duplicate - repeated;
    size_t stored = uplink_server_commit(self->ingest, clock_now());
    uplink_server_answer(self->ingest, clock_now());
    sabotage_after_replies();
    uplink_server_tend(self->ingest, self->received, 0, clock_now());
    if (stored > 0 && !self->behind_since_us) {
        self->behind_since_us = world.now_us;
        if (world.now_us < self->stalled_until_us)
            strike(STALL, SERVER);
    }
    if (self->backend.worker && (stored > 0 || world.now_us >= self->tick_us))
        self->work_us = MIN(self->work_us, world.now_us + spread(100, 100 * MILLISECOND_US));
    self->tick_us = world.now_us +
                    CLAMP(2 * (world.now_us - self->heard_us), SHORTEST_TICK_US, LONGEST_TICK_US);
}

static void run_backend(cloud *self)
{
    error err;
    self->work_us = world.now_us + RETRY_US;
    if (!backend_turn(&self->backend, &err)) {
        self->work_us += MIN(self->failures * self->failures * RETRY_US / 16, LONGEST_TICK_US / 4);
        self->failures++;
        trace("the worker fails: %s", err.text);
        return;
    }
    ledger_check_marks();
    self->machine.is_recovering = false;
    self->failures = 0;
    self->behind_since_us = 0;
    self->work_us = worker_is_behind(self->backend.worker) ? self->work_us : NEVER_US;
    if (world.now_us < self->upkeep_us)
        return;
    self->upkeep_us = world.now_us + between(0, self->backend.settings.compact_after_us);
    if (!backend_upkeep(&self->backend, &err))
        trace("upkeep fails: %s", err.text);
}

static void turn_server(void *context)
{
    cloud *self = context;
    if (!self->ingest)
        start_server(self);
    else if (world.now_us >= MAX(self->work_us, self->stalled_until_us))
        run_backend(self);
    else
        run_round(self);
}

static void run(cloud *self, void (*work)(void *context))
{
    if (!machine_run(&self->machine, work, self) && self->ingest)
        return;
    self->ingest = NULL;
    self->start_us = world.now_us + spread(SECOND_US, MAX(self->longest_rest_us, SECOND_US));
}

int64_t cloud_due_us(const cloud *self)
{
    if (!self->ingest)
        return MIN(self->start_us, arrival_us(self));
    return MIN(MIN(arrival_us(self), self->machine.doom.deadline_us),
               MIN(self->tick_us, MAX(self->work_us, self->stalled_until_us)));
}

void cloud_turn(cloud *self)
{
    if (!self->ingest && world.now_us < self->start_us) {
        receive_all(self);
        return;
    }
    if (!self->ingest) {
        if (!self->machine.boot)
            machine_boot(&self->machine);
        self->machine.is_recovering = true;
        if (self->machine.doom.how || chance(self->relapse))
            machine_doom(&self->machine, chance(0.7) ? ENDS_BY_CUT : ENDS_BY_KILL, MINUTE_US);
    }
    run(self, turn_server);
}

static void stop_server(void *context)
{
    cloud *self = context;
    uplink_server_close(self->ingest);
    backend_close(&self->backend);
    self->ingest = NULL;
}

void cloud_stop(cloud *self)
{
    if (self->ingest)
        run(self, stop_server);
}
