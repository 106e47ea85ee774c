/* Publishes to PREFIX.VEHICLE.KIND.SUBJECT, and waits for JetStream to have stored each message.
 *
 * It reads the acknowledgements itself. libnats would hand them to a callback on a thread of its
 * own, which can outlive the connection.
 */
#include "server/sink/target.h"

#include <nats/nats.h>
#include <string.h>

#define STREAM_AGE_NS (7 * DAY_US * 1000)

typedef struct {
    const target_context *context;
    natsConnection *connection;
    natsInbox *inbox; /* NULL without JetStream */
    natsSubscription *answers;
    buffer subject;
} nats_sink;

static bool check(const sink_settings *settings, error *err)
{
    const char *prefix = target_prefix(settings);
    if (*prefix == '.' || prefix[strlen(prefix) - 1] == '.' || strstr(prefix, ".."))
        return error_set(err, "url: its path is the subjects' prefix, and has an empty part");
    return target_check_path(settings, "the subjects' prefix", ".", err);
}

static bool succeeded(natsStatus status, error *err)
{
    if (status == NATS_NO_RESPONDERS)
        return error_set(err, "no JetStream stream takes these subjects; start the server with -js,"
                              " or set the option jetstream=off");
    return status == NATS_OK || error_set(err, "%s", natsStatus_GetText(status));
}

/* Without one, the library writes to standard error. */
static void ignore_error(natsConnection *connection, natsSubscription *subscription,
                         natsStatus status, void *context)
{
    (void)connection, (void)subscription, (void)status, (void)context;
}

static natsStatus set_servers(natsOptions *options, const sink_url *url)
{
    char **servers = memory_new(url->hosts.count, sizeof *servers);
    for (size_t i = 0; i < url->hosts.count; i++) {
        buffer text = {0};
        buffer_printf(&text, "nats://");
        url_put_host(&text, &url->hosts.items[i]);
        servers[i] = (char *)text.data;
    }
    natsStatus status =
        natsOptions_SetServers(options, (const char **)servers, (int)url->hosts.count);
    for (size_t i = 0; i < url->hosts.count; i++)
        free(servers[i]);
    free(servers);
    return status;
}

static bool set_security(natsOptions *options, const sink_settings *settings, error *err)
{
    const char *authorities = settings_option(settings, "ca_file", NULL);
    const char *credentials = settings_option(settings, "creds_file", NULL);
    if (settings->user && settings->secret)
        natsOptions_SetUserInfo(options, settings->user, settings->secret);
    else if (settings->secret)
        natsOptions_SetToken(options, settings->secret);
    if (credentials)
        natsOptions_SetUserCredentialsFromFiles(options, credentials, NULL);
    if (!settings->url.scheme->has_tls)
        return true;
    authorities = authorities ? authorities : "/etc/ssl/certs/ca-certificates.crt";
    return succeeded(natsOptions_SetSecure(options, true), err) &&
           (natsOptions_LoadCATrustedCertificates(options, authorities) == NATS_OK ||
            error_set(err, "cannot read certificates from %s", authorities));
}

static bool connect_server(nats_sink *self, error *err)
{
    const sink_settings *settings = self->context->settings;
    natsOptions *options = NULL;
    if (!succeeded(natsOptions_Create(&options), err))
        return false;
    natsOptions_SetName(options, "caravan");
    natsOptions_SetAllowReconnect(options, false);
    natsOptions_SetTimeout(options, CONNECT_PATIENCE_S * INT64_C(1000));
    natsOptions_SetWriteDeadline(options, CONNECT_PATIENCE_S * INT64_C(1000));
    natsOptions_SetErrorHandler(options, ignore_error, NULL);
    bool ok = succeeded(set_servers(options, &settings->url), err) &&
              set_security(options, settings, err) &&
              succeeded(natsConnection_Connect(&self->connection, options), err);
    natsOptions_Destroy(options);
    return ok;
}

/* This fails where the user has made a stream of their own, and else publishing will. */
static void offer_stream(nats_sink *self)
{
    const char *prefix = target_prefix(self->context->settings);
    char *name = text_copy(prefix), *subjects = text_format("%s.>", prefix);
    for (char *dot; (dot = strchr(name, '.'));)
        *dot = '_';
    jsStreamConfig config;
    jsStreamConfig_Init(&config);
    config.Name = name;
    config.Subjects = (const char *[]){subjects};
    config.SubjectsLen = 1;
    config.MaxAge = STREAM_AGE_NS;
    jsCtx *streams = NULL;
    if (natsConnection_JetStream(&streams, self->connection, NULL) == NATS_OK)
        js_AddStream(NULL, streams, &config, NULL, NULL);
    jsCtx_Destroy(streams);
    free(name);
    free(subjects);
}

