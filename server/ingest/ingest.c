/* Each round reads all that has come, commits once, and answers. Under load it then pauses, so that
 * many datagrams share a sync and a waking; an idle server answers at once. */
#include "server/ingest/ingest.h"

#include "common/base/log.h"
#include "common/base/memory.h"
#include "server/ingest/round.h"
#include "server/ingest/udp_port.h"
#include "server/ingest/uplink_server.h"

#include <poll.h>
#include <pthread.h>
#include <sys/eventfd.h>
#include <unistd.h>

enum { ROUND_MAX_DATAGRAMS = 4096, TEND_EVERY_MS = 200 };

struct ingest {
    udp_port *port;
    int wake; /* an eventfd */
    pthread_t thread;
    size_t pause_below; /* datagrams in a round */
    int64_t last_round_us, tend_us;
    bool has_warned;
    ingest_pulses pulses;

    pthread_mutex_t lock; /* for all below, and the port; not held while waiting or committing */
    uplink_server *server;
    pthread_cond_t refreshed;
    ARRAY(uint32_t) to_refresh;
    uint64_t refreshes_done;
    bool stopping;
};

static size_t receive_batch(ingest *self)
{
    received_datagram datagrams[UDP_BATCH];
    pthread_mutex_lock(&self->lock);
    size_t count = udp_port_receive(self->port, datagrams);
    bytes contents[UDP_BATCH];
    for (size_t i = 0; i < count; i++)
        contents[i] = datagrams[i].data;
    if (count > 0)
        uplink_server_foresee(self->server, contents, count);
    moment now = clock_now();
    for (size_t i = 0; i < count; i++)
        uplink_server_receive(self->server, &datagrams[i].path, datagrams[i].data, now);
    udp_port_flush(self->port); /* handshakes need not wait for the commit */
    pthread_mutex_unlock(&self->lock);
    return count;
}

static void serve_refreshes(ingest *self)
{
    if (self->to_refresh.count == 0)
        return;
    for (size_t i = 0; i < self->to_refresh.count; i++)
        links_refresh(uplink_server_links(self->server), self->to_refresh.items[i]);
    self->to_refresh.count = 0;
    self->refreshes_done++;
    pthread_cond_broadcast(&self->refreshed);
}

static void tend(ingest *self, moment now)
{
    self->tend_us = now.steady_us + TEND_EVERY_MS * MILLISECOND_US;
    udp_totals totals = udp_port_totals(self->port);
    uplink_server_tend(self->server, totals.received, totals.overflowed, now);
    self->pulses.overflowed = totals.overflowed;
    self->pulses.connections = links_session_count(uplink_server_links(self->server));
    self->pulses.is_holding = uplink_server_is_holding(self->server);
    if (totals.overflowed > 0 && !self->has_warned) {
        self->has_warned = true;
        log_warning("the socket's buffer of %zu datagrams overflowed, so vehicles send again; "
                    "sysctl net.core.rmem_max=16777216 allows the largest",
                    udp_port_capacity(self->port));
    }
}

static void commit(ingest *self, size_t datagrams)
{
    ingest_pulses *pulses = &self->pulses;
    moment now = clock_now();
    pulses->receiving.queue = (int64_t)datagrams;
    pulses->receiving.delay_us = pulse_end(&pulses->receiving, now.steady_us, datagrams);
    pulse_begin(&pulses->committing, now.steady_us);
    size_t stored = uplink_server_commit(self->server, now);
    int64_t now_us = clock_boot_us(), took_us = pulse_end(&pulses->committing, now_us, stored);
    pulses->committing.queue = (int64_t)stored;
    if (stored > 0)
        pulses->committing.delay_us = took_us;
    pulse_begin(&pulses->receiving, now_us);
}

/* Gives false once it should stop. */
static bool run_round(ingest *self)
{
    int64_t started_us = clock_boot_us();
    pulse_begin(&self->pulses.receiving, started_us);
    size_t count = 0;
    for (size_t last = UDP_BATCH; last == UDP_BATCH && count < ROUND_MAX_DATAGRAMS; count += last)
        last = receive_batch(self);
    commit(self, count);

    pthread_mutex_lock(&self->lock);
    moment now = clock_now();
    uplink_server_answer(self->server, now);
    serve_refreshes(self);
    if (now.steady_us >= self->tend_us)
        tend(self, now);
    udp_port_flush(self->port);
    bool stopping = self->stopping;
    pthread_mutex_unlock(&self->lock);
    pulse_end(&self->pulses.receiving, clock_boot_us(), 0);

    int64_t length_us = round_length_us(count, started_us - self->last_round_us, self->pause_below);
    self->last_round_us = started_us;
    if (count > 0 && count < self->pause_below && !stopping)
        clock_sleep_us(started_us + length_us - clock_boot_us());
    return !stopping;
}

