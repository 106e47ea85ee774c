/* What the feed's entries hold. Writing replaces what `payload` holds; reading is safe on any. */
#pragma once

#include "common/base/hash.h"
#include "common/signal/signal.h"

/* On disk: never renumbered. */
typedef enum {
    FEED_SAMPLES = 1,
    FEED_EVENT = 2,   /* a note whose body is an Event */
    FEED_HEALTH = 3,  /* a note whose body is a Health */
    FEED_REVISED = 4, /* a note without a body: history has changed between its two times */
    FEED_RESULT = 5,  /* a note whose body is an Event; `retractions` counts all its changes */
} feed_kind;

typedef enum {
    SAMPLE_IN_TURN,
    SAMPLE_LATE,      /* a newer one of its track was published before it */
    SAMPLE_FUTURE,    /* dated after its receipt */
    SAMPLE_RETRACTED, /* a filled one that is taken back; it has no value */
} sample_standing;

/* Of one catalog. */
typedef struct {
    content_hash catalog;
    int64_t time_us; /* of the sample before */
} sample_run;

void feed_write_run(sample_run *run, const content_hash *catalog, buffer *payload);
/* Appends. */
void feed_write_sample(sample_run *run, const sample *item, sample_standing standing,
                       buffer *payload);
bool feed_take_run(bytes *payload, sample_run *run);
bool feed_take_sample(bytes *payload, sample_run *run, sample *item, sample_standing *standing);

typedef struct {
    uint64_t id;
    int64_t time_us, to_us;
    bytes body;
    uint32_t retractions; /* how often this event has been taken back so far */
    bool is_retracted;
} feed_note;

/* 1 at first; it grows each time the event is taken back or comes again. */
static inline uint32_t note_revision(const feed_note *note)
{
    return 2 * note->retractions + !note->is_retracted;
}

void feed_write_note(const feed_note *note, buffer *payload);
bool feed_take_note(bytes payload, feed_note *note);
