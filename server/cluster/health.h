/* How the cluster is doing, as this node sees it. None of these waits for an engine or a node. */
#pragma once

#include "server/cluster/cluster.h"
#include "server/cluster/reading.h"

#include <jansson.h>

cluster_reading cluster_observe(cluster *self);
/* The nodes, their partitions and the bus; openapi/monitor.json describes it. */
json_t *cluster_picture(cluster *self);
/* In Prometheus' text format. */
void cluster_put_metrics(cluster *self, buffer *out);
