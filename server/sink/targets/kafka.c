/* Produces to one topic, keyed by vehicle, so that each vehicle's items keep their order. */
#include "server/sink/target.h"

#include <librdkafka/rdkafka.h>
#include <string.h>

typedef struct {
    const target_context *context;
    rd_kafka_t *producer;
    rd_kafka_topic_t *topic;
    /* The callbacks run inside our calls to rd_kafka_poll. */
    size_t unanswered;
    rd_kafka_resp_err_t refusal;
    error trouble; /* the latest with a connection */
} kafka_sink;

/* They keep librdkafka's names. Others of its settings load code or run commands. */
static const target_option OPTIONS[] = {
    {"security.protocol",
     (const char *const[]){"plaintext", "ssl", "sasl_plaintext", "sasl_ssl", NULL}},
    {"sasl.mechanism", (const char *const[]){"PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512", NULL}},
    {"compression.type", (const char *const[]){"none", "gzip", "snappy", "lz4", "zstd", NULL}},
    {"enable.idempotence", (const char *const[]){"true", "false", NULL}},
    {"client.id"},
    {"ssl.ca.location"},
    {"ssl.certificate.location"},
    {"ssl.key.location"},
    {"ssl.key.password", .is_secret = true},
    {0},
};

static bool check(const sink_settings *settings, error *err)
{
    return target_check_path(settings, "the topic", ".", err);
}

static void take_report(rd_kafka_t *producer, const rd_kafka_message_t *message, void *context)
{
    (void)producer;
    kafka_sink *self = context;
    self->unanswered--;
    self->refusal = self->refusal ? self->refusal : message->err;
}

static void take_trouble(rd_kafka_t *producer, int code, const char *reason, void *context)
{
    (void)producer;
    if (code != RD_KAFKA_RESP_ERR__ALL_BROKERS_DOWN) /* which only sums up the others */
        error_format(&((kafka_sink *)context)->trouble, "%s", reason);
}

static bool refuse(kafka_sink *self, rd_kafka_resp_err_t code, error *err)
{
    rd_kafka_poll(self->producer, 0);
    return error_set(err, "%s%s%s", rd_kafka_err2str(code), *self->trouble.text ? "; " : "",
                     self->trouble.text);
}

static bool set(rd_kafka_conf_t *conf, const char *name, const char *value, error *err)
{
    return !value ||
           rd_kafka_conf_set(conf, name, value, err->text, sizeof err->text) == RD_KAFKA_CONF_OK;
}

static bool configure(rd_kafka_conf_t *conf, const sink_settings *settings, error *err)
{
    buffer brokers = {0};
    for (size_t i = 0; i < settings->url.hosts.count; i++) {
        buffer_append(&brokers, ",", i > 0);
        url_put_host(&brokers, &settings->url.hosts.items[i]);
    }
    const char *protocols[2][2] = {{"plaintext", "ssl"}, {"sasl_plaintext", "sasl_ssl"}};
    bool is_idempotent =
        strcmp(settings_option(settings, "enable.idempotence", "true"), "true") == 0;
    const char *const pairs[][2] = {
        {"bootstrap.servers", buffer_text(&brokers)},
        {"security.protocol", protocols[settings->user != NULL][settings->url.scheme->has_tls]},
        {"sasl.mechanism", "PLAIN"},
        {"sasl.username", settings->user},
        {"sasl.password", settings->secret},
        {"ssl.endpoint.identification.algorithm", "https"}, /* the default only since 2.0 */
        {"client.id", "caravan"},
        {"acks", "all"},
        {"enable.idempotence", "true"},
        {"max.in.flight", is_idempotent ? NULL : "1"}, /* else a retry could change the order */
        {"compression.type", "lz4"},
        {"partitioner", "murmur2_random"}, /* as Java's clients have it */
        {"message.timeout.ms", "20000"},
        {"socket.nagle.disable", "true"},
    };
    bool ok = true;
    for (size_t i = 0; ok && i < COUNT_OF(pairs); i++)
        ok = set(conf, pairs[i][0], pairs[i][1], err);
    for (const target_option *option = OPTIONS; ok && option->name; option++)
        ok = set(conf, option->name, settings_option(settings, option->name, NULL), err);
    buffer_free(&brokers);
    return ok;
}

