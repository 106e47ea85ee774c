/* Lists, adds, changes and removes sinks and notification rules, which differ only in family. */
#include "server/api/routes.h"
#include "server/sink/notify/notifier.h"
#include "server/sink/sinks.h"

extern const char item_schema[];
__asm__(".pushsection .rodata\nitem_schema:\n.incbin \"proto/item.proto\"\n.byte 0\n.popsection");

static sinks *all_of(const request *call)
{
    return request_services(call)->sinks;
}

static const char *name_in(const request *call, sink_family family)
{
    return request_path(call, family == FAMILY_SINK ? "sink" : "rule");
}

static void list(request *call, sink_family family, const char *member)
{
    reply_json(call, HTTP_OK, json_pack("{so}", member, sinks_list(all_of(call), family)));
}

static void get(request *call, sink_family family)
{
    json_t *shown = NULL;
    error err;
    if (reply_unless_ok(call, sinks_get(all_of(call), family, name_in(call, family), &shown, &err),
                        &err))
        reply_json(call, HTTP_OK, shown);
}

static void add(request *call, sink_family family)
{
    json_t *body = NULL, *shown = NULL;
    error err;
    if (request_unpack(call, "o", &body) &&
        reply_unless_ok(call, sinks_add(all_of(call), family, body, &shown, &err), &err))
        reply_json(call, HTTP_CREATED, shown);
}

static void change(request *call, sink_family family)
{
    json_t *body = NULL, *shown = NULL;
    error err;
    if (request_unpack(call, "o", &body) &&
        reply_unless_ok(
            call, sinks_change(all_of(call), family, name_in(call, family), body, &shown, &err),
            &err))
        reply_json(call, HTTP_OK, shown);
}

static void drop(request *call, sink_family family)
{
    error err;
    if (reply_unless_ok(call, sinks_remove(all_of(call), family, name_in(call, family), &err),
                        &err))
        reply_json(call, HTTP_OK, json_object());
}

#define FAMILY_ROUTES(one, family)                                                                 \
    void route_list_##one##s(request *call)                                                        \
    {                                                                                              \
        list(call, family, #one "s");                                                              \
    }                                                                                              \
    void route_get_##one(request *call)                                                            \
    {                                                                                              \
        get(call, family);                                                                         \
    }                                                                                              \
    void route_add_##one(request *call)                                                            \
    {                                                                                              \
        add(call, family);                                                                         \
    }                                                                                              \
    void route_change_##one(request *call)                                                         \
    {                                                                                              \
        change(call, family);                                                                      \
    }                                                                                              \
    void route_remove_##one(request *call)                                                         \
    {                                                                                              \
        drop(call, family);                                                                        \
    }

FAMILY_ROUTES(sink, FAMILY_SINK)
FAMILY_ROUTES(notification, FAMILY_NOTIFICATION)

void route_test_notification(request *call)
{
    error err;
    sink_settings *rule = sinks_copy_settings(all_of(call), FAMILY_NOTIFICATION,
                                              name_in(call, FAMILY_NOTIFICATION), &err);
    if (rule && notifier_test(request_services(call), rule, &err))
        reply_json(call, HTTP_OK, json_object());
    else
        reply_error(call, rule ? HTTP_UNAVAILABLE : HTTP_NOT_FOUND, "%s", err.text);
    settings_free(rule);
}

void route_item_schema(request *call)
{
    reply_bytes(call, HTTP_OK, "text/plain; charset=utf-8", bytes_of_text(item_schema));
}
