/* From readings to committed records. */
#include "agent/core/core_state.h"

#include "common/base/log.h"

enum { MAX_PENDING_SAMPLES = 32768 };
/* A bus that goes mad cannot fill the spool with events: 10 a second, after a burst of 200. */
#define EVENT_SHARE_US (100 * MILLISECOND_US)
#define EVENT_BURST_US (200 * EVENT_SHARE_US)
/* How long a live reading may have waited to be taken. */
#define UNREAD_US SECOND_US
#define REPLAY_ASK_US (10 * SECOND_US)
#define REPLAY_FINISHED INT64_MAX

void intake_free(intake_state *intake)
{
    recorder_free(intake->recorder);
    free(intake->decoded.items);
    free(intake->chosen.items);
    free(intake->position_note);
}

static time_base input_time_base(const core *self)
{
    return self->options->replay ? (time_base){0} : core_own_time_base(self);
}

bool core_is_resuming(const core *self)
{
    return self->intake.resume_after > 0;
}

void intake_take_event(void *context, const vehicle_event *event)
{
    core *self = context;
    intake_state *intake = &self->intake;
    if (core_is_resuming(self))
        return;
    if (llabs(intake->event_credit_us - event->time_us) > EVENT_BURST_US)
        intake->event_credit_us = event->time_us - EVENT_BURST_US;
    if (intake->event_credit_us > event->time_us) {
        self->counters.events_dropped++;
        return;
    }
    intake->event_credit_us += EVENT_SHARE_US;
    notice_event(self->spool, event, input_time_base(self));
    intake->urgent = true;
}

static bool may_capture(const core *self)
{
    return self->spending.verdict.slowdown <= 1 && !core_is_resuming(self);
}

static bool is_captured(const core *self, uint32_t id)
{
    const agent_config *config = self->plan->config;
    return (config->capture_always && id_filter_passes(&config->capture_ids, id)) ||
           (self->now_us < self->orders.capture_until_us &&
            id_filter_passes(&self->orders.capture_ids, id));
}

void intake_capture_frame(void *context, const void *item)
{
    core *self = context;
    if (!may_capture(self))
        return;
    recorder_set_time_base(self->intake.recorder, input_time_base(self));
    recorder_write_frame(self->intake.recorder, item);
    self->counters.frames_captured++;
}

void intake_capture_sample(void *context, const void *item)
{
    core *self = context;
    if (may_capture(self))
        array_push(&self->intake.chosen, *(const sample *)item);
}

static onboard_moment moment_at(const core *self, int64_t input_us)
{
    return (onboard_moment){input_us, input_time_base(self), self->plan->collector};
}

static void feed_queries(core *self)
{
    tapped_list *tapped = collector_tapped(self->plan->collector);
    onboard_moment now = moment_at(self, self->intake.input_us);
    onboard_take(self->queries.onboard, tapped, &now);
    driving_watch_take(&self->driving, tapped);
    tapped->count = 0;
}

/* Gives up waiting for what the filters hold, and lets the queries catch up with that. */
static void expire(core *self, int64_t now_us)
{
    intake_state *intake = &self->intake;
    collector_expire(self->plan->collector, now_us, &intake->chosen, &intake->outliers);
    if (intake->position == 0)
        return;
    feed_queries(self);
    driving_watch_advance(&self->driving, now_us);
    onboard_moment now = moment_at(self, MAX(intake->input_us, now_us - UNREAD_US));
    if (now_us == INT64_MAX)
        onboard_drain(self->queries.onboard);
    else
        onboard_advance(self->queries.onboard, &now);
}

static void hear_gnss_time(core *self)
{
    int64_t utc_us = 0, at_us = 0;
    if (!self->options->replay && decoder_gnss_time(self->plan->decoder, &utc_us, &at_us) &&
        at_us == self->intake.input_us)
        core_hear_time(self, TIME_GNSS, utc_us, at_us);
}

/* What the earlier run had staged up to here, it committed. */
static void catch_up(core *self)
{
    intake_state *intake = &self->intake;
    expire(self, intake->input_us);
    intake->chosen.count = 0;
    intake->outliers = (outlier_counts){0};
    if (intake->position >= intake->resume_after)
        intake->resume_after = 0;
}

sample_list core_take(core *self, const reading *input)
{
    intake_state *intake = &self->intake;
    if (intake->position++ == 0 && self->options->replay)
        intake->flushed_us = intake->asked_us = self->health_us = input->time_us;
    intake->input_us = input->time_us;
    intake->active = true;
    intake->decoded.count = 0;
    size_t before = intake->chosen.count;
    decoder_take(self->plan->decoder, input, &intake->decoded);
    collector_take(self->plan->collector, &intake->decoded, &intake->chosen, &intake->outliers);
    feed_queries(self);
    if (input->kind == READING_SENTENCE)
        hear_gnss_time(self);
    else if (is_captured(self, input->frame.id))
        intake_capture_frame(self, &input->frame);
    else
        onboard_take_frame(self->queries.onboard, &input->frame);
    if (intake->position == intake->resume_after)
        catch_up(self);
    if (intake->chosen.count <= before)
        return (sample_list){0};
    return (sample_list){intake->chosen.items + before, intake->chosen.count - before};
}

