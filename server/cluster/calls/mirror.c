/* A request names the last change that the asker has, and the vehicle to start from. An answer has
 * the table's last change, the vehicle to go on from or 0, and rows.
 */
#include "server/cluster/calls/mirror.h"

#include "server/tracking/fleet_table.h"

#include <pthread.h>

enum { ROWS_PER_ANSWER = 2000 }; /* of under 500 bytes */

typedef struct {
    int64_t node;
    uint64_t change;
} mirrored_worker;

typedef ARRAY(mirrored_worker) worker_list;

struct mirror {
    cluster *node;
    pthread_mutex_t lock;
    worker_list workers;
    int64_t began_us; /* the last update */
};

mirror *mirror_new(cluster *node)
{
    mirror *self = memory_copy(&(mirror){node}, sizeof *self);
    pthread_mutex_init(&self->lock, NULL);
    return self;
}

void mirror_free(mirror *self)
{
    if (!self)
        return;
    pthread_mutex_destroy(&self->lock);
    free(self->workers.items);
    free(self);
}

static void put_row(void *context, const whereabouts *row, const vehicle_errand *errand)
{
    buffer *out = context;
    put_number(out, row->vehicle);
    put_real(out, row->latitude);
    put_real(out, row->longitude);
    put_number(out, row->time_us);
    put_number(out, row->position_us);
    put_real(out, row->speed_kmh);
    put_real(out, row->heading);
    put_number(out, row->status);
    put_number(out, row->has_data | row->has_position << 1 | row->is_free << 2);
    put_number(out, errand->duty);
    put_number(out, errand->order_stage);
    put_bytes(out, bytes_of_text(errand->driver));
    put_bytes(out, bytes_of_text(errand->order));
    for (size_t i = 0; i < VIEW_MAX_CODES; i++)
        put_bytes(out, bytes_of_text(errand->trouble_codes[i]));
}

static void take_row(bytes *rest, whereabouts *row, vehicle_errand *errand)
{
    row->vehicle = (uint32_t)take_number(rest);
    row->latitude = take_real(rest);
    row->longitude = take_real(rest);
    row->time_us = take_number(rest);
    row->position_us = take_number(rest);
    row->speed_kmh = (float)take_real(rest);
    row->heading = (float)take_real(rest);
    row->status = (uint8_t)((uint64_t)take_number(rest) % STATUS_COUNT);
    int64_t flags = take_number(rest);
    row->has_data = flags & 1;
    row->has_position = flags & 2;
    row->is_free = flags & 4;
    errand->duty = (view_duty)((uint64_t)take_number(rest) % (DUTY_OFF + 1));
    errand->order_stage = (view_order)((uint64_t)take_number(rest) % (ORDER_ON_BOARD + 1));
    take_text(rest, errand->driver, sizeof errand->driver);
    take_text(rest, errand->order, sizeof errand->order);
    for (size_t i = 0; i < VIEW_MAX_CODES; i++)
        take_text(rest, errand->trouble_codes[i], sizeof errand->trouble_codes[i]);
}

static partition_set own_partitions(const cluster *node)
{
    return crew_partitions(stream_crew(node->parts->stream));
}

call_result mirror_serve(void *context, bytes request, buffer *reply, error *err)
{
    (void)err;
    cluster *node = context;
    fleet_changes wanted = {own_partitions(node), .most = ROWS_PER_ANSWER};
    wanted.after = (uint64_t)take_number(&request);
    wanted.next_vehicle = (uint32_t)take_number(&request);
    buffer rows = {0};
    put_number(reply,
               (int64_t)fleet_table_read_changes(node->parts->fleet, &wanted, put_row, &rows));
    put_number(reply, wanted.next_vehicle);
    buffer_append(reply, rows.data, rows.size);
    buffer_free(&rows);
    return CALL_DONE;
}

static void take_rows(const cluster *node, bytes rest)
{
    partition_set own = own_partitions(node);
    while (rest.size > 0) {
        size_t before = rest.size;
        whereabouts row = {0};
        vehicle_errand errand = {0};
        take_row(&rest, &row, &errand);
        if (rest.size == before)
            return;
        if (!partitions_have(own, row.vehicle))
            fleet_table_mirror(node->parts->fleet, &row, &errand);
    }
}

/* Rows may change behind the pages already read, so the first page's last change is what counts. */
static void update_from(const cluster *node, mirrored_worker *source)
{
    buffer request = {0}, reply = {0};
    uint64_t reached = UINT64_MAX;
    for (int64_t next_vehicle = 0;;) {
        buffer_clear(&request);
        put_number(&request, (int64_t)source->change);
        put_number(&request, next_vehicle);
        if (calls_ask(node->links.calls, source->node, CALL_WHEREABOUTS, buffer_bytes(&request),
                      &reply, &(error){0}) != CALL_DONE)
            break;
        bytes rest = buffer_bytes(&reply);
        uint64_t change = (uint64_t)take_number(&rest);
        reached = MIN(reached, change);
        next_vehicle = take_number(&rest);
        take_rows(node, rest);
        if (next_vehicle == 0) {
            source->change = reached;
            break;
        }
    }
    buffer_free(&request);
    buffer_free(&reply);
}

static void update_all(mirror *self)
{
    cluster_map map = members_map(self->node->members);
    worker_list living = {0};
    for (size_t i = 0; i < map.nodes.count; i++) {
        const node_row *other = &map.nodes.items[i];
        if (!(other->roles & NODE_WORKER) || other->has_expired ||
            other->id == self->node->links.node)
            continue;
        mirrored_worker next = {other->id};
        for (size_t known = 0; known < self->workers.count; known++)
            if (self->workers.items[known].node == other->id)
                next = self->workers.items[known];
        update_from(self->node, &next);
        array_push(&living, next);
    }
    free(self->workers.items);
    self->workers = living;
    free(map.nodes.items);
}

/* Those who have queued share one update, as long as it began after they came. */
void mirror_update(void *context)
{
    mirror *self = context;
    int64_t came_us = clock_boot_us();
    pthread_mutex_lock(&self->lock);
    if (self->began_us <= came_us) {
        self->began_us = clock_boot_us();
        update_all(self);
    }
    pthread_mutex_unlock(&self->lock);
}
