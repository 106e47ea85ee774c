/* Turns readings into samples and events, by DBC files and the built-in protocols.
 * Does no I/O but for loading DBC files, and reads no clock.
 */
#pragma once

#include "common/decode/reading.h"
#include "common/signal/event.h"
#include "common/signal/signal.h"

typedef struct decoder decoder;

typedef struct {
    char *interface; /* NULL for any */
    char *path;
    char *encoding; /* of units and labels; NULL for UTF-8 */
} dbc_source;

/* Reads "[IFACE=]FILE". The name of a file that has "=" in it needs a "/" before that. */
dbc_source dbc_source_parse(const char *text);
void dbc_source_free(dbc_source *self);

/* A value in the answer to a UDS read-by-identifier request. */
typedef struct {
    char *name; /* a well-known name stands as it is; any other comes out as "UDS.name" */
    uint32_t request_id, response_id; /* over 0x7FF is 29-bit */
    uint16_t identifier;
    uint16_t start_byte; /* counted after the identifier; big-endian */
    uint8_t length;      /* bytes, 1 to 8 */
    bool is_signed;
    double factor, offset;
    char *unit;
} uds_value;

typedef struct {
    const dbc_source *dbcs;
    size_t dbc_count;
    bool obd;   /* OBD-II replies: "OBD.*" and well-known signals, VIN, trouble codes */
    bool j1939; /* the FMS set: "FMS.*" and well-known signals, VIN, DM1 trouble codes */
    bool gnss;  /* NMEA: well-known signals and "GNSS.*" */
    const uds_value *uds;
    size_t uds_count;
    event_sink events; /* may be zeroed */
} decoder_options;

typedef struct {
    /* Each frame counts once. One of the wrong length still gives the signals that fit in it. */
    uint64_t decoded, unknown, wrong_length, remote_or_error;
    uint64_t sentences, sentences_malformed;
} decoder_counts;

/* Warnings about a DBC file go to the log. */
decoder *decoder_new(const decoder_options *options, error *err);
void decoder_free(decoder *self);

/* All that it can give, fixed from the start. Names may repeat, from several files or protocols. */
const signal_list *decoder_signals(const decoder *self);
/* Every signal starts wanted. An unwanted one gives no samples, and costs no time. */
void decoder_want(decoder *self, uint32_t signal, bool wanted);

/* Appends what `input` holds, at its time: measured samples, and invalid ones for NaN, infinity,
 * "not available" and a lost fix. */
void decoder_take(decoder *self, const reading *input, sample_list *samples);

decoder_counts decoder_count(const decoder *self);

/* The UTC of the last valid, dated fix, as the receiver gave it, and the time of its reading. */
bool decoder_gnss_time(const decoder *self, int64_t *utc_us, int64_t *reading_us);

/* The mode 01 PID that gives `signal`; false for a signal that does not come from OBD-II. */
bool decoder_obd_pid(const decoder *self, uint32_t signal, uint8_t *pid);
/* The same for the index into the options' `uds`. */
bool decoder_uds_value(const decoder *self, uint32_t signal, size_t *index);
