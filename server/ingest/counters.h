/* Ingest's totals since the start. Every way to drop a datagram or a record has its own. */
#pragma once

#include <stdint.h>

/* ROW(name, help) */
/* clang-format off */
#define INGEST_COUNTERS(ROW) \
    ROW(datagrams_received, "Datagrams received") \
    ROW(datagrams_sent, "Datagrams sent") \
    ROW(bytes_received, "IP bytes received") \
    ROW(bytes_sent, "IP bytes sent") \
    ROW(datagrams_overflowed, "Datagrams that the kernel dropped from a full receive buffer") \
    ROW(datagrams_unsent, "Datagrams that the kernel would not send") \
    ROW(datagrams_junk, "Datagrams that are not DTLS, or too long") \
    ROW(datagrams_stray, "DTLS datagrams of no known connection") \
    ROW(datagrams_rejected, "Datagrams that were replayed or did not authenticate") \
    ROW(handshakes, "Handshakes completed") \
    ROW(handshakes_refused, "Handshakes refused for their identity, key or cipher suites") \
    ROW(handshakes_abandoned, "Handshakes that timed out, or made way for newer ones") \
    ROW(hellos_put_off, "Openings of a handshake left to come again, as ingest was behind") \
    ROW(connections_expired, "Connections dropped for being idle") \
    ROW(connections_replaced, "Connections dropped for a newer one of the same vehicle") \
    ROW(connections_revoked, "Connections dropped because their key is no longer valid") \
    ROW(address_changes, "Connections that moved to a new address or port") \
    ROW(requests_malformed, "Messages that are not CoAP, or have a wrong path, method or option") \
    ROW(uploads, "Uploads received") \
    ROW(uploads_malformed, "Uploads that do not parse, or name no epoch") \
    ROW(replies, "Replies sent") \
    ROW(records_stored, "Records synced to the journal") \
    ROW(record_bytes, "Bytes of those records") \
    ROW(records_duplicate, "Records that were already stored") \
    ROW(records_malformed, "Records that do not parse, are too long or have no valid name") \
    ROW(records_deferred, "Records left to come again: too many gaps or epochs at once") \
    ROW(records_held, "Records left to come again: the disk is full or failing") \
    ROW(records_throttled, "Records left to come again: the vehicle sends more than its share") \
    ROW(pauses, "Uploads after which the vehicle was asked to pause") \
    ROW(commits, "Groups of records committed") \
    ROW(commits_failed, "Commits that failed") \
    ROW(shared_keys, "Times that one key was found in use on two units")
/* clang-format on */

typedef struct {
#define DECLARE_INGEST_COUNTER(name, help) uint64_t name;
    INGEST_COUNTERS(DECLARE_INGEST_COUNTER)
} ingest_counters;
