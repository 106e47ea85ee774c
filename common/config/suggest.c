#include "common/config/suggest.h"

#include "common/base/memory.h"

#include <ctype.h>
#include <string.h>

enum { MAX_COMPARED = 128 };

static size_t edit_distance(const char *a, const char *b)
{
    size_t a_length = strnlen(a, MAX_COMPARED), b_length = strnlen(b, MAX_COMPARED);
    size_t row[MAX_COMPARED + 1];
    for (size_t j = 0; j <= b_length; j++)
        row[j] = j;
    for (size_t i = 0; i < a_length; i++) {
        size_t diagonal = row[0]++;
        for (size_t j = 0; j < b_length; j++) {
            bool differs = tolower((unsigned char)a[i]) != tolower((unsigned char)b[j]);
            size_t replaced = diagonal + differs;
            diagonal = row[j + 1];
            row[j + 1] = MIN(replaced, MIN(row[j], row[j + 1]) + 1);
        }
    }
    return row[b_length];
}

void suggestion_offer(suggestion *self, const char *known)
{
    /* A word that only lacks a part ("size" for "max_size") is nearer than its distance says. */
    size_t edits = edit_distance(self->typed, known), distance = edits;
    if (strlen(self->typed) > 2 && strcasestr(known, self->typed))
        distance = MIN(distance, 2);
    if (!self->best || distance < self->distance ||
        (distance == self->distance && edits < edit_distance(self->typed, self->best))) {
        self->best = known;
        self->distance = distance;
    }
}
