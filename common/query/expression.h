/* A query's expression, parsed into steps that are taken in order. docs/queries.md has the
 * language.
 *
 * Each step gives one value. Values are numbered: first the inputs, and from EXPRESSION_MAX_INPUTS
 * on the steps' own. False is 0, true is 1, and NaN is unknown.
 */
#pragma once

#include "common/base/clock.h"
#include "common/base/memory.h"
#include "common/geo/globe.h"
#include "common/query/window.h"

enum {
    EXPRESSION_MAX_LENGTH = 2000, /* bytes */
    EXPRESSION_MAX_DEPTH = 32,
    EXPRESSION_MAX_STEPS = 200,
    EXPRESSION_MAX_INPUTS = 16,
    EXPRESSION_MAX_WINDOWS = 8,
    EXPRESSION_MAX_FENCES = 8,
    EXPRESSION_MAX_NAME = 100, /* bytes, of a signal or fence */
};

/* Of a window, or a hold time. */
#define EXPRESSION_MAX_TIME_US DAY_US

typedef enum {
    STEP_NUMBER,
    STEP_NEGATE,
    STEP_ABS,
    STEP_SQRT,
    STEP_ADD,
    STEP_SUBTRACT,
    STEP_MULTIPLY,
    STEP_DIVIDE,
    STEP_LESS,
    STEP_AT_MOST,
    STEP_GREATER,
    STEP_AT_LEAST,
    STEP_EQUAL,
    STEP_UNEQUAL,
    STEP_NOT,
    STEP_AND,
    STEP_OR,
    STEP_ONLY_TRUE, /* makes false unknown, so that a window counts what is true */
    STEP_WINDOW,
    STEP_DISTANCE, /* this and the next take the latitude and the longitude */
    STEP_INSIDE,
} step_kind;

typedef struct {
    uint8_t kind; /* a step_kind */
    uint8_t left, right;
    uint8_t index;   /* of its window, place or fence */
    uint16_t inputs; /* a bit for each input that it depends on */
    double number;
} expression_step;

typedef struct {
    char *name;
    int column;
} named_operand;

typedef ARRAY(named_operand) operand_names;

typedef struct {
    ARRAY(expression_step) steps;
    ARRAY(window_spec) windows;
    operand_names inputs, fences; /* each once, whatever its letter case */
    ARRAY(globe_point) places;
    uint8_t result; /* the number of the value that is the condition */
    int64_t hold_us;
} expression;

/* An error starts with "column N: ", counted in characters from 1. It leaves `self` empty. */
bool expression_parse(const char *text, expression *self, error *err);
void expression_free(expression *self);

/* How far back the condition looks, where an input's value lasts for `max_age_us`. */
int64_t expression_reach_us(const expression *self, int64_t max_age_us);
