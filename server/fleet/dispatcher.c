#include "server/fleet/dispatcher.h"

#include "common/base/log.h"
#include "server/fleet/empty_config.h"
#include "server/fleet/report_queue.h"
#include "server/query/book.h"
#include "server/store/registry/configs.h"
#include "server/store/registry/keys.h"

#include <pthread.h>
#include <string.h>

typedef struct {
    bool runs_our_config, holds_queries;
} vehicle_note;

struct dispatcher {
    registry *registry;
    stream *stream;
    query_book *queries;
    retirement_taker *retired; /* only while the thread runs */
    void *context;
    pthread_t thread;
    report_queue *reports;
    ARRAY(vehicle_note) notes; /* by vehicle; for ingest's thread alone */
};

static bool find_key(void *context, const char *name, uint32_t generation, uint32_t *vehicle,
                     link_key *key, error *why)
{
    dispatcher *self = context;
    key_info found;
    registry_result result = registry_find_key(self->registry, name, generation, &found, why);
    if (result == REGISTRY_FAILED)
        *why->text = '\0';
    if (result != REGISTRY_OK)
        return false;
    *vehicle = found.vehicle;
    *key = (link_key){.generation = found.generation, .size = found.size};
    memcpy(key->secret, found.secret, found.size);
    return true;
}

static bool is_next_key(dispatcher *self, uint32_t vehicle, uint32_t generation)
{
    key_info key;
    error ignored;
    return registry_next_key(self->registry, vehicle, &key, &ignored) == REGISTRY_OK &&
           key.generation == generation;
}

static void connected(void *context, uint32_t vehicle, uint32_t generation)
{
    dispatcher *self = context;
    if (is_next_key(self, vehicle, generation))
        report_queue_add(self->reports, &(vehicle_report){vehicle, .generation = generation});
}

/* The next key comes first, since it may become the current one between the two look-ups. */
static bool key_is_valid(void *context, uint32_t vehicle, uint32_t generation)
{
    dispatcher *self = context;
    key_info key;
    error ignored;
    return is_next_key(self, vehicle, generation) ||
           (registry_current_key(self->registry, vehicle, &key, &ignored) == REGISTRY_OK &&
            key.generation == generation);
}

/* A config that came from another server is left alone: it may be what sent the vehicle here. */
static void order_config(dispatcher *self, uint32_t vehicle, link_orders *orders)
{
    config_version wanted;
    error ignored;
    registry_result result = registry_wanted_config(self->registry, vehicle, &wanted, &ignored);
    if (result == REGISTRY_OK) {
        orders->has_config = true;
        orders->config = wanted.hash;
    } else if (result == REGISTRY_NOT_FOUND && vehicle < self->notes.count &&
               self->notes.items[vehicle].runs_our_config) {
        orders->has_config = true;
        orders->config = hash_bytes(empty_config_item());
    }
}

static void order_queries(dispatcher *self, uint32_t vehicle, link_orders *orders)
{
    const roster *wanted = query_book_take_roster(self->queries, vehicle);
    if (wanted)
        orders->queries = wanted->hash;
    orders->has_queries = (wanted && wanted->item.size > 0) ||
                          (vehicle < self->notes.count && self->notes.items[vehicle].holds_queries);
    query_book_return_roster(self->queries, wanted);
}

static void find_orders(void *context, uint32_t vehicle, link_orders *orders)
{
    dispatcher *self = context;
    order_config(self, vehicle, orders);
    order_queries(self, vehicle, orders);
    error ignored;
    key_info next;
    if (registry_next_key(self->registry, vehicle, &next, &ignored) == REGISTRY_OK) {
        orders->next_key = (link_key){.generation = next.generation, .size = next.size};
        memcpy(orders->next_key.secret, next.secret, next.size);
    }
    capture_order capture;
    if (registry_last_capture(self->registry, vehicle, &capture, &ignored) == REGISTRY_OK &&
        !capture.taken_us) {
        orders->capture_id = capture.id;
        orders->capture_duration_s = capture.duration_s;
        memcpy(orders->capture_ids, capture.ids, CAPTURE_IDS_SIZE);
    }
}

