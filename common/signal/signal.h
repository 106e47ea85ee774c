/* What a signal is, and a sample of one. */
#pragma once

#include "common/base/memory.h"

#include <stdint.h>

/* The numbers of these three enums are on the wire and on disk. */
typedef enum { SIGNAL_UNSIGNED, SIGNAL_SIGNED, SIGNAL_FLOAT32, SIGNAL_FLOAT64 } signal_type;

typedef enum {
    SIGNAL_STATE,    /* holds until it changes: switches, gears, codes, checksums */
    SIGNAL_PHYSICAL, /* changes smoothly */
    SIGNAL_COUNTER,  /* only grows: distance, hours */
    SIGNAL_ANGLE,    /* physical, and wraps at 360 degrees */
    SIGNAL_LATITUDE,
    SIGNAL_LONGITUDE,
} signal_kind;

typedef enum { QUALITY_MEASURED, QUALITY_OUTLIER, QUALITY_INVALID, QUALITY_FILLED } sample_quality;

/* Why the server takes a sample for an outlier. Never stored: it is worked out on reading. */
typedef enum { FLAW_NONE, FLAW_NO_FIX, FLAW_JUMP, FLAW_REPEAT, FLAW_DRIFT, FLAW_STUCK } sample_flaw;

typedef struct {
    int64_t raw;
    char *text;
} signal_label;

/* Text is UTF-8 and never NULL. */
typedef struct {
    char *name;      /* "Message.Signal", or a well-known name */
    char *interface; /* the one it is read from; "" for any */
    char *sender;    /* the node that the DBC names, or the protocol */
    char *unit;
    double factor, offset; /* value = raw * factor + offset */
    signal_type type;
    signal_kind kind;
    uint8_t bits;
    signal_label *labels; /* sorted by raw */
    size_t label_count;

    /* How the agent samples it. */
    int64_t period_us;          /* 0: every sample */
    double deadband;            /* in its unit; 0: none */
    int64_t longest_silence_us; /* under a dead band; else 0 */

    /* What the DBC declares, which may be wrong; equal where it gives none. Not in a catalog. */
    double minimum, maximum;
} signal_def;

typedef ARRAY(signal_def) signal_list;

enum { SENDER_NONE = 256 };

typedef struct {
    int64_t time_us;
    uint64_t raw;    /* sign-extended where signed; a float's bits */
    uint32_t signal; /* an index into the decoder's signals, or into a catalog */
    uint16_t sender; /* the J1939 source or OBD responder address, or SENDER_NONE */
    uint8_t quality; /* a sample_quality; an invalid sample's raw is 0 */
    uint8_t flaw;    /* a sample_flaw */
} sample;

typedef ARRAY(sample) sample_list;

signal_def signal_copy(const signal_def *source);
void signal_free(signal_def *self);
void signal_list_free(signal_list *self);

double signal_value(const signal_def *self, uint64_t raw);
/* NULL where it has none. */
const char *signal_label_of(const signal_def *self, uint64_t raw);
const char *quality_name(sample_quality quality);

/* By time. Samples of one time keep their order. */
void samples_sort(sample *samples, size_t count);
