/* The thread sleeps until an input has something, merges all that waits into the queue by time, and
 * naps, so that a busy bus is read in batches and an idle one costs nothing. */
#include "agent/source/sources.h"

#include "agent/source/bus_port.h"
#include "agent/source/gnss_reader.h"
#include "agent/source/queue.h"
#include "agent/source/thread.h"
#include "common/base/clock.h"
#include "common/base/memory.h"

#include <poll.h>
#include <string.h>
#include <sys/eventfd.h>
#include <unistd.h>

#define NAP_US (10 * MILLISECOND_US)
#define POLLING_NAP_US (4 * MILLISECOND_US) /* an ECU expects flow control within 25 ms */
#define ANNOUNCE_EVERY_US (25 * MILLISECOND_US)

/* What was received from one input and is not yet in the queue. */
typedef struct {
    reading batch[FRAME_BATCH];
    size_t next, count;
    bool may_have_more;
    uint64_t received, dropped_by_queue;
} inlet;

struct sources {
    thread thread;
    size_t bus_count;
    char interfaces[MAX_BUSES][INTERFACE_NAME_SIZE];
    int ready;

    /* The thread's own. The inlet after the buses' is the GNSS receiver's. */
    bus_port *ports;
    gnss_reader *gnss;
    inlet *inlets;
    int64_t last_time_us, announced_us;

    pthread_mutex_t lock; /* guards the rest */
    reading_queue queue;
    bool announced;
    bus_status statuses[MAX_BUSES];
    frame_route routes[MAX_BUSES];
    gnss_status gnss_status;
};

static reading *peek(sources *self, size_t input)
{
    inlet *in = &self->inlets[input];
    if (in->next == in->count && in->may_have_more) {
        if (input < self->bus_count) {
            in->may_have_more = bus_port_receive(&self->ports[input], in->batch, &in->count);
        } else {
            in->count = gnss_reader_take(self->gnss, in->batch, FRAME_BATCH);
            in->may_have_more = in->count == FRAME_BATCH;
        }
        in->next = 0;
        in->received += in->count;
    }
    return in->next < in->count ? &in->batch[in->next] : NULL;
}

/* Queues what came before `until_us`. Later readings stay, since another input, read a moment
 * earlier, may yet bring older ones. True where some stay. */
static bool merge(sources *self, int64_t until_us)
{
    size_t input_count = self->bus_count + (self->gnss != NULL);
    for (size_t i = 0; i < input_count; i++)
        self->inlets[i].may_have_more = true;
    for (;;) {
        reading *oldest = NULL;
        size_t from = 0;
        for (size_t i = 0; i < input_count; i++) {
            reading *head = peek(self, i);
            if (head && (!oldest || head->time_us < oldest->time_us)) {
                oldest = head;
                from = i;
            }
        }
        if (!oldest || oldest->time_us > until_us)
            return oldest != NULL;
        oldest->time_us = self->last_time_us = MAX(oldest->time_us, self->last_time_us);
        self->inlets[from].dropped_by_queue += !reading_queue_push(&self->queue, oldest, from);
        self->inlets[from].next++;
    }
}

static void publish(sources *self)
{
    for (size_t i = 0; i < self->bus_count; i++) {
        bus_port_report(&self->ports[i], &self->statuses[i]);
        self->statuses[i].dropped_by_queue = self->inlets[i].dropped_by_queue;
        self->routes[i] = self->ports[i].socket.route;
    }
    self->gnss_status.sentences = self->inlets[self->bus_count].received;
    self->gnss_status.dropped_by_queue = self->inlets[self->bus_count].dropped_by_queue;
}

/* Without the lock, since a controller may take long to start; nothing is sent meanwhile. */
static void review_ports(sources *self, int64_t now_us)
{
    for (size_t i = 0; i < self->bus_count; i++) {
        if (now_us < bus_plan_due_us(&self->ports[i].plan))
            continue;
        self->routes[i].descriptor = -1;
        pthread_mutex_unlock(&self->lock);
        bus_port_review(&self->ports[i]);
        pthread_mutex_lock(&self->lock);
    }
}

static bool may_transmit(const sources *self)
{
    bool any = false;
    for (size_t i = 0; i < self->bus_count; i++)
        any |= bus_plan_may_transmit(&self->ports[i].plan);
    return any;
}

/* Wakes the reader of the queue, but not for every batch. Gives when to come back for that. */
static int64_t announce(sources *self, int64_t now_us)
{
    if (self->announced || reading_queue_is_empty(&self->queue))
        return INT64_MAX;
    if (!may_transmit(self) && now_us < self->announced_us + ANNOUNCE_EVERY_US)
        return self->announced_us + ANNOUNCE_EVERY_US;
    self->announced = true;
    self->announced_us = now_us;
    eventfd_write(self->ready, 1);
    return INT64_MAX;
}

/* Gives the time by which to do it again. */
static int64_t collect(sources *self, int64_t now_us)
{
    pthread_mutex_lock(&self->lock);
    bool some_stay = merge(self, now_us);
    publish(self);
    review_ports(self, now_us);
    publish(self);
    int64_t due_us = announce(self, now_us);
    pthread_mutex_unlock(&self->lock);
    for (size_t i = 0; i < self->bus_count; i++)
        due_us = MIN(due_us, bus_plan_due_us(&self->ports[i].plan));
    return some_stay ? now_us : due_us;
}

