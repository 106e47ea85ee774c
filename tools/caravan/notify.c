#include "common/base/clock.h"
#include "common/base/log.h"
#include "common/config/quantity.h"
#include "tools/caravan/commands.h"
#include "tools/caravan/delivery.h"

#include <string.h>

static const listing_column COLUMNS[] = {
    {"name"},
    {"url"},
    {"to"},
    {"types"},
    {"overdue_s"},
    {"report"},
    {"state", "status.state"},
    {"sent", "status.delivered"},
    {"last_error", "status.error"},
    {0},
};

static bool put_seconds(json_t *settings, const char *flag, const char *text, error *err)
{
    int64_t duration_us = 0;
    if (!text)
        return true;
    if (!parse_duration(text, &duration_us, err))
        return error_prefix(err, "--%s", flag);
    char *member = text_format("%s_s", flag);
    json_object_set_new(settings, member, json_real((double)duration_us / SECOND_US));
    free(member);
    return true;
}

/* Addresses are often typed as one list. */
static bool put_recipients(json_t *settings, word_list *lists, error *err)
{
    bool ok = true;
    for (size_t i = 0; i < lists->count; i++) {
        char *copy = text_copy(lists->items[i]), *rest = copy;
        word_list addresses = {0};
        for (const char *next; (next = strsep(&rest, ",; "));)
            if (*next)
                array_push(&addresses, next);
        ok &= settings_put_list(settings, "to", &addresses, err);
        free(copy);
    }
    free(lists->items);
    return ok;
}

static int send_test(fleet_command *fleet, const char *name)
{
    url_path(&fleet->path, "/notifications/%s/test", name);
    bool ok = fleet_call(fleet, "POST", json_object());
    if (ok)
        log_info("the test message was accepted");
    return fleet_command_end(fleet, ok);
}

int command_notify(int argc, char **argv)
{
    delivery_command self = {"notifications", "rule", COLUMNS};
    word_list recipients = {0};
    const char *sender = NULL, *repeat = NULL, *late = NULL, *overdue = NULL;
    const char *report = NULL, *by = NULL, *at = NULL, *zone = NULL;
    const command_spec spec = {
        "caravan notify",
        "[list]\nadd NAME URL [OPTION]...\nchange NAME [URL] [OPTION]...\n"
        "show|test|pause|resume|remove NAME",
        "Manages rules that tell people of events, overdue vehicles and reports. URL is a mail\n"
        "server, as smtp://USER@HOST:587 or smtps://USER@HOST, or a chat's incoming webhook.",
        (const option_spec[]){
            {"to", "ADDRESS", "for mail; may be repeated", .list = &recipients},
            {"sender", "ADDRESS", "for mail", .text = &sender},
            {"overdue", "DURATION", "tell of vehicles that send nothing this long",
             .text = &overdue},
            {"report", "WHICH", "day, week, month or quality", .text = &report},
            {"by", "WHAT", "its rows: vehicle (the default), driver or fleet", .text = &by},
            {"at", "HH:MM", "when it is sent (07:00)", .text = &at},
            {"zone", "NAME", "of all times, such as Europe/Berlin (UTC)", .text = &zone},
            {"repeat", "DURATION", "how often repeats are summed up (10min)", .text = &repeat},
            {"late", "DURATION", "after which an event is marked late (5min)", .text = &late},
            DELIVERY_OPTIONS(&self),
            {0}},
        CLIENT_OPTIONS(&self.fleet.server),
        .max_operands = 3,
    };
    operand_list words = fleet_command_start(&self.fleet, &spec, argc, argv);
    if (words.count == 2 && strcmp(words.items[0], "test") == 0)
        return send_test(&self.fleet, words.items[1]);
    json_t *settings = json_object();
    error err;
    bool ok = put_recipients(settings, &recipients, &err) &&
              settings_put_text(settings, "sender", sender, &err) &&
              put_seconds(settings, "repeat", repeat, &err) &&
              put_seconds(settings, "late", late, &err) &&
              put_seconds(settings, "overdue", overdue, &err) &&
              settings_put_text(settings, "report", report, &err) &&
              settings_put_text(settings, "by", by, &err) &&
              settings_put_text(settings, "at", at, &err) &&
              settings_put_text(settings, "zone", zone, &err);
    if (!ok)
        json_decref(settings);
    return delivery_run(&self, &spec, words, ok ? settings : NULL, &err);
}
