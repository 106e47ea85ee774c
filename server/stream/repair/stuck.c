#include "server/stream/repair/stuck.h"

#include <math.h>

#define VERDICT_HOLDS_US (4 * MINUTE_US) /* while the value stays, with no new evidence */
#define CHANGE_KMH 15.0
#define DISAGREEMENT_KMH 25.0

typedef struct {
    signal_role suspect, witness;
    bool is_speed;    /* so it should also agree with the witness */
    double least_kmh; /* a receiver that loses the sky lets its speed fall to nothing */
} stuck_rule;

static const stuck_rule RULES[STUCK_RULES] = {
    {ROLE_SPEED, ROLE_GNSS_SPEED, true, 10},
    {ROLE_GNSS_SPEED, ROLE_SPEED, true, 0},
    {ROLE_RPM, ROLE_SPEED, false, 0},
};

static bool is_switched_off(witnesses *others, int64_t time_us)
{
    const witnessed *ignition = witness_ask(others, ROLE_IGNITION, time_us, VERDICT_HOLDS_US);
    return ignition && ignition->value == 0;
}

static bool is_shown_stuck(const stuck_rule *rule, witnesses *others, const witnessed *steady)
{
    speed_range seen;
    if ((!rule->is_speed && steady->value == 0) || /* a hybrid with its engine off */
        !witness_speeds(others, rule->witness, steady->time_us, &seen) ||
        seen.lowest < rule->least_kmh)
        return false;
    double change = seen.highest - seen.lowest;
    double apart = MAX(seen.lowest - fabs(steady->value), fabs(steady->value) - seen.highest);
    /* Where neither moves, either could be the stuck one. */
    bool disagrees = rule->is_speed && change > 0 && apart > DISAGREEMENT_KMH;
    return (change > CHANGE_KMH || disagrees) && !is_switched_off(others, steady->time_us);
}

void stuck_judge(stuck_watch *self, witnesses *others, instant *now)
{
    for (size_t i = 0; i < STUCK_RULES; i++) {
        const stuck_rule *rule = &RULES[i];
        const witnessed *steady = &others->of[rule->suspect].last;
        if (!instant_has(now, rule->suspect) || steady->since_us == now->time_us ||
            steady->since_us > witness_slots_start(now->time_us))
            continue;
        if (is_shown_stuck(rule, others, steady)) {
            self->was_shown[i] = true;
            self->shown_us[i] = now->time_us;
        }
        if (self->was_shown[i] && self->shown_us[i] >= steady->since_us &&
            now->time_us - self->shown_us[i] <= VERDICT_HOLDS_US)
            now->flaws[rule->suspect] = FLAW_STUCK;
    }
}
