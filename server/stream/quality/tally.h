/* Counts one vehicle's repaired samples into windows, and works out which are missing. The same
 * code takes the live stream and recounts history. Does no I/O and reads no clock.
 *
 * A track's beat is the period that its catalog promises (under a dead band, the longest silence),
 * or its shortest interval in this minute and the last, if that is longer. A beat without a sample
 * is missing once the track is 0.8 beats overdue. A track is waited for up to two minutes; and
 * after a minute with no sample of any track the vehicle is taken to be off, and none is.
 *
 * So counts depend only on nearby samples, and not on the order in which tracks take turns. What
 * comes too far out of order to be counted right is noted in `dirty`.
 */
#pragma once

#include "server/stream/quality/counts.h"
#include "server/stream/quality/sketch.h"
#include "server/stream/stretch.h"

#include "common/signal/signal.h"

/* A sample changes no window that is further than this from its own, in either direction. */
enum { TALLY_REACH_MINUTES = 3 };

enum { NO_BUCKET = INT16_MIN };

typedef struct {
    uint64_t key; /* the signal's */
    int64_t last_us;
    uint32_t promised_us;    /* 0 where no sample is ever missing */
    uint32_t shortest_us[2]; /* of intervals that began in the last sample's minute, and before */
    uint32_t beats_counted;  /* since the last sample */
    uint32_t received;       /* in the last sample's minute, and not yet noted */
    uint16_t sender;
    bool is_followed : 1, is_invalid : 1, has_dead_band : 1;
} tally_track;

/* So many more of a count. Late and duplicate are only likely: a recount tells them apart. */
typedef struct {
    int32_t minute;
    uint16_t track, kind;
    uint32_t count;
} count_note;

/* A sample that was picked for the sketches. */
typedef struct {
    int32_t minute;
    uint16_t track;
    sketch_bucket value, delay_s;
} sketch_note;

typedef struct {
    uint64_t key;
    char *name;
} signal_name;

/* Starts zeroed. */
typedef struct {
    ARRAY(tally_track) tracks;
    uint16_t *slots; /* a hash table of track numbers, plus one */
    uint32_t slot_count;
    uint16_t likely_track; /* tracks take turns, so the one after the last */
    bool has_samples;
    int64_t newest_us;
    int64_t trusted_from_us; /* an earlier sample may change what was counted */

    /* Since tally_clear. */
    ARRAY(count_note) counts;
    ARRAY(sketch_note) picks;
    ARRAY(signal_name) names; /* of new tracks */
    stretch_set *dirty;       /* NULL for none */
} tally;

void tally_free(tally *self);

typedef enum {
    ARRIVAL_IN_TURN,
    ARRIVAL_LATE,
    ARRIVAL_ASIDE, /* outside the stream: a repeat, or dated in the future */
} arrival_kind;

typedef struct {
    const sample *sample;
    const signal_def *signal;
    uint64_t key;
    arrival_kind arrival;
    bool is_new;         /* else it is from history, and is kept out of the sketches */
    bool is_imported;    /* then it is neither late nor delayed */
    int64_t received_us; /* where it is new */
} tally_input;

void tally_take(tally *self, const tally_input *next);
void tally_mark_dirty(tally *self, int64_t from_us, int64_t to_us);

/* Notes all that is known by now, and sorts the notes by minute. */
void tally_close(tally *self);
void tally_clear(tally *self);
/* Of a closed one: those before that minute. */
void tally_drop_counts(tally *self, int32_t minute);

/* Goes on from where a closed recount of its newest samples ended. Both keep their notes. */
void tally_adopt(tally *self, const tally *recount);

/* Of a closed one, without its notes. Replaces what `out` holds. */
void tally_write(const tally *self, buffer *out);
bool tally_read(tally *self, bytes saved);
