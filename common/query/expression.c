/* A recursive-descent parser. The first fault sticks, and ends the tokens. */
#include "common/query/expression.h"

#include "common/config/suggest.h"
#include "common/query/lexer.h"

#include <math.h>
#include <string.h>
#include <strings.h>

typedef struct {
    const char *text;
    query_token next;
    expression *made;
    int depth;
    bool has_failed;
    error why; /* of the fault that is being reported */
    error *err;
} parser;

typedef enum {
    TERM_NUMBER,
    TERM_SIGNAL /* a number that may stand for a condition */,
    TERM_CONDITION
} term_type;

typedef struct {
    const char *start;
    term_type type;
    uint8_t value;
    uint16_t inputs;
} term;

typedef enum {
    LEVEL_OR,
    LEVEL_AND,
    LEVEL_NOT,
    LEVEL_COMPARE,
    LEVEL_SUM,
    LEVEL_PRODUCT,
    LEVEL_SIGN
} level;

typedef struct {
    const char *spelling;
    level level;
    step_kind kind;
} binary_operator;

static const binary_operator OPERATORS[] = {
    {"or", LEVEL_OR, STEP_OR},           {"||", LEVEL_OR, STEP_OR},
    {"and", LEVEL_AND, STEP_AND},        {"&&", LEVEL_AND, STEP_AND},
    {"<", LEVEL_COMPARE, STEP_LESS},     {"<=", LEVEL_COMPARE, STEP_AT_MOST},
    {">", LEVEL_COMPARE, STEP_GREATER},  {">=", LEVEL_COMPARE, STEP_AT_LEAST},
    {"==", LEVEL_COMPARE, STEP_EQUAL},   {"=", LEVEL_COMPARE, STEP_EQUAL},
    {"!=", LEVEL_COMPARE, STEP_UNEQUAL}, {"<>", LEVEL_COMPARE, STEP_UNEQUAL},
    {"+", LEVEL_SUM, STEP_ADD},          {"-", LEVEL_SUM, STEP_SUBTRACT},
    {"*", LEVEL_PRODUCT, STEP_MULTIPLY}, {"/", LEVEL_PRODUCT, STEP_DIVIDE},
};

static term parse_level(parser *self, level at);

static int column_of(const parser *self, const char *place)
{
    int column = 1;
    for (const char *at = self->text; at < place; at++)
        column += (*at & 0xC0) != 0x80;
    return column;
}

static term fail_at(parser *self, const char *place)
{
    if (!self->has_failed)
        error_format(self->err, "column %d: %s", column_of(self, place), self->why.text);
    self->has_failed = true;
    self->next = (query_token){TOKEN_END, self->text};
    return (term){self->text};
}

#define fail(self, place, ...) (error_format(&(self)->why, __VA_ARGS__), fail_at(self, place))

static term fail_to_find(parser *self, const char *wanted)
{
    const query_token *next = &self->next;
    if (next->kind == TOKEN_END)
        return fail(self, next->start, "expected %s, but the expression ends", wanted);
    return fail(self, next->start, "expected %s, got %.*s", wanted, (int)next->length, next->start);
}

static query_token advance(parser *self)
{
    query_token taken = self->next;
    if (!self->has_failed && !token_read(taken.start + taken.length, &self->next, &self->why))
        fail_at(self, self->next.start);
    return taken;
}

static bool accept(parser *self, const char *spelling)
{
    bool is_there = token_is(&self->next, spelling);
    if (is_there)
        advance(self);
    return is_there;
}

static void expect(parser *self, const char *spelling, const char *wanted)
{
    if (!accept(self, spelling))
        fail_to_find(self, wanted);
}

static term add_step(parser *self, expression_step step, term left, term right, term_type type)
{
    if (self->made->steps.count == EXPRESSION_MAX_STEPS)
        return fail(self, right.start, "an expression has at most %d numbers and operations",
                    EXPRESSION_MAX_STEPS);
    step.left = left.value;
    step.right = right.value;
    step.inputs = left.inputs | right.inputs;
    array_push(&self->made->steps, step);
    return (term){left.start, type, (uint8_t)(EXPRESSION_MAX_INPUTS + self->made->steps.count - 1),
                  step.inputs};
}

