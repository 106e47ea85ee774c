#include "server/sink/notify/notifier.h"

#include "common/base/random.h"
#include "common/signal/calendar.h"
#include "server/sink/notify/bulletin.h"
#include "server/sink/notify/digest.h"
#include "server/sink/notify/report_notice.h"

#include <ctype.h>
#include <inttypes.h>
#include <string.h>

#define GATHER_US (250 * MILLISECOND_US)
#define SURVEY_US MINUTE_US
#define RECONNECT_US (5 * MINUTE_US) /* after a start, before a vehicle's silence is its own */

enum { MAX_LINE_LENGTH = 400, SURVEYS_PER_OVERDUE = 4 };

typedef struct {
    target_context *context;
    notification_rule rule;
    int64_t tended_us;
    buffer line;
} notifier;

bool notifier_check(const sink_settings *settings, error *err)
{
    notification_rule rule;
    bool ok = rule_read(&rule, settings, err);
    rule_free(&rule);
    return ok;
}

void notifier_close(void *context)
{
    notifier *self = context;
    rule_free(&self->rule);
    buffer_free(&self->line);
    free(self);
}

void *notifier_open(target_context *context, error *err)
{
    notifier *self = memory_new(1, sizeof *self);
    self->context = context;
    if (rule_read(&self->rule, context->settings, err))
        return self;
    notifier_close(self);
    return NULL;
}

static void start_line(notifier *self, int64_t time_us, const digest_event *event)
{
    calendar_time at = calendar_of(time_us + time_zone_offset_us(self->rule.zone, time_us));
    buffer_clear(&self->line);
    buffer_printf(&self->line, "%04d-%02d-%02d %02d:%02d:%02d %s  %s  %s", at.year, at.month,
                  at.day, at.hour, at.minute, at.second, time_zone_name(self->rule.zone),
                  event->vehicle, event->type);
}

/* A vehicle's text can forge no line. */
static void take_line(notifier *self, digest_event *event)
{
    buffer *line = &self->line;
    size_t length = MIN(line->size, MAX_LINE_LENGTH);
    while ((line->data[length] & 0xC0) == 0x80) /* inside a character */
        length--;
    buffer_truncate(line, length);
    for (size_t i = 0; i < length; i++)
        line->data[i] = iscntrl(line->data[i]) ? ' ' : line->data[i];
    event->line = buffer_text(line);
    digest_take(self->context->state, event);
}

static void put_duration(buffer *out, int64_t duration_us)
{
    if (duration_us >= 2 * DAY_US)
        buffer_printf(out, "%" PRId64 " days", duration_us / DAY_US);
    else if (duration_us >= 2 * HOUR_US)
        buffer_printf(out, "%" PRId64 " hours", duration_us / HOUR_US);
    else if (duration_us >= 2 * MINUTE_US)
        buffer_printf(out, "%" PRId64 " minutes", duration_us / MINUTE_US);
    else
        buffer_printf(out, "%" PRId64 " s", duration_us / SECOND_US);
}

static void take_message(notifier *self, const sink_message *message)
{
    json_t *item = json_loadb((const char *)message->payload.data, message->payload.size, 0, NULL);
    int64_t delay_us = message->published_us - message->time_us;
    digest_event event = {message->vehicle_id,
                          message->vehicle,
                          *message->subject ? message->subject : message->kind,
                          message->id,
                          json_is_true(json_object_get(item, "retracted")),
                          delay_us > self->rule.late_us};
    start_line(self, message->time_us, &event);
    if (event.is_retracted) {
        buffer_printf(&self->line, " (withdrawn: later data shows otherwise)");
    } else if (event.is_late) {
        buffer_printf(&self->line, " (late: known ");
        put_duration(&self->line, delay_us);
        buffer_printf(&self->line, " after)");
    }
    const char *name, *words = json_string_value(json_object_get(item, "message"));
    json_t *value;
    json_object_foreach (json_object_get(item, "fields"), name, value)
        if (json_is_string(value))
            buffer_printf(&self->line, "  %s=%s", name, json_string_value(value));
    if (words)
        buffer_printf(&self->line, "  %s", words);
    take_line(self, &event);
    json_decref(item);
}

bool notifier_take(void *context, const sink_message *messages, size_t count, error *err)
{
    (void)err;
    for (size_t i = 0; i < count; i++)
        take_message(context, &messages[i]);
    return true;
}

static void take_overdue(notifier *self, const vehicle_info *vehicle, int64_t heard_us,
                         int64_t now_us)
{
    digest_event event = {vehicle->id, vehicle->name, "overdue",
                          prng_next(&(prng){(uint64_t)heard_us}) ^ vehicle->id};
    start_line(self, now_us, &event);
    buffer_printf(&self->line, "  nothing has come from it for ");
    put_duration(&self->line, now_us - heard_us);
    take_line(self, &event);
}

/* Takes the vehicles last heard between the cut-off before and this one, so each silence is told
 * once with nothing kept for each vehicle. */
