/* Lists, adds, changes and removes sinks and notification rules, which differ only in family. */
#include "server/api/routes.h"
#include "server/sink/office.h"

extern const char item_schema[];
__asm__(".pushsection .rodata\nitem_schema:\n.incbin \"proto/item.proto\"\n.byte 0\n.popsection");

static sink_answer ask(request *call, sink_verb verb, sink_family family, json_t *body)
{
    bool is_named = verb != SINKS_LIST && verb != SINKS_ADD;
    const char *name =
        is_named ? request_path(call, family == FAMILY_SINK ? "sink" : "rule") : NULL;
    return sink_office_ask(request_services(call)->sinks,
                           &(sink_request){verb, family, name, body});
}

static void list(request *call, sink_family family, const char *member)
{
    sink_answer answer = ask(call, SINKS_LIST, family, NULL);
    if (reply_unless_ok(call, answer.result, &answer.err))
        reply_json(call, HTTP_OK, json_pack("{so}", member, answer.shown));
}

static void serve(request *call, sink_verb verb, sink_family family)
{
    json_t *body = NULL;
    if ((verb == SINKS_ADD || verb == SINKS_CHANGE) && !request_unpack(call, "o", &body))
        return;
    sink_answer answer = ask(call, verb, family, body);
    if (verb == SINKS_TEST && answer.result == REGISTRY_FAILED)
        reply_error(call, HTTP_UNAVAILABLE, "%s", answer.err.text);
    else if (reply_unless_ok(call, answer.result, &answer.err))
        reply_json(call, verb == SINKS_ADD ? HTTP_CREATED : HTTP_OK,
                   answer.shown ? answer.shown : json_object());
}

#define FAMILY_ROUTES(one, family)                                                                 \
    void route_list_##one##s(request *call)                                                        \
    {                                                                                              \
        list(call, family, #one "s");                                                              \
    }                                                                                              \
    void route_get_##one(request *call)                                                            \
    {                                                                                              \
        serve(call, SINKS_GET, family);                                                            \
    }                                                                                              \
    void route_add_##one(request *call)                                                            \
    {                                                                                              \
        serve(call, SINKS_ADD, family);                                                            \
    }                                                                                              \
    void route_change_##one(request *call)                                                         \
    {                                                                                              \
        serve(call, SINKS_CHANGE, family);                                                         \
    }                                                                                              \
    void route_remove_##one(request *call)                                                         \
    {                                                                                              \
        serve(call, SINKS_REMOVE, family);                                                         \
    }

FAMILY_ROUTES(sink, FAMILY_SINK)
FAMILY_ROUTES(notification, FAMILY_NOTIFICATION)

void route_test_notification(request *call)
{
    serve(call, SINKS_TEST, FAMILY_NOTIFICATION);
}

void route_item_schema(request *call)
{
    reply_bytes(call, HTTP_OK, "text/plain; charset=utf-8", bytes_of_text(item_schema));
}
