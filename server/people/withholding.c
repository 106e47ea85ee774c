#include "server/people/withholding.h"

#include "server/store/personal.h"
#include "server/stream/access.h"
#include "server/stream/privacy_order.h"

#include <pthread.h>

struct withholding {
    directory *people;
    registry *fleet;
    journal *log;
    pthread_mutex_t lock;
    ARRAY(bool) told; /* by vehicle: whether it withholds */
};

static bool *told_of(withholding *self, uint32_t vehicle)
{
    while (self->told.count <= vehicle)
        array_push(&self->told, false);
    return &self->told.items[vehicle];
}

bool withholding_update(withholding *self, error *err)
{
    pthread_mutex_lock(&self->lock);
    ARRAY(privacy_order) orders = {0};
    for (uint32_t vehicle = registry_count_vehicles(self->fleet); vehicle > 0; vehicle--) {
        setting_row row;
        bool withholds =
            directory_find(self->people, vehicle, 0, WITHHOLD_OFF_DUTY.name, &row) && row.value > 0;
        if (withholds != *told_of(self, vehicle))
            array_push(&orders,
                       (privacy_order){vehicle, withholds ? PRIVACY_WITHHOLD : PRIVACY_SHOW});
    }
    bool is_sent = privacy_orders_send(self->log, orders.items, orders.count, err);
    for (size_t i = 0; is_sent && i < orders.count; i++)
        *told_of(self, orders.items[i].vehicle) = orders.items[i].action == PRIVACY_WITHHOLD;
    free(orders.items);
    pthread_mutex_unlock(&self->lock);
    return is_sent;
}

withholding *withholding_open(directory *people, registry *fleet, stream *pipelines, journal *log,
                              error *err)
{
    history *store = stream_connect(pipelines, err);
    if (!store)
        return NULL;
    withholding *self = memory_copy(&(withholding){people, fleet, log}, sizeof *self);
    pthread_mutex_init(&self->lock, NULL);
    vehicle_list known = {0};
    history_list_withholding(store, &known);
    for (size_t i = 0; i < known.count; i++)
        *told_of(self, known.items[i]) = true;
    free(known.items);
    bool is_open = history_check(store, err) && withholding_update(self, err);
    history_close(store);
    if (is_open)
        return self;
    withholding_close(self);
    return NULL;
}

void withholding_close(withholding *self)
{
    if (!self)
        return;
    pthread_mutex_destroy(&self->lock);
    free(self->told.items);
    free(self);
}
