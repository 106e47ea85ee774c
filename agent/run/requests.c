#include "agent/run/requests.h"

#include <string.h>

/* What "rate = all" asks of an ECU, and the fastest that anything does. */
#define FASTEST_POLL_US (100 * MILLISECOND_US)

typedef struct {
    ARRAY(pid_request) pids;
    ARRAY(uds_request) uds;
} request_lists;

/* Each is asked for as often as the fastest of its signals needs. */
static void want_pid(request_lists *lists, pid_request wanted)
{
    for (pid_request *item = lists->pids.items; item < lists->pids.items + lists->pids.count;
         item++) {
        if (item->pid == wanted.pid) {
            item->period_us = MIN(item->period_us, wanted.period_us);
            return;
        }
    }
    array_push(&lists->pids, wanted);
}

static void want_uds(request_lists *lists, const uds_value *value, int64_t period_us)
{
    for (uds_request *item = lists->uds.items; item < lists->uds.items + lists->uds.count; item++) {
        if (item->request_id == value->request_id && item->identifier == value->identifier) {
            item->period_us = MIN(item->period_us, period_us);
            return;
        }
    }
    array_push(&lists->uds,
               (uds_request){value->request_id, value->response_id, value->identifier, period_us});
}

poller *poller_for_plan(const plan *wanted)
{
    const agent_config *config = wanted->config;
    const signal_list *signals = &wanted->chosen.catalog->signals;
    request_lists lists = {0};
    for (size_t i = 0; i < signals->count; i++) {
        uint32_t source = wanted->chosen.channels[i].source;
        int64_t period_us = MAX(signals->items[i].period_us, FASTEST_POLL_US);
        uint8_t pid = 0;
        size_t index = 0;
        if (decoder_obd_pid(wanted->decoder, source, &pid))
            want_pid(&lists, (pid_request){pid, period_us});
        else if (decoder_uds_value(wanted->decoder, source, &index))
            want_uds(&lists, &config->uds.items[index].value, period_us);
    }
    poller_settings settings = {
        .obd = lists.pids.count || !lists.uds.count,
        .pids = lists.pids.items,
        .pid_count = lists.pids.count,
        .uds = lists.uds.items,
        .uds_count = lists.uds.count,
        .trouble_code_period_us = config->trouble_code_period_us,
        .probe_period_us = config->probe_period_us,
    };
    memcpy(settings.interface, config->obd_interface, INTERFACE_NAME_SIZE);
    poller *made = poller_new(&settings);
    free(lists.pids.items);
    free(lists.uds.items);
    return made;
}