static bool survey_fleet(notifier *self, int64_t now_us, error *err)
{
    const services *parts = self->context->parts;
    int64_t overdue_us = self->rule.overdue_us, cut_off_us = now_us - overdue_us;
    int64_t before_us = state_number(self->context->state, "overdue_us");
    if (overdue_us == 0 || now_us - parts->started_us < MIN(overdue_us, RECONNECT_US) ||
        cut_off_us - before_us < MIN(overdue_us / SURVEYS_PER_OVERDUE, SURVEY_US) ||
        stream_disk_is_full(parts->stream))
        return true;
    for (uint32_t id = 1, count = registry_count_vehicles(parts->registry); id <= count; id++) {
        vehicle_status status = stream_vehicle_status(parts->stream, id);
        int64_t heard_us = status.received_us;
        vehicle_status_free(&status);
        if (heard_us <= before_us || heard_us > cut_off_us)
            continue;
        vehicle_info vehicle;
        registry_result result = registry_get_vehicle(parts->registry, id, &vehicle, err);
        if (result == REGISTRY_FAILED)
            return false;
        if (result == REGISTRY_OK && vehicle.key_generation != 0 &&
            settings_follow(self->context->settings, &vehicle))
            take_overdue(self, &vehicle, heard_us, now_us);
    }
    state_set_number(self->context->state, "overdue_us", cut_off_us);
    return true;
}

/* They are of no vehicle, so a rule for some vehicles leaves them out. */
static void take_server_alerts(notifier *self)
{
    const sink_settings *settings = self->context->settings;
    if (settings->types.count == 0 || json_array_size(settings->vehicles) + settings->groups.count)
        return;
    json_t *alerts = bulletin_read(self->context->alerts), *state = self->context->state;
    int64_t told_us = state_number(state, "alerted_us");
    for (size_t i = 0; i < json_array_size(alerts); i++) {
        const json_t *alert = json_array_get(alerts, i);
        int64_t since_us = state_number(alert, "since_us");
        char *type = text_format("server_%s", json_string_value(json_object_get(alert, "kind")));
        if (since_us > told_us && name_is_chosen(settings->types, type)) {
            digest_event event = {0, "", type, (uint64_t)since_us + i};
            start_line(self, since_us, &event);
            buffer_printf(&self->line, "  %s", json_string_value(json_object_get(alert, "text")));
            take_line(self, &event);
            state_set_number(state, "alerted_us", MAX(since_us, state_number(state, "alerted_us")));
        }
        free(type);
    }
    json_decref(alerts);
}

static bool post(notifier *self, const notice *message, error *err)
{
    bool ok = self->context->settings->target->post(self->context, message, err);
    self->context->notices += ok;
    self->context->must_save |= ok;
    return ok;
}

static bool post_events(notifier *self, int64_t now_us, error *err)
{
    json_t *state = self->context->state;
    notice message = {0};
    bool is_due =
        digest_compose(state, self->rule.repeat_us, now_us, &message.subject, &message.text);
    bool ok = !is_due || post(self, &message, err);
    if (is_due && ok)
        digest_sent(state, self->rule.repeat_us, now_us);
    notice_free(&message);
    return ok;
}

/* A new rule starts with the next report, not with those that were due before it. */
static bool post_report(notifier *self, int64_t now_us, error *err)
{
    json_t *state = self->context->state;
    const schedule *times = &self->rule.schedule;
    if (self->rule.report == NO_REPORT) {
        json_object_del(state, "reported_us");
        return true;
    }
    if (state_number(state, "reported_us") == 0) {
        state_set_number(state, "reported_us", schedule_latest(times, now_us).to_us);
        self->context->must_save = true;
    }
    report_span span;
    if (!schedule_next(times, state_number(state, "reported_us"), now_us, &span))
        return true;
    notice message = {0};
    bool ok = report_notice_write(self->context, &self->rule, span, &message, err) &&
              post(self, &message, err);
    if (ok)
        state_set_number(state, "reported_us", span.to_us);
    notice_free(&message);
    return ok;
}

bool notifier_tend(void *context, error *err)
{
    notifier *self = context;
    moment now = clock_now();
    if (now.steady_us - self->tended_us < GATHER_US)
        return true;
    self->tended_us = now.steady_us;
    take_server_alerts(self);
    return survey_fleet(self, now.utc_us, err) && post_events(self, now.utc_us, err) &&
           post_report(self, now.utc_us, err);
}

bool notifier_test(const services *parts, const sink_settings *settings, error *err)
{
    const target_context context = {parts, settings};
    notification_rule rule;
    notice message = {.is_test = true};
    buffer_printf(&message.subject, "A test of the rule %s", settings->name);
    buffer_printf(&message.text, "Its notifications will arrive here.\n");
    bool ok = rule_read(&rule, settings, err);
    if (ok && rule.report != NO_REPORT) {
        buffer_printf(&message.subject, ": ");
        buffer_printf(&message.text, "\n");
        ok = report_notice_write(&context, &rule, schedule_latest(&rule.schedule, clock_utc_us()),
                                 &message, err);
    }
    ok = ok && settings->target->post(&context, &message, err);
    rule_free(&rule);
    if (!ok)
        settings_hide_secrets(settings, err);
    notice_free(&message);
    return ok;
}
