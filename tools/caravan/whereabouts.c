#include "tools/caravan/whereabouts.h"

#include "common/base/clock.h"
#include "common/base/log.h"
#include "common/signal/text.h"
#include "tools/caravan/time_range.h"

bool whereabouts_query(const whereabouts_flags *self, buffer *path, error *err)
{
    url_query(path, "group", self->group);
    url_query(path, "search", self->search);
    url_query_all(path, "status", &self->statuses);
    url_query(path, "fresh", "on");
    return url_query_time(path, "at", self->at, &(int64_t){0}, err);
}

void whereabouts_note_rounding(const whereabouts_flags *self, const json_t *answer)
{
    int64_t asked_us;
    if (!self->at || !parse_time(self->at, &asked_us, &(error){0}))
        return;
    long long earlier_s = asked_us / SECOND_US - integer_at(answer, "time");
    if (earlier_s > 0)
        log_warning("this is as of %lld s earlier: for so many vehicles, the past is known by "
                    "quarters of an hour; a --group of up to 500 is exact",
                    earlier_s);
}