static term add_unary(parser *self, step_kind kind, term operand, term_type type)
{
    return add_step(self, (expression_step){(uint8_t)kind}, operand, operand, type);
}

/* Takes `name`. Gives its index. */
static uint8_t add_name(parser *self, operand_names *names, size_t most, char *name,
                        const char *place)
{
    size_t index = 0;
    while (index < names->count && strcasecmp(names->items[index].name, name) != 0)
        index++;
    if (!*name || strlen(name) > EXPRESSION_MAX_NAME)
        fail(self, place, "a name has 1 to %d bytes", EXPRESSION_MAX_NAME);
    else if (index == most)
        fail(self, place, "an expression names at most %zu %s", most,
             names == &self->made->inputs ? "signals" : "fences");
    if (self->has_failed || index < names->count)
        free(name);
    else
        array_push(names, (named_operand){name, column_of(self, place)});
    return self->has_failed ? 0 : (uint8_t)index;
}

static term add_input(parser *self, char *name, const char *place)
{
    uint8_t index = add_name(self, &self->made->inputs, EXPRESSION_MAX_INPUTS, name, place);
    return (term){place, TERM_SIGNAL, index, (uint16_t)(1u << index)};
}

static term as_condition(parser *self, term operand)
{
    if (operand.type == TERM_NUMBER)
        return fail(self, operand.start,
                    "this is a number, where a condition is needed; compare it "
                    "with something, as in speed > 100");
    return operand;
}

static int64_t parse_time_span(parser *self)
{
    if (self->next.kind != TOKEN_DURATION)
        fail_to_find(self, "a time such as 500ms, 10s or 5min");
    else if (self->next.duration_us < MILLISECOND_US ||
             self->next.duration_us > EXPRESSION_MAX_TIME_US)
        fail(self, self->next.start, "a time is from 1ms to 24h");
    return advance(self).duration_us;
}

static term parse_window(parser *self, int kind, const char *start)
{
    term operand = parse_level(self, LEVEL_OR);
    if (!operand.inputs)
        fail(self, operand.start, "a window needs a signal to read");
    expect(self, ",", "a comma and the window's length, as in avg(speed, 10s)");
    window_spec spec = {(window_kind)kind, .length_us = parse_time_span(self)};
    if (accept(self, ",") && !(spec.is_tumbling = accept(self, "tumbling")))
        expect(self, "sliding", "sliding or tumbling");
    size_t index = self->made->windows.count;
    if (index == EXPRESSION_MAX_WINDOWS)
        return fail(self, start, "an expression has at most %d windows", EXPRESSION_MAX_WINDOWS);
    array_push(&self->made->windows, spec);
    if (kind == WINDOW_COUNT && operand.type == TERM_CONDITION)
        operand = add_unary(self, STEP_ONLY_TRUE, operand, TERM_NUMBER);
    return add_step(self, (expression_step){STEP_WINDOW, .index = (uint8_t)index}, operand, operand,
                    TERM_NUMBER);
}

static term parse_math(parser *self, int kind, const char *start)
{
    (void)start;
    return add_unary(self, (step_kind)kind, parse_level(self, LEVEL_OR), TERM_NUMBER);
}

static term add_positional(parser *self, expression_step step, const char *start, term_type type)
{
    term latitude = add_input(self, text_copy("lat"), start);
    term longitude = add_input(self, text_copy("lon"), start);
    return add_step(self, step, latitude, longitude, type);
}

static double parse_degrees(parser *self, const char *what, int limit)
{
    double sign = accept(self, "-") ? -1 : 1;
    if (self->next.kind != TOKEN_NUMBER)
        fail_to_find(self, "the place to measure to, in degrees, as in distance(52.52, 13.405)");
    else if (self->next.number > limit)
        fail(self, self->next.start, "a %s is from -%d to %d", what, limit, limit);
    return sign * advance(self).number;
}

