/* Notifications to a chat's incoming webhook. All text stands in a code block, so that nothing a
 * vehicle says becomes a mention or a link.
 */
#include "server/sink/notify/notifier.h"
#include "server/sink/transfer.h"
#include "server/text/json_values.h"

#include <string.h>

enum { MAX_LENGTH = 3800, MAX_DISCORD_LENGTH = 1900 };

static bool check(const sink_settings *settings, error *err)
{
    if (json_array_size(json_object_get(settings->json, "to")) > 0)
        return error_set(err, "to: only mail has recipients; its url starts with smtp://");
    return notifier_check(settings, err);
}

static void put_escaped(buffer *out, const char *text, bool has_entities)
{
    for (const char *at = text; *at; at++) {
        if (has_entities && strchr("&<>", *at))
            buffer_printf(out, "&%s;", *at == '&' ? "amp" : *at == '<' ? "lt" : "gt");
        else
            buffer_append(out, *at == '`' ? "'" : at, 1);
    }
}

static void cut_at_line(buffer *text, size_t max_length)
{
    if (text->size <= max_length)
        return;
    const uint8_t *end = memrchr(text->data, '\n', max_length);
    buffer_truncate(text, (size_t)(end - text->data));
    buffer_printf(text, "\n[the rest does not fit]\n");
}

static bool post(const target_context *context, const notice *message, error *err)
{
    const char *style = settings_option(context->settings, "style", "slack");
    bool is_slack = strcmp(style, "slack") == 0, is_discord = strcmp(style, "discord") == 0;
    buffer text = {0};
    buffer_printf(&text, "```\n");
    put_escaped(&text, buffer_text(&message->subject), is_slack);
    buffer_printf(&text, "\n\n");
    put_escaped(&text, buffer_text(&message->text), is_slack);
    put_escaped(&text, buffer_text(&message->file), is_slack);
    cut_at_line(&text, is_discord ? MAX_DISCORD_LENGTH : MAX_LENGTH);
    buffer_printf(&text, "```");
    json_t *words = json_text(buffer_text(&text));
    json_t *json = is_discord
                       ? json_pack("{so s{s[]}}", "content", words, "allowed_mentions", "parse")
                       : json_pack("{so}", "text", words);
    char *body = json_dumps(json, JSON_COMPACT);
    transfer *http = transfer_new(context);
    bool ok = transfer_post(http, (const char *const[]){"Content-Type: application/json", NULL},
                            bytes_of_text(body), err);
    transfer_free(http);
    free(body);
    json_decref(json);
    buffer_free(&text);
    return ok;
}

const sink_target chat_target = {
    "chat",
    FAMILY_NOTIFICATION,
    {{"https", 443, .has_tls = true, .is_opaque = true}, {"http", 80, .is_opaque = true}},
    (const target_option[]){
        {"style", (const char *const[]){"slack", "markdown", "discord", NULL}}, {"ca_file"}, {0}},
    .check = check,
    NOTIFIER_CALLS,
    .post = post,
};
