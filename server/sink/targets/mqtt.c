/* Publishes at QoS 1 to PREFIX/VEHICLE/KIND/SUBJECT. */
#include "server/sink/transfer.h"

#include <mosquitto.h>
#include <pthread.h>
#include <string.h>

enum {
    KEEP_ALIVE_S = 30,
    FIRST_REFUSAL = 0x80, /* of version 5's reason codes */
    WINDOW = 64,          /* libmosquitto walks its whole queue for each acknowledgement */
};

typedef struct {
    const target_context *context;
    struct mosquitto *client;
    buffer topic;
    /* The callbacks run inside our calls to mosquitto_loop. */
    size_t unanswered;
    const char *refusal;
} mqtt_sink;

static bool check(const sink_settings *settings, error *err)
{
    return target_check_path(settings, "the topics' prefix", "./", err);
}

static void take_connection(struct mosquitto *client, void *context, int code)
{
    (void)client;
    mqtt_sink *self = context;
    self->unanswered = 0;
    if (code != 0)
        self->refusal =
            code >= FIRST_REFUSAL ? mosquitto_reason_string(code) : mosquitto_connack_string(code);
}

static void take_acknowledgement(struct mosquitto *client, void *context, int id, int code,
                                 const mosquitto_property *properties)
{
    (void)client, (void)id, (void)properties;
    mqtt_sink *self = context;
    self->unanswered--;
    if (code >= FIRST_REFUSAL)
        self->refusal = mosquitto_reason_string(code);
}

static bool succeeded(const mqtt_sink *self, int code, error *err)
{
    if (self->refusal)
        return error_set(err, "the broker refused: %s", self->refusal);
    return code == MOSQ_ERR_SUCCESS || error_set(err, "%s", mosquitto_strerror(code));
}

static bool wait_until(mqtt_sink *self, size_t unanswered, int patience_s, error *err)
{
    for (int64_t since_us = clock_boot_us(); self->unanswered > unanswered;)
        if (!target_may_wait(self->context, since_us, patience_s, err) ||
            !succeeded(self, mosquitto_loop(self->client, POLL_MS, 1), err))
            return false;
    return true;
}

static int set_tls(struct mosquitto *client, const sink_settings *settings)
{
    const char *authorities = settings_option(settings, "ca_file", NULL);
    return mosquitto_tls_set(client, authorities, authorities ? NULL : "/etc/ssl/certs",
                             settings_option(settings, "cert_file", NULL),
                             settings_option(settings, "key_file", NULL), NULL);
}

static bool connect_client(mqtt_sink *self, error *err)
{
    const sink_settings *settings = self->context->settings;
    struct mosquitto *client = self->client;
    bool is_version_5 = strcmp(settings_option(settings, "version", "5"), "5") == 0;
    mosquitto_int_option(client, MOSQ_OPT_PROTOCOL_VERSION,
                         is_version_5 ? MQTT_PROTOCOL_V5 : MQTT_PROTOCOL_V311);
    mosquitto_int_option(client, MOSQ_OPT_TCP_NODELAY, 1);
    mosquitto_int_option(client, MOSQ_OPT_SEND_MAXIMUM, WINDOW);
    mosquitto_connect_callback_set(client, take_connection);
    mosquitto_publish_v5_callback_set(client, take_acknowledgement);
    if (settings->url.scheme->has_tls && set_tls(client, settings) != MOSQ_ERR_SUCCESS)
        return error_set(err, "cannot read ca_file, or cert_file with key_file");
    const endpoint *broker = settings->url.hosts.items;
    self->unanswered = 1;
    /* Only the blocking connect goes with mosquitto_loop, and that waits minutes for a dead host.
     */
    return transfer_reach(self->context, broker, err) &&
           succeeded(self, mosquitto_username_pw_set(client, settings->user, settings->secret),
                     err) &&
           succeeded(self, mosquitto_connect(client, broker->host, broker->port, KEEP_ALIVE_S),
                     err) &&
           wait_until(self, 0, CONNECT_PATIENCE_S, err);
}

static void close_sink(void *context)
{
    mqtt_sink *self = context;
    if (self->client)
        mosquitto_disconnect(self->client);
    mosquitto_destroy(self->client);
    buffer_free(&self->topic);
    free(self);
}

static void start_library(void)
{
    mosquitto_lib_init();
}

static void *open_sink(target_context *context, error *err)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, start_library);
    mqtt_sink *self = memory_new(1, sizeof *self);
    self->context = context;
    self->client = mosquitto_new(settings_option(context->settings, "client_id", NULL), true, self);
    if (self->client ? connect_client(self, err) : error_errno(err, "cannot make a client"))
        return self;
    close_sink(self);
    return NULL;
}

static bool publish(mqtt_sink *self, const sink_message *message, error *err)
{
    target_topic(self->context->settings, message, '/', "/+#", &self->topic);
    /* MQTT forbids some characters that UTF-8 has, and a refusal would stall the sink for good. */
    if (mosquitto_validate_utf8(buffer_text(&self->topic), (int)self->topic.size) != 0)
        for (size_t i = 0; i < self->topic.size; i++)
            self->topic.data[i] = self->topic.data[i] & 0x80 ? '_' : self->topic.data[i];
    self->unanswered++;
    return succeeded(self,
                     mosquitto_publish(self->client, NULL, buffer_text(&self->topic),
                                       (int)message->payload.size, message->payload.data, 1, false),
                     err);
}

static bool send_all(void *context, const sink_message *messages, size_t count, error *err)
{
    mqtt_sink *self = context;
    for (size_t i = 0; i < count; i++)
        if (!wait_until(self, WINDOW - 1, SEND_PATIENCE_S, err) ||
            !publish(self, &messages[i], err))
            return false;
    return wait_until(self, 0, SEND_PATIENCE_S, err);
}

static bool keep_alive(void *context, error *err)
{
    mqtt_sink *self = context;
    return succeeded(self, mosquitto_loop(self->client, 0, 1), err);
}

const sink_target mqtt_target = {
    "mqtt",
    FAMILY_SINK,
    {{"mqtt", 1883}, {"mqtts", 8883, .has_tls = true}},
    (const target_option[]){{"version", (const char *const[]){"5", "3.1.1", NULL}},
                            {"client_id"},
                            {"ca_file"},
                            {"cert_file"},
                            {"key_file"},
                            {0}},
    .check = check,
    .open = open_sink,
    .send = send_all,
    .tend = keep_alive,
    .close = close_sink,
};
