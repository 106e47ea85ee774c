#include "server/stream/archive/disk_gauge.h"

#include "common/base/clock.h"
#include "common/base/memory.h"

void disk_gauge_update(disk_gauge *self, int64_t now_us, int64_t history_bytes, int64_t free_bytes)
{
    self->is_full =
        free_bytes < self->reserve_bytes + (self->is_full ? self->reserve_bytes / 10 : 0);

    size_t count = self->hour_count;
    if (count == 0 || now_us - self->hours[(count - 1) % GAUGE_HOURS].time_us >= HOUR_US)
        self->hours[self->hour_count++ % GAUGE_HOURS] = (gauge_point){now_us, history_bytes};
    gauge_point oldest =
        self->hours[self->hour_count > GAUGE_HOURS ? self->hour_count % GAUGE_HOURS : 0];
    double days = (double)(now_us - oldest.time_us) / (double)DAY_US;
    double grown = (double)(history_bytes - oldest.history_bytes);
    double room = (double)MAX(free_bytes - self->reserve_bytes, 0);
    self->days_left = self->is_full ? 0 : grown > 0 ? room * days / grown : -1;
}
