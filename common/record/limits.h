/* The protocol's constants; see docs/protocol.md. */
#pragma once

#include "common/base/clock.h"

enum {
    PROTOCOL_VERSION = 1,
    COAPS_PORT = 5684,
    LANE_LIMIT = 16, /* that a server stores, so that later agents can add some */

    RECORD_MAX_SIZE = 1000,
    /* With CoAP's and DTLS's headers, a datagram then stays under 1,150 bytes. */
    PAYLOAD_MAX_SIZE = 1090,
    PIECE_MAX_DATA = 940,
    RECORD_MAX_ITEMS = 8192, /* samples or frames */
    CHAIN_MAX_RECORDS = 4096,
    MARK_MAX_GAPS = 64, /* a record that would open one more is not stored, and comes again */

    ITEM_MAX_SIZE = 4 << 20, /* compressed */
    ITEM_MAX_CONTENT = 64 << 20,
    CATALOG_MAX_SIGNALS = 65536,
    RUNNING_MAX_CATALOGS = 16,

    /* The queries that one vehicle is asked to run. */
    ONBOARD_MAX_QUERIES = 32,
    ONBOARD_MAX_WINDOWS = 64,
    ONBOARD_MAX_FENCE_POINTS = 50000,

    KEY_MIN_SIZE = 16,
    KEY_MAX_SIZE = 32,
    VEHICLE_NAME_MAX_LENGTH = 48, /* bytes */
};

#define CHAIN_MAX_SPAN_US (60 * SECOND_US)
#define RECORD_MAX_NUMBER ((UINT64_C(1) << 40) - 1)
/* Times lie within this of 1970, either way: about 3,000 years. */
#define TIME_LIMIT_US INT64_C(100000000000000000)
