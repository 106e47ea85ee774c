/* Notifications by e-mail, through an SMTP server. */
#include "common/base/base64.h"
#include "common/base/random.h"
#include "server/sink/notify/notifier.h"
#include "server/sink/transfer.h"

#include <ctype.h>
#include <inttypes.h>
#include <string.h>
#include <time.h>

enum { MAX_ADDRESS_LENGTH = 254, MAX_PLAIN_SUBJECT = 900, WORD_BYTES = 36 };

static bool check_address(const char *member, const char *address, error *err)
{
    const char *at = strchr(address, '@');
    bool ok = at && at > address && at[1] && !strchr(at + 1, '@') &&
              strlen(address) <= MAX_ADDRESS_LENGTH && !strpbrk(address, " <>()[],;:\\\"");
    return ok || error_set(err,
                           "%s: expected one plain address such as fleet@example.org, got "
                           "\"%.100s\"",
                           member, address);
}

static bool check(const sink_settings *settings, error *err)
{
    const json_t *recipients = json_object_get(settings->json, "to");
    for (size_t i = 0; i < MAX(json_array_size(recipients), 1); i++) {
        const char *address = json_string_value(json_array_get(recipients, i));
        if (!check_address("to", address ? address : "", err))
            return false;
    }
    return check_address("sender", settings_text(settings, "sender", ""), err) &&
           notifier_check(settings, err);
}

/* As RFC 2047 has it, unless it is plain: so no text can end the header or be decoded as other. */
static void put_subject(buffer *header, const char *subject)
{
    bool is_plain = strlen(subject) <= MAX_PLAIN_SUBJECT && !strstr(subject, "=?");
    for (const char *at = subject; *at; at++)
        is_plain &= isascii(*at) && isprint(*at);
    buffer_printf(header, "Subject: [Caravan] %s", is_plain ? subject : "");
    buffer word = {0}, encoded = {0};
    for (const char *at = subject; !is_plain && *at; at++) {
        buffer_append(&word, iscntrl((uint8_t)*at) ? " " : at, 1);
        if (at[1] && (word.size < WORD_BYTES || (at[1] & 0xC0) == 0x80))
            continue;
        base64_encode(buffer_bytes(&word), &encoded);
        buffer_printf(header, "=?UTF-8?B?%s?=%s", buffer_text(&encoded), at[1] ? "\r\n " : "");
        buffer_clear(&word);
    }
    buffer_free(&word);
    buffer_free(&encoded);
}

static struct curl_slist *add_line(struct curl_slist *lines, buffer *line)
{
    lines = curl_slist_append(lines, buffer_text(line));
    buffer_clear(line);
    return lines;
}

static struct curl_slist *headers_of(const notice *message, const char *sender,
                                     const struct curl_slist *recipients)
{
    struct curl_slist *lines = curl_slist_append(NULL, "Auto-Submitted: auto-generated");
    buffer line = {0};
    char date[64];
    strftime(date, sizeof date, "Date: %a, %d %b %Y %H:%M:%S +0000",
             gmtime_r(&(time_t){time(NULL)}, &(struct tm){0}));
    lines = curl_slist_append(lines, date);
    uint64_t id;
    random_secure(&id, sizeof id);
    buffer_printf(&line, "Message-ID: <caravan.%016" PRIx64 "%s>", id, strchr(sender, '@'));
    lines = add_line(lines, &line);
    buffer_printf(&line, "From: Caravan <%s>", sender);
    lines = add_line(lines, &line);
    for (const struct curl_slist *next = recipients; next; next = next->next)
        buffer_printf(&line, "%s%s", next == recipients ? "To: " : ",\r\n ", next->data);
    lines = add_line(lines, &line);
    put_subject(&line, buffer_text(&message->subject));
    lines = add_line(lines, &line);
    buffer_free(&line);
    return lines;
}

static curl_mime *body_of(CURL *curl, const notice *message)
{
    buffer text = {0};
    for (const char *at = buffer_text(&message->text); *at; at++)
        buffer_append(&text, *at == '\n' ? "\r\n" : at, *at == '\n' ? 2 : 1);
    curl_mime *body = curl_mime_init(curl);
    curl_mimepart *part = curl_mime_addpart(body);
    curl_mime_data(part, buffer_text(&text), text.size);
    curl_mime_type(part, "text/plain; charset=utf-8");
    curl_mime_encoder(part, "quoted-printable");
    buffer_free(&text);
    if (message->file.size == 0)
        return body;
    part = curl_mime_addpart(body);
    curl_mime_data(part, buffer_text(&message->file), message->file.size);
    curl_mime_type(part, "text/csv; charset=utf-8");
    curl_mime_filename(part, buffer_text(&message->file_name));
    curl_mime_encoder(part, "base64");
    return body;
}

/* A password goes only over TLS, unless the rule says otherwise. */
static long tls_need(const sink_settings *settings)
{
    const char *choice = settings_option(settings, "starttls", settings->secret ? "on" : "");
    return !*choice ? CURLUSESSL_TRY : strcmp(choice, "on") == 0 ? CURLUSESSL_ALL : CURLUSESSL_NONE;
}

static bool post(const target_context *context, const notice *message, error *err)
{
    const sink_settings *settings = context->settings;
    const char *sender = settings_text(settings, "sender", "");
    const json_t *to = json_object_get(settings->json, "to");
    struct curl_slist *recipients = NULL;
    for (size_t i = 0; i < json_array_size(to); i++)
        recipients = curl_slist_append(recipients, json_string_value(json_array_get(to, i)));
    struct curl_slist *headers = headers_of(message, sender, recipients);
    transfer *smtp = transfer_new(context);
    curl_mime *body = body_of(smtp->curl, message);
    curl_easy_setopt(smtp->curl, CURLOPT_USE_SSL, tls_need(settings));
    curl_easy_setopt(smtp->curl, CURLOPT_USERNAME, settings->user);
    curl_easy_setopt(smtp->curl, CURLOPT_PASSWORD, settings->secret);
    curl_easy_setopt(smtp->curl, CURLOPT_MAIL_FROM, sender);
    curl_easy_setopt(smtp->curl, CURLOPT_MAIL_RCPT, recipients);
    /* One closed mailbox must not silence the rest, but a test should find it. */
    curl_easy_setopt(smtp->curl, CURLOPT_MAIL_RCPT_ALLLOWFAILS, (long)!message->is_test);
    curl_easy_setopt(smtp->curl, CURLOPT_HTTPHEADER, headers);
    curl_easy_setopt(smtp->curl, CURLOPT_MIMEPOST, body);
    bool ok = transfer_run(smtp, err);
    transfer_free(smtp);
    curl_mime_free(body);
    curl_slist_free_all(headers);
    curl_slist_free_all(recipients);
    return ok;
}

const sink_target mail_target = {
    "mail",
    FAMILY_NOTIFICATION,
    {{"smtp", 25}, {"smtps", 465, .has_tls = true}},
    (const target_option[]){{"starttls", ON_OFF}, {"ca_file"}, {0}},
    .check = check,
    NOTIFIER_CALLS,
    .post = post,
};
