#include "server/apps/learn/relevance.h"

#include "common/base/clock.h"
#include "common/base/hash.h"
#include "common/base/memory.h"
#include "common/config/quantity.h"

#include <math.h>
#include <stdio.h>

#define PLACE_DEGREES 0.01
#define PRIOR_VERDICTS 2.0  /* how many the fleet's share is worth, for a rare type */
#define POOLED_VERDICTS 2.0 /* and how many sightings of a trait are needed to half trust it */

enum { MOST_VERDICTS = 4000, SIZES_PER_DOUBLING = 4, HOURS_PER_PART = 4, TRAIT_SIZE = 256 };

static void add_text(event_traits *self, const char *name, const char *value)
{
    char text[TRAIT_SIZE];
    snprintf(text, sizeof text, "%.64s\n%.64s\n%s", self->type, name, value);
    content_hash hash = hash_bytes(bytes_of_text(text));
    const uint8_t *data = hash_view(&hash).data;
    if (self->count < RELEVANCE_MAX_TRAITS)
        self->cells[self->count++] = (uint16_t)((data[0] << 8 | data[1]) % RELEVANCE_CELLS);
}

static void add_pair(event_traits *self, const char *name, double first, double second)
{
    char text[TRAIT_SIZE];
    snprintf(text, sizeof text, "%g %g", floor(first), floor(second));
    add_text(self, name, text);
}

event_traits traits_start(const char *type, int64_t time_us)
{
    event_traits self = {type};
    add_text(&self, "", "");
    add_pair(&self, "", (double)(time_us - time_floor(time_us, DAY_US)) / HOUR_US / HOURS_PER_PART,
             0);
    return self;
}

void traits_add(event_traits *self, const char *name, const char *value)
{
    double number = 0;
    if (parse_number(value, &number, &(error){0}) && number != 0)
        add_pair(self, name, SIZES_PER_DOUBLING * log2(fabs(number)), number < 0);
    else
        add_text(self, name, value);
}

void traits_add_place(event_traits *self, double latitude, double longitude)
{
    add_pair(self, "\nplace", latitude / PLACE_DEGREES, longitude / PLACE_DEGREES);
}

static double log_odds(double chance)
{
    return log(chance / (1 - chance));
}

/* The share of confirmations among `counts`, drawn towards `expected`. */
static double share_of(const float counts[2], double expected, double weight)
{
    return (counts[1] + weight * expected) / (counts[0] + counts[1] + weight);
}

/* By Bayes' rule, a trait's likelihood ratio is its own odds over those of the type. */
double relevance_chance(const relevance *self, const event_traits *traits)
{
    double fleet = share_of(self->totals, 0.5, PRIOR_VERDICTS);
    double type = share_of(self->counts[traits->cells[0]], fleet, PRIOR_VERDICTS);
    double sum = log_odds(type);
    for (size_t i = 1; i < traits->count; i++)
        sum += log_odds(share_of(self->counts[traits->cells[i]], type, POOLED_VERDICTS)) -
               log_odds(type);
    return 1 / (1 + exp(-sum));
}

static void count(relevance *self, const event_traits *traits, bool verdict, float amount)
{
    self->totals[verdict] = MAX(self->totals[verdict] + amount, 0);
    for (size_t i = 0; i < traits->count; i++) {
        float *cell = &self->counts[traits->cells[i]][verdict];
        *cell = MAX(*cell + amount, 0);
    }
}

void relevance_learn(relevance *self, const event_traits *traits, bool is_confirmed, bool is_tested)
{
    if (is_tested) {
        self->outcomes[is_confirmed][relevance_chance(self, traits) > 0.5]++;
        self->repeats += self->last_verdict == is_confirmed;
        self->last_verdict = is_confirmed;
    }
    count(self, traits, is_confirmed, 1);
    if (self->totals[0] + self->totals[1] < MOST_VERDICTS)
        return;
    for (int verdict = 0; verdict < 2; verdict++) {
        self->totals[verdict] /= 2;
        for (size_t i = 0; i < RELEVANCE_CELLS; i++)
            self->counts[i][verdict] /= 2;
    }
}

void relevance_unlearn(relevance *self, const event_traits *traits, bool was_confirmed)
{
    count(self, traits, was_confirmed, -1);
}

static double beyond(double accuracy, double baseline)
{
    return baseline < 1 ? (accuracy - baseline) / (1 - baseline) : NAN;
}

relevance_skill relevance_measure(const relevance *self)
{
    const uint64_t(*outcomes)[2] = self->outcomes;
    uint64_t confirmed = outcomes[1][0] + outcomes[1][1];
    uint64_t verdicts = confirmed + outcomes[0][0] + outcomes[0][1];
    if (verdicts == 0)
        return (relevance_skill){0, 0, NAN, NAN, NAN};
    double all = (double)verdicts, accuracy = (double)(outcomes[0][0] + outcomes[1][1]) / all;
    double said = (double)confirmed / all;
    double predicted = (double)(outcomes[0][1] + outcomes[1][1]) / all;
    return (relevance_skill){verdicts, confirmed, accuracy,
                             beyond(accuracy, said * predicted + (1 - said) * (1 - predicted)),
                             beyond(accuracy, (double)self->repeats / all)};
}
