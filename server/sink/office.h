/* Where all requests about sinks and notification rules go. The sinks run in one place: here, or in
 * a cluster on the node that is on duty, to which the others relay. Safe from any thread.
 */
#pragma once

#include "server/services.h"
#include "server/sink/settings.h"

/* Between nodes: never renumbered. */
typedef enum {
    SINKS_LIST,
    SINKS_GET,
    SINKS_ADD,
    SINKS_CHANGE,
    SINKS_REMOVE,
    SINKS_TEST,   /* of a notification rule */
    SINKS_FORGET, /* what waits to be sent about the vehicle; once the feed has been erased */
    SINKS_ALERTS, /* the body is the open alerts of the node `name`; see notify/bulletin.h */
} sink_verb;

/* Borrows its text and body. */
typedef struct {
    sink_verb verb;
    sink_family family;
    const char *name;
    json_t *body;
    uint32_t vehicle;
    bool is_hasty; /* it does not wait for the next node on duty */
} sink_request;

typedef struct {
    registry_result result;
    json_t *shown; /* as the API shows it; the caller's, where the result is REGISTRY_OK */
    error err;
} sink_answer;

typedef sink_answer sink_relay(void *context, const sink_request *request);

/* Shut at first. Borrows `location` and `parts`. */
sink_office *sink_office_new(const char *location, const services *parts);
/* Shuts it. Takes NULL. */
void sink_office_free(sink_office *self);
/* Before the first request. */
void sink_office_relay(sink_office *self, sink_relay *relay, void *context);

/* Starts and stops the sinks here. The stream must be running. */
bool sink_office_open(sink_office *self, error *err);
void sink_office_shut(sink_office *self);

sink_answer sink_office_ask(sink_office *self, const sink_request *request);
/* Never relays. False while it is shut. */
bool sink_office_serve(sink_office *self, const sink_request *request, sink_answer *answer);
/* Those that run here. */
json_t *sink_office_list_own(sink_office *self, sink_family family);
