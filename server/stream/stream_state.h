/* A running stream, as its own files see it. */
#pragma once

#include "server/stream/peers.h"

struct stream {
    const char *location, *folder;
    stream_settings settings;
    journal *journal;
    const stream_peers *peers; /* NULL on its own */
    pipeline_host shared;      /* by the threads */
    upkeep *upkeep;
    crew *crew;
    _Atomic uint64_t cursors_expired;
};
