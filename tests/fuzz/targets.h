/* What `make fuzz` runs under libFuzzer, and the unit tests run on seeded mutations.
 *
 * A target is a family of parsers. The first byte of its input picks one, which gets the rest.
 */
#pragma once

#include "common/base/buffer.h"
#include "common/base/random.h"

/* ROW(target, parser). tools/make/fuzz.mk reads the targets' names here. */
/* clang-format off */
#define FUZZ_PARSERS(ROW) \
    ROW(dbc, dbc) ROW(dbc, encoded_dbc) \
    ROW(logs, log) ROW(logs, compressed_log) \
    ROW(nmea, nmea_log) ROW(nmea, nmea_stream) \
    ROW(isotp, isotp_frames) ROW(isotp, diagnostic_replies) \
    ROW(j1939, j1939_frames) ROW(j1939, j1939_messages) \
    ROW(codecs, column) ROW(codecs, samples) ROW(codecs, frames) ROW(codecs, pack) \
    ROW(codecs, unpack) ROW(codecs, block) \
    ROW(queries, query) \
    ROW(records, datagrams) ROW(records, requests) ROW(records, replies) ROW(records, catalog) \
    ROW(records, group) ROW(records, feed_payload) ROW(records, vehicle_records) \
    ROW(api, call) ROW(api, geojson) ROW(api, sink) ROW(api, notification) \
    ROW(cells, cell) ROW(cells, table) ROW(cells, local_config) ROW(cells, remote_config) \
    ROW(cells, server_config) \
    /* end */
/* clang-format on */

typedef struct {
    const char *target, *name;
    /* Appends an input that `run` accepts. Seeds from 0 up to FUZZ_SEEDS give every kind. */
    void (*make_seed)(unsigned seed, buffer *input);
    /* Gives whether the input was accepted. Aborts where a promise is broken. */
    bool (*run)(bytes input);
} fuzz_parser;

enum { FUZZ_SEEDS = 40 };

/* The target's parser at `index`, or NULL past the last. */
const fuzz_parser *fuzz_parser_at(const char *target, size_t index);

#define DECLARE_PARSER(target, name)                                                               \
    void seed_##name(unsigned seed, buffer *input);                                                \
    bool fuzz_##name(bytes input);
FUZZ_PARSERS(DECLARE_PARSER)