bool core_is_urgent(const core *self)
{
    return self->intake.urgent;
}

int64_t core_last_flush_us(const core *self)
{
    return self->intake.flushed_us;
}

/* At multiples of the interval, so that each flush holds whole slots of the sampler. */
int64_t core_next_flush_us(const core *self)
{
    int64_t interval_us = self->plan->config->flush_us;
    return time_floor(self->intake.flushed_us, interval_us) + interval_us;
}

bool core_flush_is_due(const core *self, int64_t input_us)
{
    const intake_state *intake = &self->intake;
    return intake->urgent || input_us >= core_next_flush_us(self) ||
           input_us < intake->flushed_us - MINUTE_US || intake->chosen.count >= MAX_PENDING_SAMPLES;
}

static void write_chosen(core *self, int64_t expire_us)
{
    intake_state *intake = &self->intake;
    expire(self, expire_us);
    if (core_is_resuming(self))
        intake->chosen.count = 0;
    self->counters.samples_chosen += intake->chosen.count;
    recorder_set_time_base(intake->recorder, input_time_base(self));
    recorder_write_samples(intake->recorder, &intake->chosen, core_records_as_live(self));
    recorder_flush_frames(intake->recorder);
}

void intake_drain(core *self)
{
    write_chosen(self, INT64_MAX);
}

void core_flush(core *self, int64_t input_us)
{
    intake_state *intake = &self->intake;
    /* In a replay, what the filters give must follow from the position alone. */
    write_chosen(self, self->options->replay ? intake->input_us : input_us);
    timekeeper_slew(&self->time, self->now_us);
    intake->flushed_us = input_us;
    intake->urgent = false;
    if (self->finished || core_is_resuming(self))
        return;
    report_health(self, input_us, false);
    if (intake->position_note && intake->position > intake->noted_position)
        spool_set_number(self->spool, intake->position_note, intake->position);
    intake->noted_position = intake->position;
    /* A fast replay is to cost the bytes that the drive would. */
    bool is_fast = self->options->speed == 0 || self->options->speed > 1;
    if (self->options->replay && is_fast && llabs(input_us - intake->asked_us) >= REPLAY_ASK_US) {
        intake->asked_us = input_us;
        exchange_ask_with_next(self->exchange);
    }
}

void core_commit(core *self)
{
    report_progress(self);
    spool_commit(self->spool, self->exchange);
}

void core_finish(core *self, bool complete)
{
    intake_state *intake = &self->intake;
    if (complete)
        intake_drain(self);
    core_flush(self, self->options->replay ? intake->input_us : self->now_us);
    recorder_end(intake->recorder);
    if (intake->position_note && complete)
        spool_set_number(self->spool, intake->position_note, REPLAY_FINISHED);
    report_health(self, intake->flushed_us, true);
    self->finished = true;
    core_commit(self);
    exchange_set_hurry(self->exchange, true);
}

static content_hash hash_capture_settings(const agent_config *config)
{
    buffer text = {0};
    buffer_printf(&text, "%d", config->capture_always);
    const id_filter *ids = &config->capture_ids;
    for (size_t i = 0; config->capture_always && i < ids->count; i++)
        buffer_printf(&text, " %X-%X:%X", ids->terms[i].low, ids->terms[i].high,
                      ids->terms[i].mask);
    content_hash hash = hash_bytes(buffer_bytes(&text));
    buffer_free(&text);
    return hash;
}

bool core_resume(core *self, const content_hash *content)
{
    const content_hash parts[] = {*content, self->local_catalog, self->place.enrolment,
                                  hash_capture_settings(self->plan->config)};
    content_hash hash = hash_bytes((bytes){(const uint8_t *)parts, sizeof parts});
    char name[HASH_TEXT_SIZE];
    hex_format(hash_view(&hash), name);
    intake_state *intake = &self->intake;
    intake->position_note = text_format("replay %s", name);
    intake->resume_after = spool_read_number(self->spool, intake->position_note);
    if (intake->resume_after == REPLAY_FINISHED)
        log_info("this log has been replayed through %s before, so it is not sent again; "
                 "another --spool would send it",
                 self->plan->config->spool_path);
    else if (intake->resume_after)
        log_info("going on where an earlier replay of this log stopped");
    return intake->resume_after != REPLAY_FINISHED;
}
