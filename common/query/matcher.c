#include "common/query/matcher.h"

#include "common/signal/text.h"

#include <math.h>
#include <stdio.h>

/* Long before any sample, yet safe to subtract from. */
#define NEVER_US (INT64_MIN / 2)
/* 0.1 * 3 equals 0.3, whatever doubles say: values are equal within this share of their size. */
#define TOLERANCE 1e-13

typedef struct {
    int64_t time_us;  /* of its last sample */
    int64_t value_us; /* of the last one that had a value */
    double value;     /* NaN once invalid */
    const catalog *origin;
} input_state;

typedef struct {
    int64_t evaluated_us;
    int64_t true_since_us; /* NEVER_US while the condition is not true */
    int64_t held_us;       /* when it had last been true for the hold time */
    bool began_on_board, is_skipping;
} member_state;

struct matcher {
    const query_group *group;
    input_state *inputs;
    member_state *members;
    query_window *windows;
    int64_t now_us;
    bool is_evaluated;
    uint64_t evaluations;
    struct {
        double latitude, longitude;
        globe_point point;
    } position;
};

matcher *matcher_new(const query_group *group)
{
    matcher *self = memory_new(1, sizeof *self);
    *self = (matcher){group,
                      memory_new(group->inputs.count + 1, sizeof(input_state)),
                      memory_new(group->members.count + 1, sizeof(member_state)),
                      memory_new(group->window_count + 1, sizeof(query_window)),
                      NEVER_US,
                      .is_evaluated = true,
                      .position.latitude = NAN};
    for (size_t i = 0; i < group->inputs.count; i++)
        self->inputs[i] = (input_state){NEVER_US, NEVER_US, NAN};
    for (size_t i = 0; i < group->members.count; i++)
        self->members[i] = (member_state){NEVER_US, NEVER_US, NEVER_US};
    return self;
}

void matcher_free(matcher *self)
{
    if (!self)
        return;
    query_window *next = self->windows;
    for (size_t i = 0; i < self->group->members.count; i++) {
        const expression *condition = &self->group->members.items[i].query->condition;
        for (size_t window = 0; window < condition->windows.count; window++)
            query_window_free(next++, &condition->windows.items[window]);
    }
    free(self->inputs);
    free(self->members);
    free(self->windows);
    free(self);
}

void matcher_skip_current(matcher *self, size_t member)
{
    self->members[member].is_skipping = true;
}

bool matcher_is_matching(const matcher *self, size_t member)
{
    const member_state *state = &self->members[member];
    return state->is_skipping ||
           (state->held_us != NEVER_US && state->held_us == state->evaluated_us);
}

uint64_t matcher_evaluations(const matcher *self)
{
    return self->evaluations;
}

static inline double unless_unknown(double left, double right, bool truth)
{
    return isunordered(left, right) ? NAN : (double)truth;
}

static inline bool exceeds(double left, double right)
{
    return left - right > TOLERANCE * fabs(right);
}

static inline bool is_true(double value)
{
    return islessgreater(value, 0);
}

static double distance_m(matcher *self, const globe_point *to, double latitude, double longitude)
{
    if (latitude != self->position.latitude || longitude != self->position.longitude) {
        self->position.latitude = latitude;
        self->position.longitude = longitude;
        self->position.point = globe_point_at(latitude, longitude);
    }
    return globe_distance_m(&self->position.point, to);
}

/* One evaluation of one query. */
typedef struct {
    const query *query;
    query_window *windows;
    unsigned sampled; /* a bit for each input that has a sample now */
    double values[EXPRESSION_MAX_INPUTS + EXPRESSION_MAX_STEPS];
} evaluation;

static inline double take_step(matcher *self, const evaluation *run, const expression_step *step)
{
    const expression *condition = &run->query->condition;
    double left = run->values[step->left], right = run->values[step->right];
    switch ((step_kind)step->kind) {
    case STEP_NUMBER:
        return step->number;
    case STEP_NEGATE:
        return -left;
    case STEP_ABS:
        return fabs(left);
    case STEP_SQRT:
        return left >= 0 ? sqrt(left) : NAN;
    case STEP_ADD:
        return left + right;
    case STEP_SUBTRACT:
        return left - right;
    case STEP_MULTIPLY:
        return left * right;
    case STEP_DIVIDE:
        return right == 0 ? NAN : left / right;
    case STEP_LESS:
        return unless_unknown(left, right, exceeds(right, left));
    case STEP_AT_MOST:
        return unless_unknown(left, right, !exceeds(left, right));
    case STEP_GREATER:
        return unless_unknown(left, right, exceeds(left, right));
    case STEP_AT_LEAST:
        return unless_unknown(left, right, !exceeds(right, left));
    case STEP_EQUAL:
        return unless_unknown(left, right, !exceeds(left, right) && !exceeds(right, left));
    case STEP_UNEQUAL:
        return unless_unknown(left, right, exceeds(left, right) || exceeds(right, left));
    case STEP_NOT:
        return unless_unknown(left, left, left == 0);
    case STEP_AND:
        return left == 0 || right == 0 ? 0 : unless_unknown(left, right, true);
    case STEP_OR:
        return is_true(left) || is_true(right) ? 1 : unless_unknown(left, right, false);
    case STEP_ONLY_TRUE:
        return is_true(left) ? 1 : NAN;
    case STEP_WINDOW:
        return query_window_step(&run->windows[step->index], &condition->windows.items[step->index],
                                 self->now_us, run->sampled & step->inputs ? left : NAN,
                                 run->query->max_age_us);
    case STEP_DISTANCE:
        return distance_m(self, &condition->places.items[step->index], left, right);
    case STEP_INSIDE:
        return isunordered(left, right)
                   ? NAN
                   : (double)fence_contains(run->query->fences[step->index], left, right);
    }
    return NAN;
}

