/* What can be set for a fence, beside its shape. */
#pragma once

#include "common/base/error.h"

/* On disk: never renumbered. */
typedef enum {
    RULE_RADIUS_M,
    RULE_WIDTH_M,
    RULE_SPEED_LIMIT_KMH,
    RULE_DWELL_S,
    RULE_ENTER_DELAY_S,
    RULE_MARGIN_M,
    RULE_EXIT_DELAY_S,
    RULE_ZONE,
    RULE_EVENTS,
    RULE_COUNT,
} fence_rule;

typedef struct {
    const char *name;
    double minimum, maximum;
    bool is_switch;
} fence_rule_kind;

extern const fence_rule_kind FENCE_RULES[RULE_COUNT];

/* NAN is not set. */
typedef struct {
    double of[RULE_COUNT];
} fence_rules;

fence_rules fence_rules_unset(void);
/* From a number, or a word such as "true". The error names the rule. */
bool fence_rules_set(fence_rules *self, fence_rule rule, const char *text, error *err);
double fence_rule_or(const fence_rules *self, fence_rule rule, double fallback);

bool fence_is_zone(const fence_rules *self);
bool fence_raises_events(const fence_rules *self);
