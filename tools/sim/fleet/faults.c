#include "tools/sim/fleet/faults.h"

#include "common/config/quantity.h"
#include "common/config/suggest.h"

#include <string.h>
#include <strings.h>

const char *const FAULT_NAMES[] = {"invalid", "outlier",      "duplicate", "late",
                                   "missing", "out-of-order", NULL};

enum { MAX_VERSION_LENGTH = 31 };

bool fault_plan_read_update(fault_plan *self, const char *text, error *err)
{
    const char *at = strrchr(text, '@');
    if (!at || at == text || at - text > MAX_VERSION_LENGTH)
        return error_set(err, "expected a version and a time, such as 2.0@10min, got \"%s\"", text);
    self->next_version = text_copy_n(text, (size_t)(at - text));
    return parse_duration(at + 1, &self->update_us, err);
}

/* Ends `text` at the mark, and gives what followed it; else NULL. */
static char *split(char *text, char mark)
{
    char *found = strchr(text, mark);
    if (found)
        *found++ = '\0';
    return found;
}

static bool read_rate(char *text, double *rate, error *err)
{
    const char *rest = split(text, '%');
    if (!rest || *rest || !parse_number(text, rate, err) || *rate < 0 || *rate > 100)
        return error_set(err, "expected a rate from 0%% to 100%%, such as 2%%, got \"%s%s%s\"",
                         text, rest ? "%" : "", rest ? rest : "");
    *rate /= 100;
    return true;
}

static bool find_signal(const char *name, size_t *signal, error *err)
{
    suggestion nearest = {.typed = name};
    for (*signal = 0; *signal < SIM_SIGNAL_COUNT; ++*signal) {
        if (strcasecmp(SIM_SIGNALS[*signal].name, name) == 0)
            return true;
        suggestion_offer(&nearest, SIM_SIGNALS[*signal].name);
    }
    return error_set(err, "there is no signal \"%s\"; did you mean \"%s\"?", name, nearest.best);
}

static bool set_rate(double rates[FAULT_NONE], int kind, double rate, error *err)
{
    rates[kind] = rate;
    double sum = 0;
    for (int i = 0; i < FAULT_NONE; i++)
        sum += rates[i];
    return sum <= 1 + 1e-9 || error_set(err, "a signal's rates add up to over 100%%");
}

static bool read_fault(fault_plan *self, char *text, error *err)
{
    char *percent = split(text, '=');
    if (!percent)
        return error_set(err, "expected KIND=RATE, such as invalid=1%%, got \"%s\"", text);
    const char *name = split(text, ':'), *version = split(percent, '@');
    int kind = 0;
    size_t chosen = 0;
    double rate = 0;
    if (!parse_choice(text, FAULT_NAMES, &kind, err) || !read_rate(percent, &rate, err) ||
        (name && !find_signal(name, &chosen, err)))
        return false;
    if (kind == FAULT_OUT_OF_ORDER) {
        self->out_of_order_rate = rate;
        return (!name && !version && rate <= 0.5) ||
               error_set(err, "out-of-order strikes up to 50%% of all packets, and takes no signal "
                              "or version");
    }
    bool is_valid = true;
    bool applies[] = {!version || strcmp(version, FIRST_VERSION) == 0,
                      !version || (self->next_version && strcmp(version, self->next_version) == 0)};
    for (size_t stage = 0; stage < COUNT_OF(applies); stage++)
        for (size_t signal = 0; applies[stage] && signal < SIM_SIGNAL_COUNT; signal++)
            if (!name || signal == chosen)
                is_valid &= set_rate(self->rates[stage][signal], kind, rate, err);
    return applies[0] || applies[1]
               ? is_valid
               : error_set(err,
                           "no vehicle runs version \"%s\": they start with " FIRST_VERSION
                           ", and --update gives another",
                           version);
}

bool fault_plan_read_fault(fault_plan *self, const char *text, error *err)
{
    char *copy = text_copy(text);
    bool is_valid = read_fault(self, copy, err);
    free(copy);
    return is_valid;
}

fault_kind fault_draw(fault_dice *self, const fault_plan *plan, bool is_updated, sim_signal signal)
{
    const double *rates = plan->rates[is_updated][signal];
    double luck = prng_unit(&self->random);
    fault_kind kind = FAULT_INVALID;
    for (; kind < FAULT_NONE && luck >= rates[kind]; kind++)
        luck -= rates[kind];
    uint32_t bit = UINT32_C(1) << signal;
    if (self->after_invalid & bit && kind == FAULT_MISSING) {
        self->owes_missing |= bit;
        kind = FAULT_NONE;
    } else if (self->owes_missing & ~self->after_invalid & bit && kind == FAULT_NONE) {
        self->owes_missing &= ~bit;
        kind = FAULT_MISSING;
    }
    self->after_invalid = (self->after_invalid & ~bit) | (kind == FAULT_INVALID ? bit : 0);
    return kind;
}
