#include "server/sink/notify/report_notice.h"

#include "server/report/quality_report.h"
#include "server/stream/access.h"

#include <string.h>

static bool choose_vehicles(const target_context *context, report_vehicles *vehicles, error *err)
{
    vehicle_info vehicle = {0};
    registry_result result;
    while ((result = registry_next_vehicle(context->parts->registry, vehicle.name, NULL, &vehicle,
                                           err)) == REGISTRY_OK) {
        if (!settings_follow(context->settings, &vehicle))
            continue;
        array_push(vehicles, (report_vehicle){vehicle.id});
        memcpy(vehicles->items[vehicles->count - 1].name, vehicle.name, NAME_SIZE);
    }
    return result == REGISTRY_NOT_FOUND;
}

static void put_totals(buffer *text, const total_sums *sums)
{
    for (size_t i = 0; i < app_total_count(); i++) {
        const app_total *total = app_total_at(i);
        if (total->decimals >= 0 && sums->amounts[i] != 0)
            buffer_printf(text, "%s: %.*f\n", total->name, MIN(total->decimals, 2),
                          (double)sums->amounts[i] / TOTAL_UNITS);
    }
}

static void put_report(const report *made, const char *period, notice *message)
{
    if (made->rows.count == 0) {
        buffer_printf(&message->text, "No vehicle was in use.\n");
        return;
    }
    buffer_printf(&message->text, "Totals for %s, in the time zone %s:\n\n", period,
                  time_zone_name(made->query.zone));
    put_totals(&message->text, &made->sums);
    buffer_printf(&message->text, "\n");
    buffer_printf(&message->file_name, "report-%s.csv", period);
    report_spell(made, REPORT_CSV, &message->file);
}

static bool write_fleet_report(stream *source, const report_query *query, const char *period,
                               notice *message, error *err)
{
    if (stream_defers_applications(source))
        buffer_printf(&message->text, "The applications are off or deferred, so this is not "
                                      "complete.\n\n");
    history *store = stream_fleet_history(source, err);
    if (!store)
        return false;
    report made;
    bool ok = report_build(&made, store, query, err);
    if (ok)
        put_report(&made, period, message);
    else if (made.is_too_long)
        buffer_printf(&message->text, "It could not be made: %s.\n", err->text);
    ok |= made.is_too_long;
    report_free(&made);
    history_close(store);
    return ok;
}

bool report_notice_write(const target_context *context, const notification_rule *rule,
                         report_span span, notice *message, error *err)
{
    char period[PERIOD_NAME_SIZE];
    period_name(rule->zone, rule->schedule.period, span.from_us, period);
    buffer_printf(&message->subject, "%s report for %s",
                  rule->report == QUALITY_REPORT ? "Data quality" : "Fleet", period);
    if (rule->report == QUALITY_REPORT)
        return quality_report_text(context->parts, span.from_us, span.to_us, &message->text, err);
    report_query query = {rule->schedule.period, rule->by, rule->zone, span.from_us, span.to_us};
    bool ok = choose_vehicles(context, &query.vehicles, err) &&
              write_fleet_report(context->parts->stream, &query, period, message, err);
    free(query.vehicles.items);
    return ok;
}