static void report_running(void *context, uint32_t vehicle, const link_running *running)
{
    dispatcher *self = context;
    config_version known;
    error ignored;
    while (self->notes.count <= vehicle)
        array_push(&self->notes, (vehicle_note){0});
    self->notes.items[vehicle].holds_queries =
        !hash_equal(&running->onboard.hash, &(content_hash){0});
    self->notes.items[vehicle].runs_our_config =
        running->has_config &&
        registry_find_config(self->registry, &running->config, &known, &ignored) == REGISTRY_OK;
    report_queue_add(self->reports, &(vehicle_report){vehicle, clock_utc_us(), .has_running = true,
                                                      .running = *running});
}

static bool has_catalog(void *context, uint32_t vehicle, const content_hash *hash)
{
    (void)vehicle;
    return stream_has_catalog(((dispatcher *)context)->stream, hash);
}

static uint32_t read_piece(bytes item, uint32_t offset, buffer *piece)
{
    if (offset < item.size)
        buffer_append(piece, item.data + offset, MIN(item.size - offset, PIECE_MAX_DATA));
    return (uint32_t)item.size;
}

static uint32_t read_queries(dispatcher *self, uint32_t vehicle, const content_hash *hash,
                             uint32_t offset, buffer *piece)
{
    const roster *wanted = query_book_take_roster(self->queries, vehicle);
    uint32_t size = wanted && hash_equal(&wanted->hash, hash)
                        ? read_piece(buffer_bytes(&wanted->item), offset, piece)
                        : 0;
    query_book_return_roster(self->queries, wanted);
    return size;
}

static uint32_t read_item(void *context, uint32_t vehicle, const content_hash *hash,
                          uint32_t offset, buffer *piece)
{
    if (is_empty_config(hash))
        return read_piece(empty_config_item(), offset, piece);
    dispatcher *self = context;
    config_version wanted;
    error ignored;
    uint32_t size = 0;
    bool ok = registry_wanted_config(self->registry, vehicle, &wanted, &ignored) == REGISTRY_OK &&
              registry_read_item(self->registry, wanted.version, hash, offset, PIECE_MAX_DATA,
                                 piece, &size, &ignored) == REGISTRY_OK;
    return ok ? size : read_queries(self, vehicle, hash, offset, piece);
}

static server_load measure_load(void *context)
{
    stream *source = ((dispatcher *)context)->stream;
    stream_backlog backlog = stream_get_backlog(source);
    return (server_load){stream_disk_is_full(source), backlog.lag_us, backlog.queued_bytes};
}

static void defer_applications(void *context, bool defer)
{
    stream_defer_applications(((dispatcher *)context)->stream, defer);
}

fleet_hooks dispatcher_hooks(dispatcher *self)
{
    return (fleet_hooks){
        .context = self,
        .find_key = find_key,
        .connected = connected,
        .key_is_valid = key_is_valid,
        .find_orders = find_orders,
        .report_running = report_running,
        .has_catalog = has_catalog,
        .read_item = read_item,
        .measure_load = measure_load,
        .defer_applications = defer_applications,
    };
}

/* A note that fails is not lost for good: the vehicle says it all again when it next connects. */
static void write_notes(dispatcher *self)
{
    report_list reports = {0};
    report_queue_take(self->reports, &reports);
    error err;
    if (registry_note_reports(self->registry, reports.items, reports.count, &err) != REGISTRY_OK)
        log_error("cannot note what %zu vehicles run: %s", reports.count, err.text);
    for (size_t i = 0; self->retired && i < reports.count; i++)
        if (reports.items[i].generation)
            self->retired(self->context, reports.items[i].vehicle);
    free(reports.items);
}

static void *run(void *context)
{
    dispatcher *self = context;
    while (report_queue_wait(self->reports))
        write_notes(self);
    return NULL;
}

dispatcher *dispatcher_new(registry *vehicles, stream *history, query_book *queries)
{
    dispatcher made = {vehicles, history, queries, .reports = report_queue_new()};
    return memory_copy(&made, sizeof made);
}

void dispatcher_start(dispatcher *self, retirement_taker *retired, void *context)
{
    self->retired = retired;
    self->context = context;
    if (pthread_create(&self->thread, NULL, run, self) != 0) {
        log_error("cannot start a thread");
        exit(EXIT_FAILED);
    }
}

void dispatcher_stop(dispatcher *self)
{
    if (!self || !self->retired)
        return;
    report_queue_close(self->reports);
    pthread_join(self->thread, NULL);
    self->retired = NULL;
}

void dispatcher_free(dispatcher *self)
{
    if (!self)
        return;
    write_notes(self);
    report_queue_free(self->reports);
    free(self->notes.items);
    free(self);
}
