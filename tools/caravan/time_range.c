#include "tools/caravan/time_range.h"

#include "common/config/quantity.h"
#include "common/signal/text.h"

bool url_query_time(buffer *path, const char *name, const char *text, int64_t *time_us, error *err)
{
    if (!text)
        return true;
    if (!parse_time(text, time_us, err))
        return error_prefix(err, "--%s", name);
    char seconds[TIME_TEXT_SIZE];
    format_time(*time_us, seconds);
    url_query(path, name, seconds);
    return true;
}

bool time_range_query(const time_range *self, buffer *path, error *err)
{
    int64_t from_us = INT64_MIN, to_us = INT64_MAX;
    int index;
    if (self->spelling &&
        !parse_choice(self->spelling, (const char *const[]){"unix", "iso", NULL}, &index, err))
        return error_prefix(err, "--time");
    url_query(path, "time", self->spelling);
    return url_query_time(path, "from", self->from, &from_us, err) &&
           url_query_time(path, "to", self->to, &to_us, err) &&
           (from_us <= to_us || error_set(err, "--from is later than --to"));
}

bool time_to_json(json_t *object, const char *name, const char *text, error *err)
{
    int64_t time_us;
    if (!text)
        return true;
    if (!parse_time(text, &time_us, err))
        return error_prefix(err, "--%s", name);
    char seconds[TIME_TEXT_SIZE];
    format_time(time_us, seconds);
    json_object_set_new(object, name, json_string(seconds));
    return true;
}

void url_query_all(buffer *path, const char *name, const word_list *values)
{
    for (size_t i = 0; i < values->count; i++)
        url_query(path, name, values->items[i]);
}
