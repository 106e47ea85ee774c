/* The parts of the server that routes, sinks and the monitor work with. They outlive those. */
#pragma once

#include "server/console_settings.h"
#include "server/ingest/ingest.h"
#include "server/store/registry.h"
#include "server/stream/stream.h"

typedef struct cluster cluster;
typedef struct sink_office sink_office;

typedef struct {
    registry *registry;
    query_book *queries;
    journal *journal;
    stream *stream;
    app_environment apps;
    struct learners *learners;       /* server/learning/learners.h */
    ingest *ingest;                  /* NULL on a node that is only a worker */
    cluster *cluster;                /* NULL on a server on its own */
    sink_office *sinks;              /* server/sink/office.h */
    struct directory *people;        /* server/people/directory.h */
    struct withholding *withholding; /* server/people/withholding.h */
    struct fleet_table *fleet;       /* server/tracking/fleet_table.h */
    struct fence_book *fences;       /* server/fence/book.h */
    struct demand_board *demand;     /* server/demand/board.h */
    struct name_index *names;        /* server/tracking/name_index.h */
    struct monitor *monitor;         /* server/monitor/monitor.h */
    const console_settings *console;
    const char *public_url;   /* coaps://HOST:PORT, as vehicles reach the server */
    bool public_url_is_guess; /* loopback, for want of a public_address */
    int64_t started_us;       /* UTC */
} services;
