/* A fleet for ingest's tests. Vehicle N is called "vN"; its key is 16 bytes of N + generation. */
#pragma once

#include "proto/record.pb-c.h"
#include "server/ingest/fleet.h"

enum { FAKE_VEHICLES = 8 };

/* Its key cannot be looked up, as while the register is away. */
#define UNDECIDED_NAME "away"

/* Starts zeroed, with every key valid. Orders, the catalog and the item are for all vehicles. */
typedef struct {
    uint32_t retired_through[FAKE_VEHICLES]; /* a generation */
    link_orders orders;
    link_running running;
    content_hash catalog;
    bytes item;
    bool is_full;
} fake_fleet;

fleet_hooks fake_fleet_hooks(fake_fleet *self);
link_key fake_key(uint32_t vehicle, uint32_t generation);

/* Each replaces what `out` holds with a Record, and gives its bytes. */
bytes fake_record(buffer *out, unsigned lane, uint64_t number);
bytes fake_absent(buffer *out, uint64_t first, uint64_t count, uint64_t items);
