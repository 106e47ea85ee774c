/* A vehicle's data quality. Samples are tallied as they pass; each save posts the tally, recounts
 * what late data has changed, and raises the alerts that this brings to light.
 */
#include "server/stream/pipeline/quality.h"

#include "common/signal/text.h"
#include "server/store/registry.h"
#include "server/stream/pipeline/state.h"
#include "server/stream/quality/alerts.h"
#include "server/stream/quality/recount.h"

#include <stdio.h>
#include <string.h>

enum { MAX_UNSAVED_VERSIONS = 64 };

struct quality_desk {
    ledger sums;
    posting sheets;
    alert_watch alerts;
    buffer state;
};

struct vehicle_quality {
    tally counts;
    ARRAY(version_report) versions; /* until they are saved */
    bool has_lost_samples;

    /* The agent's last report that was kept. Those that only confirm it are not. */
    uint64_t agent_epoch;
    int64_t agent_since_us;
    char *agent_version;

    char *model;
    uint64_t model_revision; /* the register's */
};

static vehicle_quality *quality_of(pipeline *self)
{
    if (!self->quality)
        self->quality = memory_new(1, sizeof *self->quality);
    return self->quality;
}

void quality_note_hot(const pipeline *self, hot_set *hot)
{
    const vehicle_quality *own = self->quality;
    if (!own)
        return;
    hot_set_add(hot, own, sizeof *own);
    hot_set_add_array(hot, &own->counts.tracks);
    hot_set_add_end(hot, &own->counts.picks);
}

void quality_free(pipeline *self)
{
    vehicle_quality *own = self->quality;
    if (!own)
        return;
    tally_free(&own->counts);
    free(own->versions.items);
    free(own->agent_version);
    free(own->model);
    free(own);
}

static quality_desk *desk_of(pipeline_host *host)
{
    if (host->quality)
        return host->quality;
    quality_desk *desk = host->quality = memory_new(1, sizeof *desk);
    desk->sums.store = host->store;
    desk->sheets.ledger = desk->alerts.ledger = &desk->sums;
    return desk;
}

void quality_flush(pipeline_host *host)
{
    if (host->quality)
        ledger_finish(&host->quality->sums);
}

void quality_discard(pipeline_host *host)
{
    quality_desk *desk = host->quality;
    if (!desk)
        return;
    ledger_clear(&desk->sums);
    posting_free(&desk->sheets);
    alert_watch_clear(&desk->alerts);
    buffer_free(&desk->state);
    free(desk);
    host->quality = NULL;
}

static bool is_same_sample(const sample *a, const sample *b)
{
    return a->time_us == b->time_us && a->signal == b->signal && a->sender == b->sender &&
           a->raw == b->raw;
}

/* The repaired stream leaves out a repeat of a track's latest sample. */
static void take_repeats(tally *counts, const batch *from, const repaired_list *given)
{
    size_t next = 0;
    for (const sample *item = from->samples; item < from->samples + from->count; item++) {
        while (next < given->count && given->items[next].sample.quality == QUALITY_FILLED)
            next++;
        if (next < given->count && is_same_sample(item, &given->items[next].sample))
            next++;
        else
            tally_take(counts, &(tally_input){item, &from->catalog->signals->items[item->signal],
                                              from->catalog->keys[item->signal], ARRIVAL_ASIDE});
    }
}

void quality_take(pipeline *self, const batch *from)
{
    static const arrival_kind ARRIVALS[] = {[SAMPLE_IN_TURN] = ARRIVAL_IN_TURN,
                                            [SAMPLE_LATE] = ARRIVAL_LATE,
                                            [SAMPLE_FUTURE] = ARRIVAL_ASIDE};
    const repaired_list *given = &self->host->repaired;
    tally *counts = &quality_of(self)->counts;
    tally_input input = {.is_new = true,
                         .is_imported = from && from->is_imported,
                         .received_us = from ? from->received_us : self->now_us};
    size_t sent = 0;
    for (size_t i = 0; i < given->count; i++) {
        const repaired_sample *next = &given->items[i];
        if (next->standing == SAMPLE_RETRACTED) /* its stretch is revised */
            continue;
        sent += next->sample.quality != QUALITY_FILLED;
        input.sample = &next->sample;
        input.signal = repaired_signal(next);
        input.key = next->catalog->keys[next->sample.signal];
        input.arrival = ARRIVALS[next->standing];
        tally_take(counts, &input);
    }
    if (from && sent < from->count)
        take_repeats(counts, from, given);
}

void quality_lose_samples(pipeline *self)
{
    quality_of(self)->has_lost_samples = true;
}

static void take_version(pipeline *self, version_kind kind, int64_t time_us, const char *version)
{
    version_report report = {kind, time_us};
    for (size_t i = 0; version[i] && i + 1 < sizeof report.version; i++)
        report.version[i] = (char)(version[i] >= ' ' && version[i] <= '~' ? version[i] : '?');
    array_push(&quality_of(self)->versions, report);
}

void quality_take_health(pipeline *self, uint64_t epoch, int64_t time_us, const char *version)
{
    vehicle_quality *own = quality_of(self);
    if (!*version || (own->agent_version && own->agent_epoch == epoch &&
                      own->agent_since_us <= time_us && strcmp(own->agent_version, version) == 0))
        return;
    free(own->agent_version);
    own->agent_version = text_copy(version);
    own->agent_epoch = epoch;
    own->agent_since_us = time_us;
    take_version(self, VERSION_OF_AGENT, time_us, version);
}

