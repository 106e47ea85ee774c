#include "server/query/roster.h"

#include "common/record/item.h"
#include "common/record/message.h"

typedef struct {
    size_t queries, windows, fence_points;
} load;

static bool add_if_room(load *onboard, const query *added)
{
    load sum = {onboard->queries + 1, onboard->windows + added->condition.windows.count,
                onboard->fence_points};
    for (size_t i = 0; i < added->definition->n_fences; i++)
        sum.fence_points += fence_count_points(added->definition->fences[i]);
    if (sum.queries > ONBOARD_MAX_QUERIES || sum.windows > ONBOARD_MAX_WINDOWS ||
        sum.fence_points > ONBOARD_MAX_FENCE_POINTS)
        return false;
    *onboard = sum;
    return true;
}

roster roster_make(const roster_entry *entries, size_t count)
{
    roster made = {.places = memory_new(count + 1, sizeof(int))};
    Wire__Query *definitions[ONBOARD_MAX_QUERIES];
    Wire__QuerySet set = WIRE__QUERY_SET__INIT;
    set.queries = definitions;
    load onboard = {0};
    for (size_t i = 0; i < count; i++) {
        query_group_add(&made.group, entries[i].query);
        made.places[i] = entries[i].stays_on_server                ? KEPT_ON_SERVER
                         : add_if_room(&onboard, entries[i].query) ? (int)set.n_queries
                                                                   : NO_ROOM_ON_BOARD;
        if (made.places[i] >= 0)
            definitions[set.n_queries++] = entries[i].query->definition;
    }
    buffer content = {0};
    message_append(&set.base, &content);
    /* The limits above keep it far below an item's. */
    if (set.n_queries > 0 && item_pack(buffer_bytes(&content), &made.item, &(error){0}))
        made.hash = hash_bytes(buffer_bytes(&made.item));
    buffer_free(&content);
    return made;
}

void roster_free(roster *self)
{
    query_group_free(&self->group);
    free(self->places);
    buffer_free(&self->item);
}
