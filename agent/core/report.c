/* What the agent says about itself: its time, its own events, and its health. */
#include "agent/core/core_state.h"

#include "agent/clock/boots.h"
#include "common/base/log.h"
#include "common/record/message.h"
#include "common/signal/text.h"
#include "common/version.h"

#include <string.h>

#define HEALTH_WHILE_DRIVING_US (10 * MINUTE_US)
/* Stands while the agent runs: the UTC of its last commit, or 1 while it knows none. */
static const char RUNNING_NOTE[] = "running";
/* What was counted since the last health record. After a power cut, the next start reports it. */
static const char UNREPORTED_NOTE[] = "unreported";

time_base core_own_time_base(const core *self)
{
    return self->time.source ? (time_base){0, self->time.offset_us} : (time_base){self->boot, 0};
}

void core_report(core *self, const char *type, const event_field *fields)
{
    vehicle_event event = {self->now_us, type};
    for (size_t i = 0; i < EVENT_MAX_FIELDS && fields[i].name; i++)
        event.fields[i] = fields[i];
    notice_event(self->spool, &event, core_own_time_base(self));
    self->intake.urgent = true;
}

static int64_t boot_offset_us(const core *self)
{
    return time_floor(self->time.offset_us, self->plan->config->tick_us);
}

void core_hear_time(core *self, time_source source, int64_t utc_us, int64_t at_us)
{
    bool was_known = self->time.source;
    int64_t step_us = timekeeper_hear(&self->time, source, utc_us, at_us);
    if (!was_known && self->time.source) {
        /* What is staged may count from the boot. Until the notes are known, none may be written.
         */
        if (self->has_recalled) {
            boots_note(self->spool, self->boot, self->now_us, 0);
            boots_map(self->spool, self->boot, boot_offset_us(self));
        } else if (self->has_started) {
            notice_clock(self->spool, self->boot, boot_offset_us(self), false);
        }
        self->intake.urgent = true;
    }
    if (step_us) {
        char seconds[TIME_TEXT_SIZE];
        format_time(step_us, seconds);
        log_warning("the clock steps by %s s, to the %s's time", seconds, time_source_name(source));
        core_report(
            self, "clock_step",
            (event_field[]){{"seconds", seconds}, {"source", time_source_name(source)}, {0}});
    }
    if (!was_known || step_us)
        self->spending.next_date_us = 0;
}

void core_hear_system_clock(core *self, int64_t now_us, int64_t utc_us, bool synchronized)
{
    system_clock_use use = self->plan->config->system_clock;
    if (use == SYSTEM_CLOCK_IGNORE || utc_us < EARLIEST_UTC_US)
        return;
    self->system_offset_us = utc_us - now_us;
    /* A replay needs the time only for its reports. */
    if (synchronized || use == SYSTEM_CLOCK_TRUST || self->options->replay)
        core_hear_time(self, TIME_SYSTEM, utc_us, now_us);
}

static void add_counters(Wire__Counters *sum, const Wire__Counters *other, int64_t sign)
{
    for (unsigned i = 0; i < wire__counters__descriptor.n_fields; i++) {
        unsigned offset = wire__counters__descriptor.fields[i].offset;
        *(uint64_t *)((char *)sum + offset) +=
            (uint64_t)sign * *(const uint64_t *)((const char *)other + offset);
    }
}

static Wire__Counters total_counters(const core *self, const spool_status *store)
{
    Wire__Counters counters = self->counters;
    decoder_counts decoded = decoder_count(self->plan->decoder);
    add_decoder_counts(&counters, &decoded);
    counters.outliers_range = self->intake.outliers.range;
    counters.outliers_rate = self->intake.outliers.rate;
    counters.outliers_spike = self->intake.outliers.spike;
    counters.spool_errors = store->errors;
    counters.records_resent = exchange_resent(self->exchange);
    add_counters(&counters, &self->inherited, 1);
    return counters;
}

static void inherit_unreported(core *self)
{
    buffer note = {0};
    spool_read_note(self->spool, UNREPORTED_NOTE, &note);
    Wire__Counters *left = wire__counters__unpack(NULL, note.size, note.data);
    if (left) {
        add_counters(&self->inherited, left, 1);
        wire__counters__free_unpacked(left, NULL);
    }
    buffer_free(&note);
}

static void note_unreported(core *self, const spool_status *store)
{
    Wire__Counters unreported = total_counters(self, store);
    add_counters(&unreported, &self->reported, -1);
    buffer note = {0};
    message_append(&unreported.base, &note);
    spool_set_note(self->spool, UNREPORTED_NOTE, buffer_bytes(&note));
    buffer_free(&note);
}

static void report_gap(core *self)
{
    int64_t last_us = spool_read_number(self->spool, RUNNING_NOTE);
    if (!last_us)
        return;
    char since[TIME_TEXT_SIZE];
    format_time(last_us, since);
    log_warning("the last run did not end in order; what it took after its last flush is lost");
    core_report(self, "gap",
                (event_field[]){
                    {"cause", "power cut or crash"}, {last_us > 1 ? "since" : NULL, since}, {0}});
    spool_set_number(self->spool, RUNNING_NOTE, 0);
}