static bool use_jetstream(nats_sink *self, error *err)
{
    if (strcmp(settings_option(self->context->settings, "jetstream", "on"), "off") == 0)
        return true;
    offer_stream(self);
    return succeeded(natsInbox_Create(&self->inbox), err) &&
           succeeded(natsConnection_SubscribeSync(&self->answers, self->connection, self->inbox),
                     err);
}

static void close_sink(void *context)
{
    nats_sink *self = context;
    natsConnection_Close(self->connection); /* its reader may be delivering to the subscription */
    natsSubscription_Destroy(self->answers);
    natsInbox_Destroy(self->inbox);
    natsConnection_Destroy(self->connection);
    nats_ReleaseThreadMemory();
    buffer_free(&self->subject);
    free(self);
}

static void *open_sink(target_context *context, error *err)
{
    nats_sink *self = memory_new(1, sizeof *self);
    self->context = context;
    if (connect_server(self, err) && use_jetstream(self, err))
        return self;
    close_sink(self);
    return NULL;
}

static bool publish(nats_sink *self, const sink_message *message, error *err)
{
    target_topic(self->context->settings, message, '.', ". *>", &self->subject);
    char key[MESSAGE_KEY_SIZE];
    message_key(message, key);
    natsMsg *packed = NULL;
    bool ok =
        succeeded(natsMsg_Create(&packed, buffer_text(&self->subject), self->inbox,
                                 (const char *)message->payload.data, (int)message->payload.size),
                  err) &&
        succeeded(natsMsgHeader_Set(packed, "Nats-Msg-Id", key), err) &&
        succeeded(natsConnection_PublishMsg(self->connection, packed), err);
    natsMsg_Destroy(packed);
    return ok;
}

static bool take_answer(nats_sink *self, error *err)
{
    natsMsg *answer = NULL;
    natsStatus status;
    int64_t since_us = clock_boot_us();
    while ((status = natsSubscription_NextMsg(&answer, self->answers, POLL_MS)) == NATS_TIMEOUT)
        if (!target_may_wait(self->context, since_us, SEND_PATIENCE_S, err))
            return error_prefix(err, "JetStream is stalled, or this user may not publish");
    if (!succeeded(status, err))
        return false;
    json_t *json =
        json_loadb(natsMsg_GetData(answer), (size_t)natsMsg_GetDataLength(answer), 0, NULL);
    const char *refusal =
        json_string_value(json_object_get(json_object_get(json, "error"), "description"));
    bool ok = (!refusal && json_object_get(json, "stream")) ||
              error_set(err, "JetStream refused: %s", refusal ? refusal : "an unknown answer");
    json_decref(json);
    natsMsg_Destroy(answer);
    return ok;
}

/* The server drops a forbidden message, and says so before it answers a flush. With JetStream the
 * missing answer shows it, and the complaint may be about offer_stream. */
static bool flush(nats_sink *self, error *err)
{
    const char *complaint = NULL;
    return succeeded(
               natsConnection_FlushTimeout(self->connection, CONNECT_PATIENCE_S * INT64_C(1000)),
               err) &&
           (self->inbox ||
            natsConnection_GetLastError(self->connection, &complaint) != NATS_NOT_PERMITTED ||
            error_set(err, "this user may not publish on these subjects"));
}

static bool send_all(void *context, const sink_message *messages, size_t count, error *err)
{
    nats_sink *self = context;
    bool ok = true;
    for (size_t i = 0; ok && i < count; i++)
        ok = publish(self, &messages[i], err);
    ok = ok && flush(self, err);
    for (size_t i = 0; ok && self->inbox && i < count; i++)
        ok = take_answer(self, err);
    return ok;
}

static bool tend(void *context, error *err)
{
    return !natsConnection_IsClosed(((nats_sink *)context)->connection) ||
           error_set(err, "the connection was lost");
}

const sink_target nats_target = {
    "nats",
    FAMILY_SINK,
    {{"nats", 4222, .has_tokens = true}, {"tls", 4222, .has_tls = true, .has_tokens = true}},
    (const target_option[]){{"jetstream", ON_OFF}, {"ca_file"}, {"creds_file"}, {0}},
    .takes_many_hosts = true,
    .check = check,
    .open = open_sink,
    .send = send_all,
    .tend = tend,
    .close = close_sink,
};
