/* Repair's state at the end of a scan, for the live stream to go on from. */
#pragma once

#include "server/stream/archive/scan.h"
#include "server/stream/repair/repairer.h"

const vehicle_repair *scan_vehicle_repair(const scan *self);
/* `key` is a signal's. NULL for a track that it did not meet. */
const track_repair *scan_track_repair(const scan *self, uint64_t key, uint16_t sender);
