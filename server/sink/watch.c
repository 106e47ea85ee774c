#include "server/sink/watch.h"

#include "server/sink/office.h"
#include "server/text/metric_text.h"

#include <stdio.h>
#include <string.h>

static const struct {
    const char *name, *type, *member, *help;
} METRICS[] = {
    {"up", "gauge", NULL, "1 unless it is retrying or paused"},
    {"lag_seconds", "gauge", "lag_s", "How long the oldest item not yet delivered has waited"},
    {"lag_bytes", "gauge", "lag_bytes", "How much of the feed it has yet to pass"},
    {"delivered_total", "counter", "delivered", "Items, or a rule's messages, that were taken"},
    {"failures_total", "counter", "failures", "Tries that failed"},
    {"gaps_total", "counter", "gaps", "Times that it fell behind by more than the feed holds"},
};

static const char *text_in(const json_t *object, const char *member)
{
    return json_string_value(json_object_get(object, member));
}

static bool is_in_state(const json_t *status, const char *state)
{
    return strcmp(text_in(status, "state"), state) == 0;
}

void sinks_put_metrics(sink_office *self, buffer *out)
{
    for (sink_family family = FAMILY_SINK; family <= FAMILY_NOTIFICATION; family++) {
        const char *stem = family == FAMILY_SINK ? "sink" : "notification";
        json_t *list = sink_office_list_own(self, family);
        for (size_t m = 0; json_array_size(list) > 0 && m < COUNT_OF(METRICS); m++) {
            char name[64];
            snprintf(name, sizeof name, "%s_%s", stem, METRICS[m].name);
            metrics_put_heading(out, name, METRICS[m].type, METRICS[m].help);
            for (size_t i = 0; i < json_array_size(list); i++) {
                const json_t *each = json_array_get(list, i);
                const json_t *status = json_object_get(each, "status");
                json_int_t value =
                    METRICS[m].member
                        ? json_integer_value(json_object_get(status, METRICS[m].member))
                        : !is_in_state(status, "retrying") && !is_in_state(status, "paused");
                buffer_printf(out, "caravan_%s{name=\"%s\"} %lld\n", name, text_in(each, "name"),
                              value);
            }
        }
        json_decref(list);
    }
}

void sinks_put_warnings(sink_office *self, json_t *warnings)
{
    for (sink_family family = FAMILY_SINK; family <= FAMILY_NOTIFICATION; family++) {
        json_t *list =
            sink_office_ask(self, &(sink_request){SINKS_LIST, family, .is_hasty = true}).shown;
        for (size_t i = 0; i < json_array_size(list); i++) {
            const json_t *each = json_array_get(list, i), *status = json_object_get(each, "status");
            if (is_in_state(status, "retrying"))
                json_array_append_new(
                    warnings, json_sprintf("the %s %s is failing: %s", family_name(family),
                                           text_in(each, "name"), text_in(status, "error")));
        }
        json_decref(list);
    }
}