static bool create_producer(kafka_sink *self, error *err)
{
    rd_kafka_conf_t *conf = rd_kafka_conf_new();
    rd_kafka_conf_set_opaque(conf, self);
    rd_kafka_conf_set_dr_msg_cb(conf, take_report);
    rd_kafka_conf_set_error_cb(conf, take_trouble);
    rd_kafka_conf_set_log_cb(conf, NULL);
    if (configure(conf, self->context->settings, err))
        self->producer = rd_kafka_new(RD_KAFKA_PRODUCER, conf, err->text, sizeof err->text);
    if (!self->producer)
        rd_kafka_conf_destroy(conf);
    return self->producer;
}

/* Only so that a wrong address shows before there is anything to send. */
static bool find_topic(kafka_sink *self, error *err)
{
    self->topic = rd_kafka_topic_new(self->producer, target_prefix(self->context->settings), NULL);
    if (!self->topic)
        return refuse(self, rd_kafka_last_error(), err);
    const rd_kafka_metadata_t *metadata = NULL;
    rd_kafka_resp_err_t code = RD_KAFKA_RESP_ERR__TRANSPORT;
    /* A second at a time, since nothing can interrupt it. */
    for (int64_t since_us = clock_boot_us();
         code && target_may_wait(self->context, since_us, CONNECT_PATIENCE_S, err);) {
        code = rd_kafka_metadata(self->producer, 0, self->topic, &metadata, 1000);
        if (code != RD_KAFKA_RESP_ERR__TRANSPORT && code != RD_KAFKA_RESP_ERR__TIMED_OUT)
            break;
    }
    if (code)
        return refuse(self, code, err);
    code = metadata->topic_cnt > 0 ? metadata->topics[0].err : RD_KAFKA_RESP_ERR_NO_ERROR;
    rd_kafka_metadata_destroy(metadata);
    return !code || code == RD_KAFKA_RESP_ERR_LEADER_NOT_AVAILABLE || refuse(self, code, err);
}

static void close_sink(void *context)
{
    kafka_sink *self = context;
    if (self->producer) {
        rd_kafka_purge(self->producer, RD_KAFKA_PURGE_F_QUEUE | RD_KAFKA_PURGE_F_INFLIGHT);
        rd_kafka_poll(self->producer, 0);
        if (self->topic)
            rd_kafka_topic_destroy(self->topic);
        rd_kafka_destroy(self->producer);
    }
    free(self);
}

static void *open_sink(target_context *context, error *err)
{
    kafka_sink *self = memory_new(1, sizeof *self);
    self->context = context;
    if (create_producer(self, err) && find_topic(self, err))
        return self;
    close_sink(self);
    return NULL;
}

static rd_kafka_resp_err_t produce(kafka_sink *self, const sink_message *message)
{
    char key[MESSAGE_KEY_SIZE];
    message_key(message, key);
    bytes vehicle = bytes_of_text(message->vehicle);
    return rd_kafka_producev(
        self->producer, RD_KAFKA_V_RKT(self->topic), RD_KAFKA_V_KEY(vehicle.data, vehicle.size),
        RD_KAFKA_V_VALUE((void *)message->payload.data, message->payload.size),
        RD_KAFKA_V_MSGFLAGS(RD_KAFKA_MSG_F_COPY), RD_KAFKA_V_HEADER("id", key, -1),
        RD_KAFKA_V_HEADER("kind", message->kind, -1), RD_KAFKA_V_END);
}

static bool send_all(void *context, const sink_message *messages, size_t count, error *err)
{
    kafka_sink *self = context;
    for (size_t i = 0; i < count; i++, self->unanswered++) {
        rd_kafka_resp_err_t code = produce(self, &messages[i]);
        if (code)
            return refuse(self, code, err);
    }
    for (int64_t since_us = clock_boot_us(); self->unanswered > 0 && !self->refusal;) {
        if (!target_may_wait(self->context, since_us, SEND_PATIENCE_S, err))
            return false;
        rd_kafka_poll(self->producer, POLL_MS);
    }
    if (self->refusal)
        return refuse(self, self->refusal, err);
    self->trouble = (error){0};
    return true;
}

static bool tend(void *context, error *err)
{
    (void)err;
    rd_kafka_poll(((kafka_sink *)context)->producer, 0);
    return true;
}

const sink_target kafka_target = {
    "kafka",
    FAMILY_SINK,
    {{"kafka", 9092}, {"kafkas", 9093, .has_tls = true}},
    OPTIONS,
    .takes_many_hosts = true,
    .check = check,
    .open = open_sink,
    .send = send_all,
    .tend = tend,
    .close = close_sink,
};