/* A signal that stays invalid may say so at any rate: only the first time is a sample. */
static inline void read_inputs(const matcher *self, const query_member *member, evaluation *run)
{
    int64_t oldest_us = self->now_us - member->query->max_age_us;
    run->sampled = 0;
    for (size_t i = 0; i < member->query->condition.inputs.count; i++) {
        const input_state *input = &self->inputs[member->inputs[i]];
        bool is_fresh = input->value_us >= oldest_us;
        run->values[i] = is_fresh ? input->value : NAN;
        run->sampled |= (unsigned)(is_fresh && input->time_us == self->now_us) << i;
    }
}

static bool is_on_board(const matcher *self, const query_member *member, unsigned sampled)
{
    for (; sampled; sampled &= sampled - 1) {
        const catalog *origin = self->inputs[member->inputs[__builtin_ctz(sampled)]].origin;
        if (!origin || !catalog_lists_query(origin, member->query->tag))
            return false;
    }
    return true;
}

static inline bool starts_match(matcher *self, size_t index, const evaluation *run)
{
    member_state *state = &self->members[index];
    const query *of = run->query;
    double truth = run->values[of->condition.result];
    bool follows = self->now_us - state->evaluated_us <= of->max_age_us;
    bool was_held = follows && state->held_us == state->evaluated_us;
    state->evaluated_us = self->now_us;
    if (!is_true(truth)) {
        state->true_since_us = NEVER_US;
        state->is_skipping &= truth != 0;
        return false;
    }
    if (!follows || state->true_since_us == NEVER_US) {
        state->true_since_us = self->now_us;
        state->began_on_board = is_on_board(self, &self->group->members.items[index], run->sampled);
    }
    if (self->now_us - state->true_since_us < of->condition.hold_us)
        return false;
    bool has_cooled = self->now_us - state->held_us >= of->cooldown_us;
    state->held_us = self->now_us;
    return !was_held && has_cooled && !state->is_skipping;
}

static void report(const matcher *self, size_t index, const evaluation *run, match_sink sink)
{
    const operand_names *inputs = &run->query->condition.inputs;
    query_match match = {index,
                         run->query,
                         self->members[index].began_on_board,
                         {self->now_us, run->query->event_type}};
    char texts[EVENT_MAX_FIELDS][NUMBER_TEXT_SIZE];
    for (size_t i = 0, count = 0; i < inputs->count && count < EVENT_MAX_FIELDS; i++) {
        if (isnan(run->values[i]))
            continue;
        /* The digits past these are only the rounding of raw * factor + offset. */
        snprintf(texts[count], sizeof texts[count], "%.13g", run->values[i] + 0.0);
        match.event.fields[count] = (event_field){inputs->items[i].name, texts[count]};
        count++;
    }
    sink.take(sink.context, &match);
}

void matcher_flush(matcher *self, match_sink sink)
{
    if (self->is_evaluated)
        return;
    self->is_evaluated = true;
    evaluation run;
    run.windows = self->windows;
    run.values[0] = NAN;
    for (size_t i = 0; i < self->group->members.count; i++) {
        const query_member *member = &self->group->members.items[i];
        const expression *condition = &member->query->condition;
        run.query = member->query;
        read_inputs(self, member, &run);
        if (run.sampled) {
            self->evaluations++;
            for (size_t step = 0; step < condition->steps.count; step++)
                run.values[EXPRESSION_MAX_INPUTS + step] =
                    take_step(self, &run, &condition->steps.items[step]);
            if (starts_match(self, i, &run))
                report(self, i, &run, sink);
        }
        run.windows += condition->windows.count;
    }
}

/* Of several values at one time, the greatest counts. */
static void set_input(input_state *input, int64_t time_us, double value, const catalog *origin)
{
    bool is_first = time_us > input->time_us;
    if (isfinite(value) && (is_first || !(value <= input->value)))
        *input = (input_state){time_us, time_us, value, origin};
    else if (!isfinite(value) && is_first && !isnan(input->value))
        *input = (input_state){time_us, input->value_us, NAN, origin};
}

bool matcher_take(matcher *self, const sample *next, const sample_source *source, match_sink sink)
{
    if (next->quality != QUALITY_MEASURED && next->quality != QUALITY_INVALID)
        return true;
    if (next->time_us > self->now_us) {
        matcher_flush(self, sink);
        self->now_us = next->time_us;
        self->is_evaluated = false;
    }
    input_state *input = &self->inputs[source->input];
    if (next->time_us >= input->time_us)
        set_input(input, next->time_us,
                  next->quality == QUALITY_INVALID ? NAN : signal_value(source->signal, next->raw),
                  source->origin);
    return next->time_us == self->now_us && !self->is_evaluated;
}
