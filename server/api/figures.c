#include "server/api/figures.h"

#include "common/config/quantity.h"

static int append_text(const char *text, size_t size, void *out)
{
    buffer_append(out, text, size);
    return 0;
}

void put_figures(buffer *out, const json_t *body)
{
    json_dump_callback(body, append_text, out, JSON_COMPACT | JSON_REAL_PRECISION(12));
}

void reply_figures(request *call, json_t *body)
{
    buffer text = {0};
    put_figures(&text, body);
    json_decref(body);
    buffer_append(&text, "\n", 1);
    reply_bytes(call, HTTP_OK, "application/json", buffer_bytes(&text));
    buffer_free(&text);
}

bool query_figure(request *call, const char *name, double min, double max, double *value)
{
    const char *text = request_query(call, name);
    return !text || (parse_number(text, value, &(error){0}) && *value >= min && *value <= max) ||
           reply_error(call, HTTP_BAD_REQUEST, "%s: expected a number from %g to %g, got \"%.40s\"",
                       name, min, max, text);
}
