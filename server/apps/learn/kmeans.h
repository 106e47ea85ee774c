/* Streaming k-means in fixed memory. Each point draws its nearest centre towards it. A sample of
 * the points, which leans to the recent, gives the silhouette, and now and then a fresh fit, so
 * that a bad start does not last. A coordinate may be NAN, and is then left out of distances.
 */
#pragma once

#include "common/base/random.h"

#include <stddef.h>

enum { KMEANS_GROUPS = 3, KMEANS_DIMENSIONS = 3, KMEANS_SAMPLE = 256, KMEANS_LEAST = 12 };

typedef struct {
    float at[KMEANS_DIMENSIONS];
} kmeans_point;

/* Plain bytes. Starts zeroed. */
typedef struct {
    uint64_t count;
    prng random;
    kmeans_point centres[KMEANS_GROUPS]; /* the smallest mean coordinate first */
    float weights[KMEANS_GROUPS];
    kmeans_point sample[KMEANS_SAMPLE];
} kmeans;

void kmeans_learn(kmeans *self, const kmeans_point *point);
/* -1 before KMEANS_LEAST points. */
int kmeans_group(const kmeans *self, const kmeans_point *point);
/* Of the sample: from -1 to 1, or NAN unless two groups have points. O(KMEANS_SAMPLE²). */
double kmeans_silhouette(const kmeans *self);
