/* POSTs batches, signed as the Standard Webhooks specification has it. */
#include "common/base/base64.h"
#include "server/sink/transfer.h"

#include <inttypes.h>
#include <mbedtls/md.h>
#include <string.h>

#define KEY_PREFIX "whsec_"

enum { SIGNATURE_SIZE = 32, BATCH_ITEMS_TAG = 1 << 3 | 2 };

typedef struct {
    const sink_settings *settings;
    transfer *http;
    buffer key, body;
} webhook;

static bool read_key(const char *secret, buffer *key)
{
    if (strncmp(secret, KEY_PREFIX, strlen(KEY_PREFIX)) == 0)
        return base64_decode(secret + strlen(KEY_PREFIX), key) && key->size > 0;
    buffer_append(key, secret, strlen(secret));
    return true;
}

static bool check(const sink_settings *settings, error *err)
{
    if (!settings->secret)
        return error_set(err, "secret: a webhook needs one to be signed with, such as what "
                              "\"openssl rand -hex 32\" prints");
    buffer key = {0};
    bool ok = read_key(settings->secret, &key);
    buffer_free(&key);
    return ok || error_set(err, "secret: expected base64 after " KEY_PREFIX);
}

static void *open_webhook(target_context *context, error *err)
{
    (void)err;
    webhook *self = memory_new(1, sizeof *self);
    self->settings = context->settings;
    self->http = transfer_new(context);
    read_key(self->settings->secret, &self->key);
    return self;
}

static void close_webhook(void *context)
{
    webhook *self = context;
    transfer_free(self->http);
    buffer_free(&self->key);
    buffer_free(&self->body);
    free(self);
}

static void write_body(webhook *self, const sink_message *messages, size_t count)
{
    bool as_json = !self->settings->as_protobuf;
    buffer_clear(&self->body);
    buffer_printf(&self->body, "%s", as_json ? "{\"items\":[" : "");
    for (size_t i = 0; i < count; i++) {
        if (as_json) {
            buffer_append(&self->body, ",", i > 0);
        } else {
            buffer_append_varint(&self->body, BATCH_ITEMS_TAG);
            buffer_append_varint(&self->body, messages[i].payload.size);
        }
        buffer_append(&self->body, messages[i].payload.data, messages[i].payload.size);
    }
    buffer_printf(&self->body, "%s", as_json ? "]}" : "");
}

static char *signature_header(const webhook *self, const char *id, int64_t now_s)
{
    buffer covered = {0}, text = {0};
    buffer_printf(&covered, "%s.%" PRId64 ".", id, now_s);
    buffer_append(&covered, self->body.data, self->body.size);
    uint8_t signature[SIGNATURE_SIZE] = {0};
    mbedtls_md_hmac(mbedtls_md_info_from_type(MBEDTLS_MD_SHA256), self->key.data, self->key.size,
                    covered.data, covered.size, signature);
    base64_encode((bytes){signature, sizeof signature}, &text);
    char *header = text_format("webhook-signature: v1,%s", buffer_text(&text));
    buffer_free(&covered);
    buffer_free(&text);
    return header;
}

static bool send_batch(void *context, const sink_message *messages, size_t count, error *err)
{
    webhook *self = context;
    write_body(self, messages, count);
    char id[HASH_TEXT_SIZE];
    content_hash hash = hash_bytes(buffer_bytes(&self->body));
    hex_format(hash_view(&hash), id);
    int64_t now_s = clock_utc_us() / SECOND_US;
    const char *authorization = settings_option(self->settings, "authorization", NULL);
    char *headers[] = {
        text_format("Content-Type: application/%s",
                    self->settings->as_protobuf ? "x-protobuf" : "json"),
        text_format("webhook-id: %s", id),
        text_format("webhook-timestamp: %" PRId64, now_s),
        signature_header(self, id, now_s),
        authorization ? text_format("Authorization: %s", authorization) : NULL,
        NULL,
    };
    bool ok =
        transfer_post(self->http, (const char *const *)headers, buffer_bytes(&self->body), err);
    for (size_t i = 0; i < COUNT_OF(headers); i++)
        free(headers[i]);
    return ok;
}

const sink_target webhook_target = {
    "webhook",
    FAMILY_SINK,
    {{"https", 443, .has_tls = true, .is_opaque = true}, {"http", 80, .is_opaque = true}},
    (const target_option[]){{"authorization", .is_secret = true}, {"ca_file"}, {0}},
    .max_messages = 500,
    .check = check,
    .open = open_webhook,
    .send = send_batch,
    .close = close_webhook,
};
