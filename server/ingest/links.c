#include "server/ingest/links.h"

#include "common/base/hot_set.h"
#include "common/base/log.h"
#include "common/base/memory.h"
#include "common/record/message.h"

#include <string.h>
#include <utlist.h>

/* What every packet touches comes first. */
typedef struct {
    session *newest;
    int64_t last_heard_us;
    uint64_t bytes_received, bytes_sent;
    peer_address peer;
    bool knows_orders, has_running;

    uint32_t generation;
    uint64_t handshakes;
    int64_t shared_key_us;
    link_orders *orders;   /* NULL for none */
    link_running *running; /* the latest of any session; NULL where all is zero */
    char version[AGENT_VERSION_SIZE];
} vehicle_link;

struct links {
    const fleet_hooks *fleet;
    session_ender ender;
    ingest_counters *counters;
    ARRAY(vehicle_link) vehicles;
    size_t session_count, next_to_sweep;
};

links *links_new(const fleet_hooks *fleet, session_ender ender, ingest_counters *counters)
{
    links *self = memory_new(1, sizeof *self);
    *self = (links){.fleet = fleet, .ender = ender, .counters = counters};
    return self;
}

static vehicle_link *link_of(const links *self, const session *item)
{
    return &self->vehicles.items[item->vehicle];
}

void links_prefetch(const links *self, const session *from)
{
    prefetch_block(link_of(self, from), offsetof(vehicle_link, generation));
}

void links_drop(links *self, session *gone)
{
    LL_DELETE2(link_of(self, gone)->newest, gone, older);
    self->session_count--;
    free(gone->running);
    free(gone);
}

static void end_session(links *self, session *ended, bool tell_peer)
{
    self->ender.hang_up(self->ender.context, ended, tell_peer);
    links_drop(self, ended);
}

static void replace_session(links *self, session *ended)
{
    self->counters->connections_replaced++;
    end_session(self, ended, false);
}

static void forget_orders(vehicle_link *link)
{
    if (link->orders)
        explicit_bzero(link->orders, sizeof *link->orders);
    free(link->orders);
    link->orders = NULL;
    link->knows_orders = false;
}

void links_free(links *self)
{
    for (size_t i = 0; i < self->vehicles.count; i++) {
        vehicle_link *link = &self->vehicles.items[i];
        session *item, *next;
        LL_FOREACH_SAFE2(link->newest, item, next, older)
        end_session(self, item, true);
        forget_orders(link);
        free(link->running);
    }
    free(self->vehicles.items);
    free(self);
}

static void refresh_link(links *self, vehicle_link *link)
{
    for (session *item = link->newest, *next; item; item = next) {
        next = item->older;
        if (!self->fleet->key_is_valid(self->fleet->context, item->vehicle, item->generation)) {
            self->counters->connections_revoked++;
            link->shared_key_us = 0; /* that was said of the key that has now gone */
            end_session(self, item, true);
        }
    }
    forget_orders(link);
}

void links_refresh(links *self, uint32_t vehicle)
{
    if (vehicle && vehicle < self->vehicles.count)
        refresh_link(self, &self->vehicles.items[vehicle]);
    for (size_t i = 0; !vehicle && i < self->vehicles.count; i++)
        forget_orders(&self->vehicles.items[i]);
}

static void make_room(links *self, vehicle_link *link)
{
    session *quietest = link->newest;
    int count = 0;
    for (session *item = link->newest; item; item = item->older, count++)
        if (item->heard_us <= quietest->heard_us)
            quietest = item;
    if (count == MAX_SESSIONS)
        replace_session(self, quietest);
}

session *links_open(links *self, void *connection, uint32_t vehicle, uint32_t generation,
                    const peer_address *peer, moment now)
{
    if (!self->fleet->key_is_valid(self->fleet->context, vehicle, generation))
        return NULL;
    while (self->vehicles.count <= vehicle)
        array_push(&self->vehicles, (vehicle_link){0});
    vehicle_link *link = &self->vehicles.items[vehicle];
    self->fleet->connected(self->fleet->context, vehicle, generation);
    refresh_link(self, link);
    make_room(self, link);

    session *opened = memory_new(1, sizeof *opened);
    *opened = (session){.older = link->newest,
                        .connection = connection,
                        .vehicle = vehicle,
                        .generation = generation,
                        .opened_us = now.steady_us};
    link->newest = opened;
    link->generation = generation;
    link->handshakes++;
    self->session_count++;
    links_heard(self, opened, peer, 0, now);
    return opened;
}

/* An agent that starts again never uses its old session, so one that goes on is another unit's. */
static void look_for_second_unit(links *self, vehicle_link *link, session *from, moment now)
{
    for (const session *newer = link->newest; newer != from; newer = newer->older) {
        if (!newer->epoch || !from->epoch || now.steady_us - newer->opened_us < STRAGGLER_US)
            continue;
        link->shared_key_us = now.utc_us;
        if (!from->is_reported) {
            self->counters->shared_keys++;
            log_warning("one key is in use on two units (vehicle id %u); see caravan status",
                        from->vehicle);
        }
        from->is_reported = true;
    }
}

void links_heard(links *self, session *from, const peer_address *peer, size_t ip_size, moment now)
{
    vehicle_link *link = link_of(self, from);
    from->heard_us = now.steady_us;
    link->last_heard_us = now.utc_us;
    link->bytes_received += ip_size;
    link->peer = *peer;
    look_for_second_unit(self, link, from, now);
}