static void nap(const sources *self, int64_t from_us)
{
    int64_t nap_us = may_transmit(self) ? POLLING_NAP_US : NAP_US;
    for (size_t i = 0; i < self->bus_count; i++)
        if (self->ports[i].socket.route.descriptor >= 0)
            nap_us = MIN(nap_us, self->ports[i].socket.longest_nap_us);
    clock_sleep_us(from_us + nap_us - clock_boot_us());
}

/* False once it is told to stop. */
static bool wait_for_input(const sources *self, int64_t due_us)
{
    struct pollfd waits[2 + MAX_BUSES] = {
        {self->thread.stop, POLLIN},
        {self->gnss ? gnss_reader_descriptor(self->gnss) : -1, POLLIN},
    };
    for (size_t i = 0; i < self->bus_count; i++)
        waits[2 + i] = (struct pollfd){self->ports[i].socket.route.descriptor, POLLIN};
    int64_t wait_us = CLAMP(due_us - clock_boot_us(), 0, HOUR_US);
    poll(waits, 2 + self->bus_count, (int)((wait_us + MILLISECOND_US - 1) / MILLISECOND_US));
    return !waits[0].revents;
}

static void *run(void *argument)
{
    sources *self = argument;
    int64_t due_us;
    do {
        int64_t now_us = clock_boot_us();
        due_us = collect(self, now_us);
        nap(self, now_us);
    } while (wait_for_input(self, due_us));
    return NULL;
}

static bool start(sources *self, const gnss_settings *gnss, error *err)
{
    if (!thread_init(&self->thread, err))
        return false;
    self->ready = eventfd(0, EFD_NONBLOCK | EFD_CLOEXEC);
    if (self->ready < 0)
        return error_errno(err, "cannot start reading");
    if (gnss && gnss_is_set(gnss) && !(self->gnss = gnss_reader_start(gnss, err)))
        return false;
    collect(self, clock_boot_us());
    return thread_start(&self->thread, run, self, err);
}

sources *sources_open(const bus_settings *buses, size_t bus_count, const gnss_settings *gnss,
                      error *err)
{
    if (bus_count > MAX_BUSES) {
        error_format(err, "expected at most %d buses, got %zu", MAX_BUSES, bus_count);
        return NULL;
    }
    sources *self = memory_new(1, sizeof *self);
    self->bus_count = bus_count;
    self->ready = -1;
    self->ports = memory_new(bus_count, sizeof *self->ports);
    self->inlets = memory_new(bus_count + 1, sizeof *self->inlets);
    pthread_mutex_init(&self->lock, NULL);
    for (size_t i = 0; i < bus_count; i++) {
        memcpy(self->interfaces[i], buses[i].interface,
               strnlen(buses[i].interface, INTERFACE_NAME_SIZE - 1));
        bus_port_init(&self->ports[i], &buses[i]);
    }
    if (start(self, gnss, err))
        return self;
    sources_close(self);
    return NULL;
}

void sources_stop(sources *self)
{
    thread_end(&self->thread);
    merge(self, clock_boot_us() + NAP_US);
    publish(self);
}

void sources_close(sources *self)
{
    if (!self)
        return;
    thread_end(&self->thread);
    gnss_reader_stop(self->gnss);
    for (size_t i = 0; i < self->bus_count; i++)
        bus_port_close(&self->ports[i]);
    close(self->ready);
    reading_queue_free(&self->queue);
    free(self->ports);
    free(self->inlets);
    free(self);
}

int sources_descriptor(const sources *self)
{
    return self->ready;
}

size_t sources_take(sources *self, reading *readings, size_t capacity)
{
    pthread_mutex_lock(&self->lock);
    size_t count = 0;
    while (count < capacity && reading_queue_pop(&self->queue, self->interfaces, &readings[count]))
        count++;
    if (self->announced && reading_queue_is_empty(&self->queue)) {
        self->announced = false;
        eventfd_read(self->ready, &(eventfd_t){0});
    }
    pthread_mutex_unlock(&self->lock);
    return count;
}

bool sources_send(sources *self, const bus_frame *frame)
{
    bool sent = false;
    pthread_mutex_lock(&self->lock);
    for (size_t i = 0; i < self->bus_count; i++)
        if (strncmp(frame->interface, self->interfaces[i], INTERFACE_NAME_SIZE) == 0)
            sent = self->statuses[i].can_transmit && frame_route_send(&self->routes[i], frame);
    pthread_mutex_unlock(&self->lock);
    return sent;
}

bus_status sources_bus_status(sources *self, size_t bus)
{
    pthread_mutex_lock(&self->lock);
    bus_status status = self->statuses[bus];
    pthread_mutex_unlock(&self->lock);
    return status;
}

gnss_status sources_gnss_status(sources *self)
{
    pthread_mutex_lock(&self->lock);
    gnss_status status = self->gnss_status;
    pthread_mutex_unlock(&self->lock);
    if (self->gnss)
        status.problem = gnss_reader_problem(self->gnss);
    return status;
}
