/* Learns from operators' verdicts which events matter: an incremental naive Bayes classifier.
 *
 * An event's traits are its vehicle, driver, time of day, place and fields, each taken together
 * with its type. They are counted in a table of fixed size, by hash, and old verdicts fade.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { RELEVANCE_CELLS = 8192, RELEVANCE_MAX_TRAITS = 32, RELEVANCE_LEAST_VERDICTS = 10 };

typedef struct {
    const char *type;
    uint16_t cells[RELEVANCE_MAX_TRAITS]; /* the type's own first */
    size_t count;
} event_traits;

/* Borrows `type`. */
event_traits traits_start(const char *type, int64_t time_us);
/* A number counts by its size, to about a fifth. Traits past the limit are left out. */
void traits_add(event_traits *self, const char *name, const char *value);
void traits_add_place(event_traits *self, double latitude, double longitude);

/* Plain bytes. Starts zeroed. Index 1 is confirmed. */
typedef struct {
    uint64_t outcomes[2][2]; /* by verdict, and by what was predicted before it was learned */
    uint64_t repeats;        /* verdicts that equalled the one before */
    uint64_t last_verdict;
    float totals[2], counts[RELEVANCE_CELLS][2];
} relevance;

/* That the event is confirmed. */
double relevance_chance(const relevance *self, const event_traits *traits);
/* Only the first verdict on an event `is_tested`. */
void relevance_learn(relevance *self, const event_traits *traits, bool is_confirmed,
                     bool is_tested);
void relevance_unlearn(relevance *self, const event_traits *traits, bool was_confirmed);

/* Kappa sets the accuracy against chance, and temporal kappa against repeating the last verdict.
 * Each is NAN where it is undefined. */
typedef struct {
    uint64_t verdicts, confirmed;
    double accuracy, kappa, kappa_temporal;
} relevance_skill;

relevance_skill relevance_measure(const relevance *self);