static void *run(void *context)
{
    ingest *self = context;
    pthread_setname_np(pthread_self(), "ingest");
    struct pollfd waits[] = {{udp_port_descriptor(self->port), POLLIN}, {self->wake, POLLIN}};
    do {
        if (poll(waits, COUNT_OF(waits), TEND_EVERY_MS) > 0 && waits[1].revents)
            eventfd_read(self->wake, &(eventfd_t){0});
    } while (run_round(self));
    return NULL;
}

static void free_ingest(ingest *self)
{
    uplink_server_close(self->server);
    if (self->port)
        udp_port_flush(self->port);
    udp_port_close(self->port);
    if (self->wake >= 0)
        close(self->wake);
    pthread_cond_destroy(&self->refreshed);
    pthread_mutex_destroy(&self->lock);
    free(self->to_refresh.items);
    free(self);
}

static bool start(ingest *self, const ingest_settings *settings, error *err)
{
    self->wake = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    if (self->wake < 0)
        return error_errno(err, "cannot start ingest");
    self->port = udp_port_open(&settings->listen, err);
    if (!self->port)
        return false;
    self->server =
        uplink_server_open(settings->journal, &settings->fleet, udp_port_sink(self->port), err);
    if (!self->server)
        return false;
    /* A pause must not let the socket's buffer fill. */
    self->pause_below = MIN(udp_port_capacity(self->port) / 2, (size_t)ROUND_MAX_DATAGRAMS);
    tend(self, clock_now());
    return pthread_create(&self->thread, NULL, run, self) == 0 ||
           error_set(err, "cannot start ingest's thread");
}

ingest *ingest_start(const ingest_settings *settings, error *err)
{
    ingest *self = memory_new(1, sizeof *self);
    pthread_mutex_init(&self->lock, NULL);
    pthread_cond_init(&self->refreshed, NULL);
    if (start(self, settings, err))
        return self;
    free_ingest(self);
    return NULL;
}

void ingest_stop(ingest *self)
{
    if (!self)
        return;
    pthread_mutex_lock(&self->lock);
    self->stopping = true;
    pthread_mutex_unlock(&self->lock);
    eventfd_write(self->wake, 1);
    pthread_join(self->thread, NULL);
    free_ingest(self);
}

endpoint ingest_address(const ingest *self)
{
    return udp_port_address(self->port);
}

void ingest_refresh(ingest *self, uint32_t vehicle)
{
    pthread_mutex_lock(&self->lock);
    array_push(&self->to_refresh, vehicle);
    eventfd_write(self->wake, 1);
    for (uint64_t before = self->refreshes_done; self->refreshes_done == before;)
        pthread_cond_wait(&self->refreshed, &self->lock);
    pthread_mutex_unlock(&self->lock);
}

ingest_totals ingest_count(ingest *self)
{
    pthread_mutex_lock(&self->lock);
    udp_totals socket = udp_port_totals(self->port);
    ingest_totals totals = {
        .counters = uplink_server_counters(self->server),
        .connections = links_session_count(uplink_server_links(self->server)),
        .pending_handshakes = uplink_server_pending_handshakes(self->server),
        .holding = uplink_server_is_holding(self->server),
    };
    pthread_mutex_unlock(&self->lock);
    totals.counters.datagrams_received = socket.received;
    totals.counters.datagrams_sent = socket.sent;
    totals.counters.bytes_received = socket.bytes_received;
    totals.counters.bytes_sent = socket.bytes_sent;
    totals.counters.datagrams_overflowed = socket.overflowed;
    totals.counters.datagrams_unsent += socket.unsent;
    return totals;
}

const ingest_pulses *ingest_get_pulses(const ingest *self)
{
    return &self->pulses;
}

bool ingest_link_status(ingest *self, uint32_t vehicle, link_status *status)
{
    pthread_mutex_lock(&self->lock);
    bool found = links_status(uplink_server_links(self->server), vehicle, status);
    pthread_mutex_unlock(&self->lock);
    return found;
}
