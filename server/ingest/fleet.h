/* What ingest must know about the fleet, and what it tells in return.
 *
 * Every hook is called on ingest's thread, so it must be quick; none is called for each packet.
 * Vehicle ids count from 1 without large holes: tables are indexed by them.
 */
#pragma once

#include "common/backup/restoration.h"
#include "common/base/hash.h"
#include "common/record/limits.h"

enum { REFUSAL_TEXT_SIZE = 512, CAPTURE_IDS_SIZE = 256 };

typedef struct {
    uint32_t generation; /* from 1 */
    uint8_t secret[KEY_MAX_SIZE];
    size_t size;
} link_key;

/* What a vehicle should do. Zeroed is nothing. Ingest sends what its Running does not yet show. */
typedef struct {
    bool has_config;
    content_hash config;
    bool has_queries;
    content_hash queries; /* zeroed to run none */
    link_key next_key;    /* sent to connections of an older generation */
    uint64_t capture_id;
    uint32_t capture_duration_s;
    char capture_ids[CAPTURE_IDS_SIZE];
} link_orders;

typedef struct {
    bool is_able;      /* to run queries at all */
    content_hash hash; /* of those that it holds; zeroed for none */
    uint8_t verdicts[ONBOARD_MAX_QUERIES];
} onboard_queries;

/* What a vehicle says that it runs. */
typedef struct {
    bool has_config, has_refused;
    content_hash config, refused;
    char refusal[REFUSAL_TEXT_SIZE]; /* the vehicle's own text, cut down to printable ASCII */
    uint64_t capture_id;
    onboard_queries onboard;
} link_running;

/* How the server behind the journal is doing. Zeroed is well. */
typedef struct {
    bool lacks_room;       /* no record is stored, and replies say hold_all */
    int64_t lag_us;        /* of the pipelines behind the journal */
    uint64_t queued_bytes; /* that they have yet to take, a restart's replay aside */
} server_load;

typedef struct {
    void *context;

    /* The vehicle and key for the PSK identity NAME:GENERATION. `why` goes to the log. Left empty,
     * it says that keys cannot be looked up just now: the vehicle then gets no answer at all. */
    bool (*find_key)(void *context, const char *name, uint32_t generation, uint32_t *vehicle,
                     link_key *key, error *why);
    /* A handshake is complete. Afterwards the vehicle is refreshed, as by ingest_refresh. */
    void (*connected)(void *context, uint32_t vehicle, uint32_t generation);
    /* False once revoked or retired. Asked at the end of a handshake, and on a refresh. */
    bool (*key_is_valid)(void *context, uint32_t vehicle, uint32_t generation);

    /* Fills the zeroed `orders`. Ingest keeps them until a refresh or the next Running. */
    void (*find_orders)(void *context, uint32_t vehicle, link_orders *orders);
    void (*report_running)(void *context, uint32_t vehicle, const link_running *running);

    bool (*has_catalog)(void *context, uint32_t vehicle, const content_hash *hash);
    /* Appends to `piece` up to PIECE_MAX_DATA bytes of an item, from `offset` on. Gives the item's
     * whole size, or 0 if it is unknown or not meant for this vehicle. */
    uint32_t (*read_item)(void *context, uint32_t vehicle, const content_hash *hash,
                          uint32_t offset, buffer *piece);

    /* Asked after each commit. */
    server_load (*measure_load)(void *context);
    /* Called a few times a second. */
    void (*defer_applications)(void *context, bool defer);

    /* Other gateways serve the fleet too, so a stray datagram likely means that one has died. */
    bool has_other_gateways;

    restoration restored; /* each welcome tells of it */
} fleet_hooks;
