#include "server/apps/fences/rules.h"

#include "common/config/quantity.h"

#include <math.h>

const fence_rule_kind FENCE_RULES[RULE_COUNT] = {
    [RULE_RADIUS_M] = {"radius_m", 1, 100000},
    [RULE_WIDTH_M] = {"width_m", 2, 100000},
    [RULE_SPEED_LIMIT_KMH] = {"speed_limit_kmh", 0, 1000},
    [RULE_DWELL_S] = {"dwell_s", 0, 365 * 86400},
    [RULE_ENTER_DELAY_S] = {"enter_delay_s", 0, 86400},
    [RULE_MARGIN_M] = {"margin_m", 0, 10000},
    [RULE_EXIT_DELAY_S] = {"exit_delay_s", 0, 86400},
    [RULE_ZONE] = {"zone", .is_switch = true},
    [RULE_EVENTS] = {"events", .is_switch = true},
};

fence_rules fence_rules_unset(void)
{
    fence_rules rules;
    for (int rule = 0; rule < RULE_COUNT; rule++)
        rules.of[rule] = NAN;
    return rules;
}

bool fence_rules_set(fence_rules *self, fence_rule rule, const char *text, error *err)
{
    const fence_rule_kind *kind = &FENCE_RULES[rule];
    double *value = &self->of[rule];
    if (kind->is_switch) {
        bool is_on = false;
        bool ok = parse_switch(text, &is_on, err) || error_prefix(err, "%s", kind->name);
        *value = is_on;
        return ok;
    }
    return (parse_number(text, value, err) && *value >= kind->minimum && *value <= kind->maximum) ||
           error_set(err, "%s: expected a plain number from %.10g to %.10g, got \"%.100s\"",
                     kind->name, kind->minimum, kind->maximum, text);
}

double fence_rule_or(const fence_rules *self, fence_rule rule, double fallback)
{
    return isnan(self->of[rule]) ? fallback : self->of[rule];
}

bool fence_is_zone(const fence_rules *self)
{
    return self->of[RULE_ZONE] == 1;
}

bool fence_raises_events(const fence_rules *self)
{
    return fence_rule_or(self, RULE_EVENTS, !fence_is_zone(self)) == 1;
}
