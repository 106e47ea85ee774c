/* Judges whether a signal's share of invalid samples has departed from its history. No I/O.
 *
 * It must have risen by enough to matter, and by more than chance explains: a G-test against the
 * history's counts. Real faults come in bursts, such as a lost fix in each tunnel, so the evidence
 * is divided by how much more than chance the history's own windows vary.
 */
#pragma once

#include "server/stream/quality/counts.h"

#include <stdbool.h>

/* Starts zeroed. */
typedef struct {
    int32_t windows;
    double expected, invalid;
    double squares; /* the sum of each window's invalid² / expected */
} validity_history;

void validity_learn(validity_history *self, const quality_counts *window);
double validity_usual_share(const validity_history *self);

double invalid_share(const quality_counts *counts);
/* Whether it lies above that share by enough to matter. With 0, a quick first test. */
bool validity_has_risen(const quality_counts *recent, double usual_share);
/* Whether two windows show more than one spell, such as a tunnel, or a hole in the data behind an
 * invalid sample. A spell's beats are counted, but they are one piece of evidence. */
bool validity_is_lasting(const quality_counts *earlier, const quality_counts *later,
                         double usual_share);
/* Never, where the history has under five windows. */
bool validity_departs(const validity_history *self, const quality_counts *recent);
