#include "server/stream/quality/validity.h"

#include <math.h>
#include <sys/param.h>

enum { MIN_WINDOWS = 5, MIN_INVALID = 5 };

#define MIN_RISE 0.03
/* Chance gives a G of 26 in under one test of a million. */
#define MIN_EVIDENCE 26.0
/* A few windows of independent faults can show this much by chance. */
#define MIN_DISPERSION 3.0

void validity_learn(validity_history *self, const quality_counts *window)
{
    double expected = (double)counts_expected(window), invalid = (double)counts_invalid(window);
    if (expected == 0)
        return;
    self->windows++;
    self->expected += expected;
    self->invalid += invalid;
    self->squares += invalid * invalid / expected;
}

double validity_usual_share(const validity_history *self)
{
    return self->invalid / MAX(self->expected, 1);
}

double invalid_share(const quality_counts *counts)
{
    return (double)counts_invalid(counts) / (double)MAX(counts_expected(counts), 1);
}

/* The invalid share has doubled, or the valid one has halved. */
bool validity_has_risen(const quality_counts *recent, double usual_share)
{
    double rise = MAX(MIN_RISE, MIN(usual_share, (1 - usual_share) / 2));
    return counts_invalid(recent) >= MIN_INVALID && invalid_share(recent) >= usual_share + rise;
}

bool validity_is_lasting(const quality_counts *earlier, const quality_counts *later,
                         double usual_share)
{
    int64_t spells_before = earlier->of[COUNT_INVALID], spells = later->of[COUNT_INVALID];
    bool recurs = spells_before > 0 && spells > 0 && validity_has_risen(earlier, usual_share) &&
                  validity_has_risen(later, usual_share);
    bool fills_a_window =
        counts_invalid(later) == counts_expected(later) &&
        counts_invalid(earlier) + counts_invalid(later) > counts_expected(earlier);
    return spells_before + spells >= MIN_INVALID || recurs || fills_a_window;
}

/* Pearson's chi-square over its degrees of freedom. */
static double dispersion(const validity_history *self)
{
    double share = validity_usual_share(self);
    if (share <= 0 || share >= 1)
        return 1;
    double found =
        (self->squares - share * self->invalid) / (share * (1 - share)) / (self->windows - 1);
    return found < MIN_DISPERSION ? 1 : found;
}

static double log_likelihood(double invalid, double expected)
{
    double valid = expected - invalid;
    return (invalid > 0 ? invalid * log(invalid / expected) : 0) +
           (valid > 0 ? valid * log(valid / expected) : 0);
}

bool validity_departs(const validity_history *self, const quality_counts *recent)
{
    if (self->windows < MIN_WINDOWS || !validity_has_risen(recent, validity_usual_share(self)))
        return false;
    double expected = (double)counts_expected(recent), invalid = (double)counts_invalid(recent);
    double apart =
        log_likelihood(invalid, expected) + log_likelihood(self->invalid, self->expected);
    double as_one = log_likelihood(invalid + self->invalid, expected + self->expected);
    return 2 * (apart - as_one) >= MIN_EVIDENCE * dispersion(self);
}
