/* The stretches in which a vehicle has raw frames. No frame is decoded, so their ends are bounds.
 */
#include "server/api/routes.h"

#include "common/record/limits.h"
#include "server/api/data/query.h"
#include "server/text/json_values.h"

enum { CHAINS_AT_ONCE = 1000, MOST_CAPTURES = 200 };

/* The times at which its first and last chains open. Their frames lie within a chain's span. */
typedef struct {
    int64_t first_us, last_us;
} capture;

typedef ARRAY(capture) capture_list;

static void find_captures(const history_query *query, capture_list *found)
{
    chain_info place = {
        .lane.vehicle = query->vehicle.id, .kind = CHAIN_FRAMES, .from_us = query->from_us - 1};
    chain_list chains = {0};
    do {
        chains.count = 0;
        history_list_chains(query->store, &place, CHAINS_AT_ONCE, &chains);
        for (size_t i = 0; i < chains.count && (place = chains.items[i]).from_us < query->to_us;
             i++) {
            capture *last = found->count ? &found->items[found->count - 1] : NULL;
            if (last && place.from_us - last->last_us <= 2 * CHAIN_MAX_SPAN_US)
                last->last_us = place.from_us;
            else
                array_push(found, ((capture){place.from_us, place.from_us}));
        }
    } while (chains.count == CHAINS_AT_ONCE && place.from_us < query->to_us);
    free(chains.items);
}

static json_t *capture_json(capture each)
{
    return json_pack("{so so so}", "time", json_time(each.first_us), "from",
                     json_time(each.first_us - CHAIN_MAX_SPAN_US), "to",
                     json_time(each.last_us + CHAIN_MAX_SPAN_US + SECOND_US));
}

void route_captures(request *call)
{
    history_query query = {0};
    capture_list found = {0};
    error err;
    if (history_query_open(&query, call)) {
        find_captures(&query, &found);
        if (history_check(query.store, &err)) {
            json_t *list = json_array();
            for (size_t i = 0; i < MIN(found.count, MOST_CAPTURES); i++)
                json_array_append_new(list, capture_json(found.items[found.count - 1 - i]));
            reply_json(call, HTTP_OK, json_pack("{so}", "captures", list));
        } else {
            reply_error(call, HTTP_INTERNAL_ERROR, "%s", err.text);
        }
    }
    history_query_close(&query);
    free(found.items);
}
