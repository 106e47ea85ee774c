#include "server/cluster/health.h"

#include "server/cluster/state.h"
#include "server/text/json_values.h"
#include "server/text/metric_text.h"

#include <math.h>
#include <stdio.h>

/* `holder` may be 0, for the partitions that have none. */
static unsigned count_held(const cluster *self, const cluster_map *map, int64_t holder)
{
    unsigned count = 0;
    for (unsigned i = 0; i < self->links.settings.partitions; i++)
        count += map->leases[i].holder == holder;
    return count;
}

static unsigned count_nodes(const cluster_map *map, unsigned role)
{
    unsigned count = 0;
    for (size_t i = 0; i < map->nodes.count; i++)
        count += map->nodes.items[i].roles & role && !map->nodes.items[i].has_expired;
    return count;
}

cluster_reading cluster_observe(cluster *self)
{
    cluster_map map = members_map(self->members);
    jetstream_state state = jetstream_get_state(self->links.stream);
    cluster_reading reading = {.is_node = true,
                               .is_only_gateway = self->links.settings.roles == NODE_GATEWAY,
                               .store_us = map.read_us,
                               .bus_us = state.working_us,
                               .node_lost_us = self->node_lost_us,
                               .unheld_partitions = count_held(self, &map, 0)};
    snprintf(reading.bus_trouble, sizeof reading.bus_trouble, "%s", state.trouble.text);
    free(map.nodes.items);
    return reading;
}

static json_t *node_json(const cluster *self, const cluster_map *map, const node_row *node)
{
    json_t *partitions = json_array();
    double load = 0;
    for (unsigned i = 0; i < self->links.settings.partitions; i++) {
        if (map->leases[i].holder != node->id)
            continue;
        json_array_append_new(partitions, json_integer(i));
        load += map->leases[i].load;
    }
    /* clang-format off */
    return json_pack("{so ss sb sb sb so sI sf}",
        "name", json_text(node->name),
        "role", NODE_ROLE_NAMES[CLAMP(node->roles, 1u, NODE_GATEWAY | NODE_WORKER) - 1],
        "answering", node->id == self->links.node,
        "alive", !node->has_expired,
        "on_duty", map->leases[DUTY_LEASE].holder == node->id,
        "partitions", partitions,
        "records_per_second", (json_int_t)llround(load),
        "lag_s", round((double)node->lag_us / MILLISECOND_US) / 1000);
    /* clang-format on */
}

static json_t *bus_json(cluster *self)
{
    jetstream_state state = jetstream_get_state(self->links.stream);
    /* clang-format off */
    json_t *object = json_pack("{so so si si sI}",
        "trouble", *state.trouble.text ? json_text(state.trouble.text) : json_null(),
        "leader", *state.leader ? json_text(state.leader) : json_null(),
        "replicas", state.replicas,
        "current_replicas", state.current_replicas,
        "size_bytes", (json_int_t)state.size_bytes);
    /* clang-format on */
#define ADD_COUNTER(name, help) json_object_set_new(object, #name, json_count(self->counters.name));
    BUS_COUNTERS(ADD_COUNTER)
    return object;
}

json_t *cluster_picture(cluster *self)
{
    cluster_map map = members_map(self->members);
    json_t *nodes = json_array();
    for (size_t i = 0; i < map.nodes.count; i++)
        json_array_append_new(nodes, node_json(self, &map, &map.nodes.items[i]));
    /* clang-format off */
    json_t *picture = json_pack("{si si so so}",
        "partitions", self->links.settings.partitions,
        "unheld_partitions", count_held(self, &map, 0),
        "nodes", nodes,
        "bus", bus_json(self));
    /* clang-format on */
    free(map.nodes.items);
    return picture;
}

void cluster_put_metrics(cluster *self, buffer *out)
{
    cluster_map map = members_map(self->members);
    jetstream_state state = jetstream_get_state(self->links.stream);
    const struct {
        const char *name, *help;
        double value;
    } gauges[] = {
        {"cluster_gateways", "Gateways that are alive", count_nodes(&map, NODE_GATEWAY)},
        {"cluster_workers", "Workers that are alive", count_nodes(&map, NODE_WORKER)},
        {"cluster_partitions_held", "Partitions that this node runs",
         count_held(self, &map, self->links.node)},
        {"cluster_partitions_unheld", "Partitions that no worker runs", count_held(self, &map, 0)},
        {"cluster_on_duty", "1 on the worker that runs the sinks", self->is_on_duty},
        {"bus_up", "1 while JetStream's stream has a leader", !*state.trouble.text},
        {"bus_replicas", "Replicas that the stream should have", state.replicas},
        {"bus_current_replicas", "Of those, the ones that are up to date", state.current_replicas},
        {"bus_bytes", "Size of the stream", (double)state.size_bytes},
    };
    for (size_t i = 0; i < COUNT_OF(gauges); i++)
        metrics_put(out, gauges[i].name, "gauge", gauges[i].help, gauges[i].value);
#define PUT_COUNTER(name, help)                                                                    \
    metrics_put(out, "bus_" #name "_total", "counter", help, (double)self->counters.name);
    BUS_COUNTERS(PUT_COUNTER)
    free(map.nodes.items);
}
