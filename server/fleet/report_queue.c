#include "server/fleet/report_queue.h"

#include <pthread.h>

struct report_queue {
    pthread_mutex_t lock;
    pthread_cond_t changed;
    report_list waiting;
    ARRAY(size_t) places; /* by vehicle: its index in `waiting` plus 1, or 0 */
    bool closed;
};

report_queue *report_queue_new(void)
{
    report_queue *self = memory_new(1, sizeof *self);
    pthread_mutex_init(&self->lock, NULL);
    pthread_cond_init(&self->changed, NULL);
    return self;
}

void report_queue_free(report_queue *self)
{
    pthread_mutex_destroy(&self->lock);
    pthread_cond_destroy(&self->changed);
    free(self->waiting.items);
    free(self->places.items);
    free(self);
}

static void merge(vehicle_report *earlier, const vehicle_report *later)
{
    uint32_t generation = MAX(earlier->generation, later->generation);
    if (later->has_running)
        *earlier = *later;
    earlier->generation = generation;
}

void report_queue_add(report_queue *self, const vehicle_report *report)
{
    pthread_mutex_lock(&self->lock);
    while (self->places.count <= report->vehicle)
        array_push(&self->places, 0);
    size_t *place = &self->places.items[report->vehicle];
    if (*place) {
        merge(&self->waiting.items[*place - 1], report);
    } else {
        array_push(&self->waiting, *report);
        *place = self->waiting.count;
    }
    pthread_cond_signal(&self->changed);
    pthread_mutex_unlock(&self->lock);
}

void report_queue_take(report_queue *self, report_list *reports)
{
    free(reports->items);
    pthread_mutex_lock(&self->lock);
    *reports = self->waiting;
    self->waiting = (report_list){0};
    for (size_t i = 0; i < reports->count; i++)
        self->places.items[reports->items[i].vehicle] = 0;
    pthread_mutex_unlock(&self->lock);
}

bool report_queue_wait(report_queue *self)
{
    pthread_mutex_lock(&self->lock);
    while (!self->closed && !self->waiting.count)
        pthread_cond_wait(&self->changed, &self->lock);
    bool open = !self->closed;
    pthread_mutex_unlock(&self->lock);
    return open;
}

void report_queue_close(report_queue *self)
{
    pthread_mutex_lock(&self->lock);
    self->closed = true;
    pthread_cond_signal(&self->changed);
    pthread_mutex_unlock(&self->lock);
}
