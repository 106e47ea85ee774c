/* Lists the signals of a DBC file, for choosing among them. Nothing is stored. */
#include "common/can/dbc/dbc.h"
#include "common/signal/well_known.h"
#include "server/api/routes.h"
#include "server/text/json_values.h"

static json_t *signal_json(const signal_def *signal)
{
    return json_pack("{so so si sb}", "name", json_text(signal->name), "unit",
                     json_text(signal->unit), "bits", signal->bits, "state",
                     signal->kind == SIGNAL_STATE);
}

static json_t *well_known_json(void)
{
    json_t *list = json_array();
    for (const well_known_signal *known = WELL_KNOWN_SIGNALS; known->name; known++)
        json_array_append_new(list, json_pack("{ss ss}", "name", known->name, "unit", known->unit));
    return list;
}

void route_read_dbc(request *call)
{
    const char *name = request_query(call, "name");
    signal_set signals = {0};
    error err;
    dbc *file = dbc_read(name ? name : "the DBC file", request_body(call),
                         request_query(call, "encoding"), &signals, &err);
    if (file) {
        json_t *list = json_array();
        for (size_t i = 0; i < signals.list.count; i++)
            json_array_append_new(list, signal_json(&signals.list.items[i]));
        reply_json(call, HTTP_OK,
                   json_pack("{so so}", "signals", list, "well_known", well_known_json()));
        dbc_free(file);
    } else {
        reply_error(call, HTTP_BAD_REQUEST, "%s", err.text);
    }
    signal_set_free(&signals);
}
