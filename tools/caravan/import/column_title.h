/* What a column's title says: "speed_kmh", "GPS Speed (Meters/second)", "Time [ms]". */
#pragma once

#include "common/signal/well_known.h"

/* A value in it, times `factor` and plus `offset`, is in `base`. */
typedef struct {
    const char *name, *spellings, *base;
    double factor, offset;
} unit;

/* NULL for one that is not known. */
const unit *unit_find(const char *text);

enum { TITLE_WORD_SIZE = 64 };

typedef struct {
    char word[TITLE_WORD_SIZE]; /* the letters and digits before the unit, in lower case */
    const unit *unit;           /* may be NULL */
    size_t name_length;         /* of the title without a unit in brackets */
} column_title;

column_title column_title_read(const char *text);

/* Where the title stands among `words`, which have spaces around each: from 1, or 0 for nowhere. */
size_t title_rank_among(const column_title *self, const char *words);
/* The signal that people mean by the title, or NULL. Of two titles, the lower rank is the better.
 */
const well_known_signal *title_signal(const column_title *self, size_t *rank);