static term parse_distance(parser *self, int kind, const char *start)
{
    double latitude = parse_degrees(self, "latitude", 90);
    expect(self, ",", "a comma and the longitude");
    array_push(&self->made->places,
               globe_point_at(latitude, parse_degrees(self, "longitude", 180)));
    expression_step step = {(uint8_t)kind, .index = (uint8_t)(self->made->places.count - 1)};
    return add_positional(self, step, start, TERM_NUMBER);
}

static term parse_inside(parser *self, int kind, const char *start)
{
    if (self->next.kind != TOKEN_TEXT)
        return fail_to_find(self, "a fence's name in quotes, as in inside(\"depot\")");
    query_token name = advance(self);
    uint8_t index = add_name(self, &self->made->fences, EXPRESSION_MAX_FENCES, token_content(&name),
                             name.start);
    return add_positional(self, (expression_step){(uint8_t)kind, .index = index}, start,
                          TERM_CONDITION);
}

static const struct {
    const char *name;
    term (*parse)(parser *self, int kind, const char *start);
    int kind;
} FUNCTIONS[] = {
    {"avg", parse_window, WINDOW_AVG},
    {"min", parse_window, WINDOW_MIN},
    {"max", parse_window, WINDOW_MAX},
    {"count", parse_window, WINDOW_COUNT},
    {"delta", parse_window, WINDOW_DELTA},
    {"rate", parse_window, WINDOW_RATE},
    {"abs", parse_math, STEP_ABS},
    {"sqrt", parse_math, STEP_SQRT},
    {"distance", parse_distance, STEP_DISTANCE},
    {"inside", parse_inside, STEP_INSIDE},
};

static term parse_call(parser *self, const query_token *name)
{
    for (size_t i = 0; i < COUNT_OF(FUNCTIONS); i++) {
        if (!token_is(name, FUNCTIONS[i].name))
            continue;
        term result = FUNCTIONS[i].parse(self, FUNCTIONS[i].kind, name->start);
        expect(self, ")", "a closing )");
        result.start = name->start;
        return result;
    }
    char *typed = token_content(name);
    suggestion nearest = {.typed = typed};
    for (size_t i = 0; i < COUNT_OF(FUNCTIONS); i++)
        suggestion_offer(&nearest, FUNCTIONS[i].name);
    term none = fail(self, name->start, "there is no function %.40s; did you mean %s?", typed,
                     nearest.best);
    free(typed);
    return none;
}

static bool is_keyword(const query_token *word)
{
    return token_is(word, "and") || token_is(word, "or") || token_is(word, "not") ||
           token_is(word, "for");
}

static term parse_operand(parser *self)
{
    const query_token first = self->next;
    term here = {first.start};
    if (accept(self, "(")) {
        term inner = parse_level(self, LEVEL_OR);
        expect(self, ")", "an operator or a closing )");
        inner.start = first.start;
        return inner;
    }
    if (accept(self, "true") || accept(self, "false"))
        return add_step(self, (expression_step){STEP_NUMBER, .number = token_is(&first, "true")},
                        here, here, TERM_CONDITION);
    if (first.kind == TOKEN_NUMBER)
        return add_step(self, (expression_step){STEP_NUMBER, .number = advance(self).number}, here,
                        here, TERM_NUMBER);
    if (first.kind == TOKEN_DURATION)
        return fail(self, first.start,
                    "a time stands only in a window or after \"for\"; numbers "
                    "have no unit, and distances are in metres");
    if (first.kind == TOKEN_TEXT)
        return fail(self, first.start,
                    "text stands only in inside(); compare a state with its "
                    "number, and put an odd signal name in `backticks`");
    if ((first.kind != TOKEN_WORD && first.kind != TOKEN_SIGNAL) || is_keyword(&first))
        return fail_to_find(self, "a signal, a number or a function");
    advance(self);
    if (first.kind == TOKEN_WORD && accept(self, "("))
        return parse_call(self, &first);
    return add_input(self, token_content(&first), first.start);
}