void links_sent(links *self, const session *to, size_t ip_size)
{
    link_of(self, to)->bytes_sent += ip_size;
}

static void copy_printable(char *out, size_t size, const char *text)
{
    size_t length = strnlen(text, size - 1);
    for (size_t i = 0; i < length; i++)
        out[i] = (char)(text[i] >= ' ' && text[i] <= '~' ? text[i] : '?');
    out[length] = '\0';
}

bool links_take_hello(links *self, session *from, const Wire__Hello *hello)
{
    if (from->epoch && from->epoch != hello->epoch)
        return false;
    from->epoch = hello->epoch;
    vehicle_link *link = link_of(self, from);
    copy_printable(link->version, sizeof link->version, hello->version);
    for (session *item = from->older, *next; item; item = next) {
        next = item->older;
        if (item->epoch && item->epoch == from->epoch)
            replace_session(self, item);
    }
    return true;
}

static void keep_running(link_running **kept, const link_running *running)
{
    free(*kept);
    bool is_zero = !running->has_config && !running->has_refused && !running->capture_id &&
                   !running->onboard.is_able;
    *kept = is_zero ? NULL : memory_copy(running, sizeof *running);
}

static onboard_queries onboard_of(const Wire__Onboard *said)
{
    onboard_queries onboard = {said != NULL};
    if (said && hash_from(from_binary(said->queries), &onboard.hash))
        for (size_t i = 0; i < MIN(said->verdicts.len, sizeof onboard.verdicts); i++)
            onboard.verdicts[i] = said->verdicts.data[i];
    return onboard;
}

void links_take_running(links *self, session *from, const Wire__Running *running, uint64_t sequence)
{
    if (sequence < from->running_turn)
        return;
    from->running_turn = sequence + 1;
    link_running taken = {.capture_id = running->capture_order,
                          .onboard = onboard_of(running->onboard)};
    taken.has_config = hash_from(from_binary(running->config), &taken.config);
    taken.has_refused = hash_from(from_binary(running->refused_config), &taken.refused);
    copy_printable(taken.refusal, sizeof taken.refusal, running->refusal);

    vehicle_link *link = link_of(self, from);
    keep_running(&from->running, &taken);
    keep_running(&link->running, &taken);
    link->has_running = true;
    self->fleet->report_running(self->fleet->context, from->vehicle, &taken);
    forget_orders(link);
}

static bool has_any(const link_orders *orders)
{
    return orders->has_config || orders->has_queries || orders->next_key.generation ||
           orders->capture_id;
}

static void learn_orders(links *self, vehicle_link *link, uint32_t vehicle)
{
    link_orders found = {0};
    self->fleet->find_orders(self->fleet->context, vehicle, &found);
    link->orders = has_any(&found) ? memory_copy(&found, sizeof found) : NULL;
    link->knows_orders = true;
}

bool links_orders(links *self, const session *to, link_orders *orders)
{
    static const link_running NOTHING;
    vehicle_link *link = link_of(self, to);
    if (!to->running_turn)
        return false;
    if (!link->knows_orders)
        learn_orders(self, link, to->vehicle);
    if (!link->orders)
        return false;
    const link_running *running = to->running ? to->running : &NOTHING;
    *orders = *link->orders;
    if ((running->has_config && hash_equal(&running->config, &orders->config)) ||
        (running->has_refused && hash_equal(&running->refused, &orders->config)))
        orders->has_config = false;
    if (!running->onboard.is_able || hash_equal(&running->onboard.hash, &orders->queries))
        orders->has_queries = false;
    if (orders->next_key.generation <= to->generation)
        orders->next_key = (link_key){0};
    if (orders->capture_id <= running->capture_id)
        orders->capture_id = 0;
    return has_any(orders);
}

bool links_have_news(const links *self, const session *to)
{
    return to->running_turn && !link_of(self, to)->knows_orders;
}

static void sweep_link(links *self, vehicle_link *link, int64_t now_us)
{
    for (session *item = link->newest, *next; item; item = next) {
        next = item->older;
        int64_t silence_us = now_us - item->heard_us;
        if (silence_us >= EXPIRED_AFTER_US) {
            self->counters->connections_expired++;
            end_session(self, item, false);
        } else if (silence_us >= SUPERSEDED_AFTER_US && item != link->newest) {
            replace_session(self, item);
        }
    }
}

void links_sweep(links *self, size_t count, int64_t now_us)
{
    for (size_t i = 0; i < MIN(count, self->vehicles.count); i++) {
        self->next_to_sweep = (self->next_to_sweep + 1) % self->vehicles.count;
        sweep_link(self, &self->vehicles.items[self->next_to_sweep], now_us);
    }
}

size_t links_session_count(const links *self)
{
    return self->session_count;
}

bool links_status(const links *self, uint32_t vehicle, link_status *status)
{
    *status = (link_status){0};
    if (vehicle >= self->vehicles.count || self->vehicles.items[vehicle].handshakes == 0)
        return false;
    const vehicle_link *link = &self->vehicles.items[vehicle];
    status->connected = link->newest != NULL;
    address_format(&link->peer, status->address);
    status->last_heard_us = link->last_heard_us;
    status->generation = link->generation;
    memcpy(status->version, link->version, sizeof status->version);
    status->handshakes = link->handshakes;
    status->bytes_received = link->bytes_received;
    status->bytes_sent = link->bytes_sent;
    status->has_running = link->has_running;
    if (link->running)
        status->running = *link->running;
    status->shared_key_us = link->shared_key_us;
    return true;
}