bool report_last_run(core *self)
{
    if (self->has_recalled || !spool_recall(self->spool))
        return self->has_recalled;
    self->has_recalled = true;
    if (self->time.source && self->has_started) /* so that a restore gets its Clock again */
        boots_note(self->spool, self->boot, self->now_us, 0);
    if (self->time.source)
        boots_map(self->spool, self->boot, boot_offset_us(self));
    inherit_unreported(self);
    report_gap(self);
    return true;
}

void report_progress(core *self)
{
    if (!report_last_run(self))
        return;
    if (self->finished && !self->options->replay)
        spool_set_number(self->spool, RUNNING_NOTE, 0);
    spool_status store = spool_get_status(self->spool);
    if (!store.staged_bytes)
        return; /* a parked vehicle writes nothing */
    note_unreported(self, &store);
    if (!self->time.source)
        boots_note(self->spool, self->boot, self->now_us, self->system_offset_us);
    if (!self->finished && !self->options->replay)
        spool_set_number(self->spool, RUNNING_NOTE,
                         self->time.source ? self->now_us + self->time.offset_us : 1);
}

void report_incidents(core *self)
{
    for (spool_incident next; (next = spool_take_incident(self->spool)).type;) {
        core_report(self, next.type, (event_field[]){{"detail", next.detail}, {0}});
        if (strcmp(next.type, "spool_recovered") == 0)
            announce(self); /* it may hold earlier epochs, and their catalogs */
    }
}

static bool is_working(bus_state state)
{
    return state == BUS_ACTIVE || state == BUS_SEARCHING || state == BUS_ERROR_PASSIVE;
}

void core_set_bus_status(core *self, size_t bus, const bus_status *status)
{
    const char *interface = self->plan->config->buses[bus].settings.interface;
    bus_watch *watch = &self->buses[bus];
    if (strcmp(watch->interface, interface) != 0) {
        *watch = (bus_watch){.status.state = BUS_ACTIVE};
        memcpy(watch->interface, interface, INTERFACE_NAME_SIZE);
    }
    if (status->frames > watch->status.frames) {
        watch->heard_us = self->now_us;
        watch->on_trial = false;
    }
    watch->status = *status;
    /* One that keeps falling off and coming back is reported once a minute. */
    if (is_working(status->state) == watch->reported_broken &&
        self->now_us >= watch->next_report_us) {
        watch->reported_broken = !watch->reported_broken;
        watch->next_report_us = watch->reported_broken ? 0 : self->now_us + MINUTE_US;
        core_report(self, "bus_state",
                    (event_field[]){
                        {"interface", interface}, {"state", bus_state_name(status->state)}, {0}});
    }
}

void add_decoder_counts(Wire__Counters *counters, const decoder_counts *decoded)
{
    counters->frames +=
        decoded->decoded + decoded->unknown + decoded->wrong_length + decoded->remote_or_error;
    counters->frames_unknown += decoded->unknown;
    counters->frames_wrong_length += decoded->wrong_length;
    counters->lines_malformed += decoded->sentences_malformed;
}

static bool health_is_due(const core *self, int64_t input_us)
{
    int64_t interval_us = self->plan->config->check_in_us;
    if (self->intake.active && core_link_is_up(self))
        interval_us = MIN(interval_us, HEALTH_WHILE_DRIVING_US * self->spending.verdict.slowdown);
    return !self->has_reported || llabs(input_us - self->health_us) >= interval_us;
}

void report_health(core *self, int64_t input_us, bool last)
{
    if (!last && !health_is_due(self, input_us))
        return;
    self->has_reported = true;
    self->health_us = input_us;
    self->intake.active = false;

    Wire__Health health = WIRE__HEALTH__INIT;
    Wire__Health__Bus buses[MAX_BUSES], *pointers[MAX_BUSES];
    health.buses = pointers;
    for (size_t i = 0; i < self->plan->config->bus_count && self->buses[i].interface[0]; i++) {
        bus_watch *watch = &self->buses[i];
        wire__health__bus__init(pointers[health.n_buses++] = &buses[i]);
        buses[i].interface = watch->interface;
        buses[i].state = (char *)bus_state_name(watch->status.state);
        buses[i].bitrate = watch->status.bitrate;
        buses[i].error_frames = watch->status.error_frames;
    }
    spool_status store = spool_get_status(self->spool);
    self->reported = total_counters(self, &store);
    health.version = (char *)CARAVAN_VERSION;
    health.counters = &self->reported;
    health.spool_bytes = store.bytes;
    health.spool_records = store.records;
    health.month_bytes = self->spending.month.used;
    health.slowdown = self->plan->slowdown > 1 ? self->plan->slowdown : 0;
    health.clock_source = (char *)time_source_name(self->time.source);
    notice_health(self->spool, &health, self->now_us, core_own_time_base(self));
}
