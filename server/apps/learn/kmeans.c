#include "server/apps/learn/kmeans.h"

#include "common/base/memory.h"

#include <math.h>

enum { REFIT_EVERY = 256, LLOYD_ROUNDS = 12, MOST_WEIGHT = 2000, SAMPLE_REACH = 8192 };

#define CLEARLY_BETTER 0.8

static size_t sample_size(const kmeans *self)
{
    return (size_t)MIN(self->count, KMEANS_SAMPLE);
}

static double squared_distance(const kmeans_point *a, const kmeans_point *b)
{
    double sum = 0;
    int known = 0;
    for (int i = 0; i < KMEANS_DIMENSIONS; i++) {
        double gap = a->at[i] - b->at[i];
        sum += isnan(gap) ? 0 : gap * gap;
        known += !isnan(gap);
    }
    return sum * KMEANS_DIMENSIONS / MAX(known, 1);
}

static int by_size(const void *a, const void *b)
{
    double gap = 0;
    for (int i = 0; i < KMEANS_DIMENSIONS; i++) {
        double step = ((const kmeans_point *)a)->at[i] - ((const kmeans_point *)b)->at[i];
        gap += isnan(step) ? 0 : step;
    }
    return (gap > 0) - (gap < 0);
}

static int nearest(const kmeans_point *centres, const kmeans_point *point)
{
    int best = 0;
    for (int i = 1; i < KMEANS_GROUPS; i++)
        if (squared_distance(&centres[i], point) < squared_distance(&centres[best], point))
            best = i;
    return best;
}

static double cost_of(const kmeans *self, const kmeans_point *centres)
{
    double cost = 0;
    for (const kmeans_point *at = self->sample; at < self->sample + sample_size(self); at++)
        cost += squared_distance(&centres[nearest(centres, at)], at);
    return cost;
}

static void lloyd_round(const kmeans *self, kmeans_point *centres)
{
    double sums[KMEANS_GROUPS][KMEANS_DIMENSIONS] = {0};
    int counts[KMEANS_GROUPS][KMEANS_DIMENSIONS] = {0};
    for (const kmeans_point *at = self->sample; at < self->sample + sample_size(self); at++) {
        int group = nearest(centres, at);
        for (int i = 0; i < KMEANS_DIMENSIONS; i++) {
            sums[group][i] += isnan(at->at[i]) ? 0 : at->at[i];
            counts[group][i] += !isnan(at->at[i]);
        }
    }
    for (int group = 0; group < KMEANS_GROUPS; group++)
        for (int i = 0; i < KMEANS_DIMENSIONS; i++)
            if (counts[group][i] > 0)
                centres[group].at[i] = (float)(sums[group][i] / counts[group][i]);
}

/* Starts from a small, a middling and a large point. */
static void refit(kmeans *self)
{
    size_t size = sample_size(self);
    kmeans_point centres[KMEANS_GROUPS];
    qsort(self->sample, size, sizeof *self->sample, by_size);
    for (size_t i = 0; i < KMEANS_GROUPS; i++)
        centres[i] = self->sample[size / 10 + i * (size - 1 - size / 10 * 2) / (KMEANS_GROUPS - 1)];
    for (int round = 0; round < LLOYD_ROUNDS; round++)
        lloyd_round(self, centres);
    if (self->count > KMEANS_SAMPLE &&
        cost_of(self, centres) > CLEARLY_BETTER * cost_of(self, self->centres))
        return;
    qsort(centres, KMEANS_GROUPS, sizeof *centres, by_size);
    for (size_t i = 0; i < KMEANS_GROUPS; i++) {
        self->centres[i] = centres[i];
        self->weights[i] = 0;
    }
    for (size_t i = 0; i < size; i++)
        self->weights[nearest(centres, &self->sample[i])]++;
}

static void draw_centre(kmeans *self, const kmeans_point *point)
{
    int group = nearest(self->centres, point);
    float weight = self->weights[group] = MIN(self->weights[group] + 1, MOST_WEIGHT);
    for (int i = 0; i < KMEANS_DIMENSIONS; i++) {
        float *at = &self->centres[group].at[i];
        if (!isnan(point->at[i]))
            *at = isnan(*at) ? point->at[i] : *at + (point->at[i] - *at) / weight;
    }
}

void kmeans_learn(kmeans *self, const kmeans_point *point)
{
    int64_t place = (int64_t)MIN(self->count, SAMPLE_REACH);
    if (place >= KMEANS_SAMPLE)
        place = prng_between(&self->random, 0, place);
    if (place < KMEANS_SAMPLE)
        self->sample[place] = *point;
    if (++self->count > KMEANS_SAMPLE)
        draw_centre(self, point);
    if (self->count >= KMEANS_LEAST &&
        (self->count <= KMEANS_SAMPLE || self->count % REFIT_EVERY == 0))
        refit(self);
}

int kmeans_group(const kmeans *self, const kmeans_point *point)
{
    return self->count < KMEANS_LEAST ? -1 : nearest(self->centres, point);
}

double kmeans_silhouette(const kmeans *self)
{
    size_t size = sample_size(self);
    int groups[KMEANS_SAMPLE], sizes[KMEANS_GROUPS] = {0};
    if (self->count < KMEANS_LEAST)
        return NAN;
    for (size_t i = 0; i < size; i++)
        sizes[groups[i] = nearest(self->centres, &self->sample[i])]++;
    double sum = 0;
    for (size_t i = 0; i < size; i++) {
        double distances[KMEANS_GROUPS] = {0}, outside = INFINITY;
        for (size_t other = 0; other < size; other++)
            distances[groups[other]] +=
                sqrt(squared_distance(&self->sample[i], &self->sample[other]));
        for (int group = 0; group < KMEANS_GROUPS; group++)
            if (group != groups[i] && sizes[group] > 0)
                outside = MIN(outside, distances[group] / sizes[group]);
        if (isinf(outside))
            return NAN;
        double inside = distances[groups[i]] / MAX(sizes[groups[i]] - 1, 1);
        if (sizes[groups[i]] > 1 && outside != inside)
            sum += (outside - inside) / MAX(outside, inside);
    }
    return sum / (double)size;
}
