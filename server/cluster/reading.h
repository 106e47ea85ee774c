/* What a node's monitor reads of the cluster. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Times are steady ones. */
typedef struct {
    bool is_node; /* else all is zero */
    bool is_only_gateway;
    int64_t store_us, bus_us; /* when PostgreSQL last answered, and JetStream last worked */
    int64_t node_lost_us;     /* when a node was last removed for its silence; 0 for never */
    char bus_trouble[120];
    unsigned unheld_partitions;
} cluster_reading;
