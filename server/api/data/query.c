#include "server/api/data/query.h"

#include "common/config/quantity.h"
#include "common/signal/text.h"
#include "server/stream/archive/scan.h"

bool query_texts(request *call, const char *name, text_list *texts)
{
    for (const char *text; (text = request_query_at(call, name, texts->count));) {
        if (texts->count == QUERY_MAX_VALUES)
            return reply_error(call, HTTP_BAD_REQUEST, "%s: given more than %d times", name,
                               QUERY_MAX_VALUES);
        array_push(texts, text_copy(text));
    }
    return true;
}

name_patterns patterns_of(const text_list *texts)
{
    return (name_patterns){(const char *const *)texts->items, texts->count};
}

void text_list_free(text_list *self)
{
    for (size_t i = 0; i < self->count; i++)
        free(self->items[i]);
    free(self->items);
}

bool query_choice(request *call, const char *name, const char *const *choices, int *index)
{
    const char *text = request_query(call, name);
    error err;
    return !text || parse_choice(text, choices, index, &err) ||
           reply_error(call, HTTP_BAD_REQUEST, "%s: %s", name, err.text);
}

static bool query_time(request *call, const char *name, int64_t *time_us)
{
    const char *text = request_query(call, name);
    error err;
    if (text && !parse_time(text, time_us, &err))
        return reply_error(call, HTTP_BAD_REQUEST, "%s: %s", name, err.text);
    *time_us = CLAMP(*time_us, -END_OF_TIME_US, END_OF_TIME_US);
    return true;
}

bool query_span(request *call, int64_t *from_us, int64_t *to_us)
{
    *from_us = -END_OF_TIME_US;
    *to_us = END_OF_TIME_US;
    return query_time(call, "from", from_us) && query_time(call, "to", to_us) &&
           (*from_us <= *to_us || reply_error(call, HTTP_BAD_REQUEST, "from: it is later than to"));
}

bool history_query_open(history_query *self, request *call)
{
    int as_iso = 0;
    if (!query_span(call, &self->from_us, &self->to_us) ||
        !query_choice(call, "time", (const char *const[]){"unix", "iso", NULL}, &as_iso) ||
        !request_vehicle(call, request_path(call, "name"), &self->vehicle))
        return false;
    self->as_iso = as_iso;
    stream *source = request_services(call)->stream;
    self->catalogs = stream_catalogs(source);
    error err;
    self->store = stream_history(source, self->vehicle.id, &err);
    return self->store || reply_error(call, HTTP_UNAVAILABLE, "%s", err.text);
}

void history_query_close(history_query *self)
{
    history_close(self->store);
}