static const binary_operator *next_operator(const parser *self, level at)
{
    for (size_t i = 0; i < COUNT_OF(OPERATORS); i++)
        if (OPERATORS[i].level == at && token_is(&self->next, OPERATORS[i].spelling))
            return &OPERATORS[i];
    return NULL;
}

static term parse_binary(parser *self, level at)
{
    term left = parse_level(self, at + 1);
    for (const binary_operator *found; (found = next_operator(self, at));) {
        advance(self);
        term right = parse_level(self, at + 1);
        if (at <= LEVEL_AND) {
            left = as_condition(self, left);
            right = as_condition(self, right);
        }
        left = add_step(self, (expression_step){(uint8_t)found->kind}, left, right,
                        at <= LEVEL_COMPARE ? TERM_CONDITION : TERM_NUMBER);
        if (at == LEVEL_COMPARE && next_operator(self, at))
            fail(self, self->next.start, "comparisons do not chain; join them with \"and\"");
    }
    return left;
}

static term parse_nested(parser *self, level at)
{
    if (self->depth == EXPRESSION_MAX_DEPTH)
        return fail(self, self->next.start, "an expression nests at most %d deep",
                    EXPRESSION_MAX_DEPTH);
    self->depth++;
    term parsed = at == LEVEL_OR ? parse_binary(self, at) : parse_level(self, at);
    self->depth--;
    return parsed;
}

static term parse_level(parser *self, level at)
{
    const char *start = self->next.start;
    term parsed;
    if (at == LEVEL_OR)
        parsed = parse_nested(self, at);
    else if (at == LEVEL_NOT && (accept(self, "not") || accept(self, "!")))
        parsed =
            add_unary(self, STEP_NOT, as_condition(self, parse_nested(self, at)), TERM_CONDITION);
    else if (at == LEVEL_SIGN && accept(self, "-"))
        parsed = add_unary(self, STEP_NEGATE, parse_nested(self, at), TERM_NUMBER);
    else
        parsed = at == LEVEL_SIGN ? parse_operand(self) : parse_binary(self, at);
    parsed.start = start;
    return parsed;
}

bool expression_parse(const char *text, expression *self, error *err)
{
    *self = (expression){0};
    parser reading = {text, {.start = text}, self, .err = err};
    if (strnlen(text, EXPRESSION_MAX_LENGTH + 1) > EXPRESSION_MAX_LENGTH)
        fail(&reading, text + EXPRESSION_MAX_LENGTH, "an expression has at most %d bytes",
             EXPRESSION_MAX_LENGTH);
    advance(&reading);
    term whole = parse_level(&reading, LEVEL_OR);
    bool has_hold = accept(&reading, "for");
    self->hold_us = has_hold ? parse_time_span(&reading) : 0;
    if (reading.next.kind != TOKEN_END)
        fail_to_find(&reading, has_hold ? "the end after the hold time" : "an operator or \"for\"");
    self->result = as_condition(&reading, whole).value;
    if (!whole.inputs)
        fail(&reading, whole.start, "the expression reads no signal");
    if (reading.has_failed)
        expression_free(self);
    return !reading.has_failed;
}

static void free_names(operand_names *names)
{
    for (size_t i = 0; i < names->count; i++)
        free(names->items[i].name);
    free(names->items);
}

void expression_free(expression *self)
{
    free(self->steps.items);
    free(self->windows.items);
    free(self->places.items);
    free_names(&self->inputs);
    free_names(&self->fences);
    *self = (expression){0};
}

int64_t expression_reach_us(const expression *self, int64_t max_age_us)
{
    int64_t reaches_us[EXPRESSION_MAX_INPUTS + EXPRESSION_MAX_STEPS] = {0};
    for (size_t i = 0; i < self->steps.count; i++) {
        const expression_step *step = &self->steps.items[i];
        int64_t *reach_us = &reaches_us[EXPRESSION_MAX_INPUTS + i];
        *reach_us = MAX(reaches_us[step->left], reaches_us[step->right]);
        if (step->kind == STEP_WINDOW)
            *reach_us += window_reach_us(&self->windows.items[step->index], max_age_us);
    }
    return reaches_us[self->result] + max_age_us;
}