void quality_take_event(pipeline *self, const Wire__Event *event, int64_t time_us)
{
    for (size_t i = 0; i < event->n_fields && strcmp(event->type, "software_version") == 0; i++)
        if (strcmp(event->fields[i]->name, "version") == 0 && *event->fields[i]->value)
            take_version(self, VERSION_OF_VEHICLE, time_us, event->fields[i]->value);
}

bool quality_wants_saving(const pipeline *self)
{
    return self->quality && self->quality->versions.count > MAX_UNSAVED_VERSIONS;
}

/* Where the register fails, the model stays as it was known. */
static const char *model_of(pipeline *self)
{
    vehicle_quality *own = self->quality;
    registry *vehicles = self->host->vehicles;
    uint64_t revision = vehicles ? registry_revision(vehicles) : 0;
    vehicle_info info;
    if (vehicles && (!own->model || revision != own->model_revision) &&
        registry_get_vehicle(vehicles, self->vehicle, &info, &(error){0}) == REGISTRY_OK) {
        free(own->model);
        own->model = text_copy(info.model);
        own->model_revision = revision;
    }
    return own->model ? own->model : "";
}

static void save_versions(pipeline *self, posting *sheets)
{
    vehicle_quality *own = self->quality;
    history *store = self->host->store;
    for (size_t i = 0; i < own->versions.count; i++)
        history_put_version(store, self->vehicle, &own->versions.items[i], self->now_us);
    for (size_t i = 0; i < own->versions.count; i++) {
        const version_report *report = &own->versions.items[i];
        int64_t next_us = MIN(history_next_version(store, self->vehicle, report), TIME_LIMIT_US);
        posting_regroup(sheets, minute_of(report->time_us), minute_of(next_us));
    }
    free(own->versions.items);
    memset(&own->versions, 0, sizeof own->versions);
}

static void recount_changes(pipeline *self, posting *sheets)
{
    vehicle_quality *own = self->quality;
    const stretch_set *revised = &self->tracks.revised;
    for (size_t i = 0; i < revised->count; i++)
        tally_mark_dirty(&own->counts, revised->items[i].from_us, revised->items[i].to_us);
    if (own->counts.dirty) {
        recount(&(recount_order){sheets, self->host->catalogs, self->host->settings->fill_limit_us,
                                 &own->counts, own->has_lost_samples},
                own->counts.dirty);
        self->host->counters.quality_recounts++;
    }
    own->has_lost_samples = false;
}

static void raise_alert(pipeline *self, const quality_alert *alert)
{
    char invalid[NUMBER_TEXT_SIZE], usual[NUMBER_TEXT_SIZE];
    snprintf(invalid, sizeof invalid, "%.1f", 100 * alert->invalid_share);
    snprintf(usual, sizeof usual, "%.1f", 100 * alert->usual_share);
    const char *before = alert->version_before;
    raise_event(self, &(lane_name){.vehicle = self->vehicle},
                &(vehicle_event){alert->first_minute * MINUTE_US,
                                 "quality_alert",
                                 {{"signal", alert->signal},
                                  {"version", alert->version},
                                  {"model", alert->model},
                                  {"invalid_pct", invalid},
                                  {"usual_pct", usual},
                                  {*before ? "version_before" : NULL, before}}});
    save_items(self);
}

static int by_window(const void *a, const void *b)
{
    const suspect *left = a, *right = b;
    if (left->minute != right->minute)
        return left->minute < right->minute ? -1 : 1;
    return (left->key > right->key) - (left->key < right->key);
}

static void check_suspects(pipeline *self, quality_desk *desk)
{
    suspect *suspects = desk->sheets.suspects.items;
    size_t count = desk->sheets.suspects.count;
    if (count > 1)
        qsort(suspects, count, sizeof *suspects, by_window);
    for (size_t i = 0; i < count; i++) {
        quality_alert alert;
        bool is_repeat = i > 0 && by_window(&suspects[i - 1], &suspects[i]) == 0 &&
                         suspects[i - 1].cohort == suspects[i].cohort;
        if (!is_repeat && alert_watch_check(&desk->alerts, &suspects[i], &alert))
            raise_alert(self, &alert);
    }
    desk->sheets.suspects.count = 0;
}

void quality_settle(pipeline *self)
{
    quality_desk *desk = desk_of(self->host);
    tally *counts = &quality_of(self)->counts;
    desk->sums.received_us = self->now_us;
    desk->sheets.vehicle = self->vehicle;
    desk->sheets.model = model_of(self);
    save_versions(self, &desk->sheets);
    tally_close(counts);
    posting_add(&desk->sheets, counts);
    recount_changes(self, &desk->sheets);
    tally_clear(counts);
    check_suspects(self, desk);
}

bytes quality_state(pipeline *self)
{
    buffer *state = &desk_of(self->host)->state;
    tally_write(&quality_of(self)->counts, state);
    return buffer_bytes(state);
}

bool quality_restore(pipeline *self, bytes state)
{
    return tally_read(&quality_of(self)->counts, state);
}
