#include "server/stream/quality/alerts.h"

#include "server/stream/quality/validity.h"

#include <string.h>

enum {
    QUIET_MINUTES = SPAN_DAY,
    HISTORY_MINUTES = 30 * SPAN_DAY,
    HISTORY_WINDOWS = SPAN_DAY, /* of each version */
    MAX_HISTORIES = 4096,
    STALE_SHARE = 16, /* a history is read again once it would have grown by that part */
};

struct known_history {
    uint64_t cohort, key;
    int32_t end_minute;
    validity_history counts;
    uint64_t main_cohort; /* that has most of its samples */
};

void alert_watch_clear(alert_watch *self)
{
    label_list_free(&self->signals);
    label_list_free(&self->cohorts);
    free(self->histories.items);
    *self = (alert_watch){self->ledger};
}

static void read_labels(alert_watch *self, label_kind kind, label_list *labels)
{
    label_list_free(labels);
    history_list_labels(self->ledger->store, kind, labels);
}

static const quality_label *label_of(alert_watch *self, label_kind kind, uint64_t key)
{
    label_list *labels = kind == LABEL_SIGNAL ? &self->signals : &self->cohorts;
    if (!label_find(labels, key))
        read_labels(self, kind, labels);
    return label_find(labels, key);
}

typedef struct {
    known_history *into;
    int32_t rows_left;
} history_reading;

static bool learn_window(void *context, uint32_t vehicle, int32_t minute, bytes content)
{
    (void)vehicle, (void)minute;
    history_reading *self = context;
    quality_counts counts;
    if (rollup_peek(content, self->into->key, &counts))
        validity_learn(&self->into->counts, &counts);
    return --self->rows_left > 0;
}

static void read_history(alert_watch *self, known_history *known)
{
    ledger_flush(self->ledger);
    read_labels(self, LABEL_COHORT, &self->cohorts);
    const quality_label *own = label_find(&self->cohorts, known->cohort);
    double most = 0;
    for (size_t i = 0; own && i < self->cohorts.count; i++) {
        const quality_label *cohort = &self->cohorts.items[i];
        if (strcmp(cohort->name, own->name) != 0)
            continue;
        double before = known->counts.expected;
        history_read_rollups(
            self->ledger->store,
            &(rollup_name){cohort->key, SPAN_MINUTE, known->end_minute - HISTORY_MINUTES},
            known->end_minute, learn_window, &(history_reading){known, HISTORY_WINDOWS});
        if (known->counts.expected - before > most) {
            most = known->counts.expected - before;
            known->main_cohort = cohort->key;
        }
    }
}

static const known_history *history_before(alert_watch *self, const suspect *window, int32_t end)
{
    known_history *known = NULL;
    for (size_t i = 0; !known && i < self->histories.count; i++)
        if (self->histories.items[i].key == window->key &&
            self->histories.items[i].cohort == window->cohort)
            known = &self->histories.items[i];
    if (known && end >= known->end_minute &&
        end - known->end_minute <= MIN(known->counts.windows, SPAN_DAY) / STALE_SHARE)
        return known;
    if (!known) {
        self->histories.count %= MAX_HISTORIES;
        array_push(&self->histories, (known_history){0});
        known = &self->histories.items[self->histories.count - 1];
    }
    *known = (known_history){window->cohort, window->key, end};
    read_history(self, known);
    return known;
}

static bool name_alert(alert_watch *self, const suspect *window, quality_alert *alert)
{
    const quality_label *signal = label_of(self, LABEL_SIGNAL, window->key);
    const quality_label *cohort = label_of(self, LABEL_COHORT, window->cohort);
    if (signal && cohort)
        *alert = (quality_alert){signal->name, cohort->name, cohort->version, ""};
    return signal && cohort;
}

/* False unless there is one for this to be part of. */
static bool extend_alert(alert_watch *self, int32_t minute, const quality_counts *recent,
                         quality_alert *alert)
{
    history *store = self->ledger->store;
    if (!history_find_quality_alert(store, minute - QUIET_MINUTES, minute + QUIET_MINUTES, alert))
        return false;
    /* Chance alone must not keep it open, so it takes half the rise that opened it. */
    if (minute > alert->last_minute && validity_has_risen(recent, alert->usual_share) &&
        2 * invalid_share(recent) >= alert->usual_share + alert->invalid_share) {
        alert->last_minute = minute;
        history_extend_quality_alert(store, alert);
    }
    return true;
}

bool alert_watch_check(alert_watch *self, const suspect *window, quality_alert *alert)
{
    int32_t minute = window->minute;
    quality_counts earlier = ledger_window(self->ledger, window->cohort, minute - 1, window->key);
    quality_counts later = ledger_window(self->ledger, window->cohort, minute, window->key);
    quality_counts recent = earlier;
    counts_add(&recent, &later, 1);
    if (!validity_has_risen(&recent, 0) || !name_alert(self, window, alert) ||
        extend_alert(self, minute, &recent, alert))
        return false;
    const known_history *usual = history_before(self, window, minute - 1);
    if (!validity_departs(&usual->counts, &recent) ||
        !validity_is_lasting(&earlier, &later, validity_usual_share(&usual->counts)) ||
        !name_alert(self, window, alert))
        return false;
    history_lock_fleet_rows(self->ledger->store);
    if (extend_alert(self, minute, &recent, alert)) /* another writer was first */
        return false;
    alert->usual_share = validity_usual_share(&usual->counts);
    bool began_earlier = validity_has_risen(&earlier, alert->usual_share);
    alert->first_minute = minute - began_earlier;
    alert->last_minute = minute;
    alert->invalid_share = invalid_share(began_earlier ? &recent : &later);
    const quality_label *main_cohort = label_find(&self->cohorts, usual->main_cohort);
    if (main_cohort && usual->main_cohort != window->cohort)
        alert->version_before = main_cohort->version;
    history_put_quality_alert(self->ledger->store, alert, self->ledger->received_us);
    return true;
}
