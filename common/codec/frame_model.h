/* What the frame codec has learned, shared by its three parts: which stream, what payload, when. */
#pragma once

#include "common/can/frame.h"
#include "common/codec/checksum.h"
#include "common/codec/frame_codec.h"
#include "common/codec/mixer.h"
#include "common/codec/rhythm.h"

enum {
    STREAM_BITS = 11,
    MAX_STREAMS = 1 << STREAM_BITS,
    MAX_LANES = 16384,
    RECALL_BITS = 18,
};

/* Guesses of a frame's time. */
enum {
    GUESS_DUE,     /* by its stream's rhythm */
    GUESS_DELAYED, /* that, and as late as the last frame was */
    GUESS_AGAIN,   /* a period after its stream's last frame */
    GUESS_BURST,   /* when the logger's next batch of frames is due */
    TIME_GUESSES,
};

/* Guesses of a payload's byte. */
enum {
    BYTE_LAST,
    BYTE_LINE, /* the last, plus its last step */
    BYTE_PAIR, /* the last, plus the step of the byte two to the left */
    BYTE_MEAN,
    BYTE_AFTER_LAST,  /* from here on, what came last time: after the same value, */
    BYTE_AFTER_HEAD,  /* after the same first three bytes, as in a diagnostic reply, */
    BYTE_AFTER_FIRST, /* after the same first byte, as under a multiplexer, */
    BYTE_AFTER_LEFT,  /* and after the same left neighbour, in any stream */
    BYTE_GUESSES,
};

/* One byte of a stream's payload. */
typedef struct {
    uint16_t costs[BYTE_GUESSES]; /* how far off each guess has been of late */
    uint8_t last, before;
    uint8_t flipped; /* the bits that have ever changed */
    uint8_t idle;    /* frames since it changed */
    uint8_t hits;    /* a bit for each frame: was the best guess right? */
    uint16_t mean_16ths;
} lane;

/* The frames that share an interface, an id, flags and a length. */
typedef struct stream {
    uint32_t id;
    uint8_t flags, length;
    char interface[INTERFACE_NAME_SIZE];
    uint32_t key; /* stands for it in contexts */
    uint8_t seen; /* frames, up to 255 */

    uint64_t asked_from; /* its place in the queue: when it is due, or later once it stays away */
    uint16_t successor;
    uint32_t predecessor_key, last_number;

    rhythm beat;
    int64_t spreads_16ths[TIME_GUESSES]; /* how far off each guess of its time has been */

    uint16_t first_lane;
    checksum_finder checksum;
} stream;

struct frame_model {
    mixer *mixer;
    uint32_t frame_number;
    uint32_t recent_keys[4]; /* of the last frames' streams, the latest first */
    stream *previous;

    uint64_t time; /* of the last frame */
    int64_t last_miss;
    uint32_t recent_gaps[2]; /* in ticks */
    bool steps_back;         /* time has done so */
    time_grid grid;
    rhythm bursts;

    unsigned stream_count, next_replaced, lanes_used;
    uint16_t queue[MAX_STREAMS]; /* by `asked_from` */
    stream streams[MAX_STREAMS];
    lane lanes[MAX_LANES + FRAME_MAX_LENGTH];
    uint8_t recalled[1 << RECALL_BITS]; /* by hash: the byte that came last in some context */
};

/* Each codes its part of `frame`, which a reader fills in. NULL where no writer wrote the bytes. */
stream *code_stream(range_coder *coder, frame_model *self, bus_frame *frame);
void code_payload(range_coder *coder, frame_model *self, stream *own, bus_frame *frame);
void code_frame_time(range_coder *coder, frame_model *self, stream *own, bus_frame *frame);
/* Once all of a frame is coded. */
void note_stream(frame_model *self, stream *own);

/* A number's sign, bit length and second bit, as a context. */
static inline uint32_t rough(int64_t value)
{
    uint64_t size = magnitude_of(value);
    unsigned dropped = bit_length(size | 3) - 2;
    return 2 * (2 * dropped + (uint32_t)(size >> dropped)) + (value < 0);
}

/* Its sign and bit length. */
static inline uint32_t coarse(int64_t value)
{
    return 2 * bit_length(2 * magnitude_of(value) + 1) - 2 + (value < 0);
}
