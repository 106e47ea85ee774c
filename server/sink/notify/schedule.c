#include "server/sink/notify/schedule.h"

#include "common/base/clock.h"
#include "common/base/memory.h"

enum { MAX_MISSED = 7 };

static report_span span_at(const schedule *self, int64_t time_us, int later)
{
    return (report_span){period_start_us(self->zone, self->period, time_us, later),
                         period_start_us(self->zone, self->period, time_us, later + 1)};
}

static int64_t local_us(const schedule *self, int64_t time_us)
{
    return time_us + time_zone_offset_us(self->zone, time_us);
}

report_span schedule_latest(const schedule *self, int64_t now_us)
{
    report_span ended = span_at(self, now_us, -1);
    int64_t due_us = time_floor(local_us(self, ended.to_us), DAY_US) + self->at_us;
    return local_us(self, now_us) >= due_us ? ended : span_at(self, now_us, -2);
}

bool schedule_next(const schedule *self, int64_t reported_us, int64_t now_us, report_span *next)
{
    report_span latest = schedule_latest(self, now_us);
    int64_t oldest_us = span_at(self, latest.to_us, -MAX_MISSED).from_us;
    *next = span_at(self, MAX(reported_us, oldest_us), 0);
    return next->to_us <= latest.to_us;
}
