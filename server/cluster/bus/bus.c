#include "server/cluster/bus/bus.h"

#include "common/base/log.h"

#include <nats/nats.h>
#include <pthread.h>
#include <semaphore.h>
#include <string.h>
#include <unistd.h>

enum { CONNECT_MS = 3000, RECONNECT_MS = 250, PING_MS = 1000, MISSED_PINGS = 4, WRITE_MS = 2000 };

typedef struct {
    natsSubscription *subscription;
    uint64_t messages_begun; /* by the connection, when it was unsubscribed */
} retired_subscription;

struct bus {
    natsConnection *connection;
    /* Asking libnats would wait for its lock, which it holds through each try to reconnect. */
    _Atomic bool is_down;
    _Atomic bool is_denied; /* a refused subscription is tried again only on a new connection */
    _Atomic bool is_closing;
    sem_t closed;

    _Atomic uint64_t messages_begun; /* as last seen, so perhaps fewer than there are */
    pthread_mutex_t retiring;
    ARRAY(retired_subscription) retired;
};

struct bus_inbox {
    bus *owner;
    uint64_t messages_before;
    char *subject;
    natsSubscription *subscription;
    natsMsg *last;
};

static void note_trouble(natsConnection *connection, natsSubscription *subscription,
                         natsStatus status, void *self)
{
    (void)subscription;
    if (status == NATS_NOT_PERMITTED)
        ((bus *)self)->is_denied = true;
    const char *text = NULL;
    natsConnection_GetLastError(connection, &text);
    log_warning("NATS: %s", text && *text ? text : natsStatus_GetText(status));
}

static void note_down(natsConnection *connection, void *self)
{
    (void)connection;
    ((bus *)self)->is_down = true;
    ((bus *)self)->is_denied = false;
}

static void note_up(natsConnection *connection, void *self)
{
    (void)connection;
    ((bus *)self)->is_down = false;
}

/* libnats gives up for good when it is refused twice, or gets an error that it does not know. The
 * node would keep its leases and answer no call. */
static void note_closed(natsConnection *connection, void *context)
{
    bus *self = context;
    const char *text = NULL;
    if (!self->is_closing) {
        natsConnection_GetLastError(connection, &text);
        log_error("NATS has ended the connection for good (%s); stopping, to start afresh", text);
        _exit(EXIT_FAILED);
    }
    sem_post(&self->closed);
}

static natsStatus set_servers(natsOptions *options, const char *list)
{
    char *copy = text_copy(list), *rest = NULL;
    ARRAY(const char *) urls = {0};
    for (char *url = strtok_r(copy, ", \t", &rest); url; url = strtok_r(NULL, ", \t", &rest))
        array_push(&urls, url);
    natsStatus status = natsOptions_SetServers(options, urls.items, (int)urls.count);
    free(urls.items);
    free(copy);
    return status;
}

static bool set_credentials(natsOptions *options, const bus_settings *settings, error *err)
{
    if (*settings->user)
        natsOptions_SetUserInfo(options, settings->user, settings->password);
    else if (*settings->password)
        natsOptions_SetToken(options, settings->password);
    if (!*settings->creds_file)
        return true;
    natsOptions_SetUserCredentialsFromFiles(options, settings->creds_file, NULL);
    return access(settings->creds_file, R_OK) == 0 || error_errno(err, "%s", settings->creds_file);
}

static bool set_tls(natsOptions *options, const bus_settings *settings, error *err)
{
    if (strncmp(settings->servers, "tls://", 6) != 0)
        return true;
    const char *authorities =
        *settings->ca_file ? settings->ca_file : "/etc/ssl/certs/ca-certificates.crt";
    if (natsOptions_SetSecure(options, true) != NATS_OK ||
        natsOptions_LoadCATrustedCertificates(options, authorities) != NATS_OK)
        return error_set(err, "cannot read certificates from %s", authorities);
    return !*settings->certificate ||
           natsOptions_LoadCertificatesChain(options, settings->certificate, settings->key) ==
               NATS_OK ||
           error_set(err, "expected a PEM certificate in %s, and its key in %s",
                     settings->certificate, settings->key);
}

static bool connect_with(bus *self, natsOptions *options, const char *servers, error *err)
{
    natsOptions_SetTimeout(options, CONNECT_MS);
    natsOptions_SetMaxReconnect(options, -1);
    natsOptions_SetReconnectWait(options, RECONNECT_MS);
    natsOptions_SetPingInterval(options, PING_MS);
    natsOptions_SetMaxPingsOut(options, MISSED_PINGS);
    natsOptions_SetWriteDeadline(options, WRITE_MS);
    natsOptions_SetSendAsap(options, true);
    natsOptions_SetErrorHandler(options, note_trouble, self);
    natsOptions_SetDisconnectedCB(options, note_down, self);
    natsOptions_SetReconnectedCB(options, note_up, self);
    natsOptions_SetClosedCB(options, note_closed, self);
    natsStatus status = set_servers(options, servers);
    if (status == NATS_OK)
        status = natsConnection_Connect(&self->connection, options);
    return status == NATS_OK || error_set(err, "%s", natsStatus_GetText(status));
}

bus *bus_connect(const bus_settings *settings, const char *node_name, error *err)
{
    bus *self = memory_new(1, sizeof *self);
    sem_init(&self->closed, 0, 0);
    pthread_mutex_init(&self->retiring, NULL);
    natsOptions *options = NULL;
    if (natsOptions_Create(&options) != NATS_OK)
        abort();
    natsOptions_SetName(options, node_name);
    bool is_connected = set_credentials(options, settings, err) &&
                        set_tls(options, settings, err) &&
                        connect_with(self, options, settings->servers, err);
    natsOptions_Destroy(options);
    if (is_connected)
        return self;
    error_format_prefix(err, "cannot connect to NATS");
    bus_close(self);
    return NULL;
}

static void free_retired(bus *self, uint64_t messages_begun)
{
    size_t kept = 0;
    for (size_t i = 0; i < self->retired.count; i++) {
        if (self->retired.items[i].messages_begun < messages_begun)
            natsSubscription_Destroy(self->retired.items[i].subscription);
        else
            self->retired.items[kept++] = self->retired.items[i];
    }
    self->retired.count = kept;
}

void bus_close(bus *self)
{
    if (!self)
        return;
    self->is_closing = true;
    natsConnection_Destroy(self->connection);
    while (self->connection && sem_wait(&self->closed) != 0) /* the last of its callbacks */
        continue;
    sem_destroy(&self->closed);
    free_retired(self, UINT64_MAX);
    free(self->retired.items);
    pthread_mutex_destroy(&self->retiring);
    /* No nats_Close: after TLS, the library would free at exit what OpenSSL frees again. */
    free(self);
}

bool bus_is_connected(bus *self)
{
    return !self->is_down;
}

bool bus_is_permitted(bus *self, error *err)
{
    return !self->is_denied ||
           error_set(err, "NATS denies a subject, which the log names; allow it and restart");
}

bool bus_send(bus *self, const char *subject, const char *reply_to, bytes data)
{
    if (!bus_is_connected(self))
        return false;
    return (reply_to ? natsConnection_PublishRequest(self->connection, subject, reply_to, data.data,
                                                     (int)data.size)
                     : natsConnection_Publish(self->connection, subject, data.data,
                                              (int)data.size)) == NATS_OK;
}

bus_inbox *bus_listen(bus *self, const char *subject)
{
    natsInbox *own = NULL;
    if (!subject && natsInbox_Create(&own) != NATS_OK)
        abort();
    bus_inbox *inbox = memory_new(1, sizeof *inbox);
    inbox->owner = self;
    inbox->messages_before = self->messages_begun;
    inbox->subject = text_copy(subject ? subject : own);
    natsInbox_Destroy(own);
    /* It fails only once the connection is closed for good, which ends the process. */
    natsConnection_SubscribeSync(&inbox->subscription, self->connection, inbox->subject);
    return inbox;
}

static uint64_t count_messages_begun(bus *self)
{
    natsStatistics *totals = NULL;
    if (natsStatistics_Create(&totals) != NATS_OK)
        abort();
    uint64_t count = 0;
    natsConnection_GetStats(self->connection, totals);
    natsStatistics_GetCounts(totals, &count, NULL, NULL, NULL, NULL);
    natsStatistics_Destroy(totals);
    self->messages_begun = count;
    return count;
}

/* The reader of libnats 3.4 delivers a message without a hold on its subscription. So one that
 * may be getting a message is freed only once the reader has begun another. */
static void retire(bus *self, natsSubscription *subscription, uint64_t messages_before)
{
    natsSubscription_Unsubscribe(subscription);
    uint64_t begun = count_messages_begun(self);
    pthread_mutex_lock(&self->retiring);
    free_retired(self, begun);
    if (begun > messages_before)
        array_push(&self->retired, (retired_subscription){subscription, begun});
    else
        natsSubscription_Destroy(subscription);
    pthread_mutex_unlock(&self->retiring);
}

void bus_inbox_close(bus_inbox *self)
{
    if (!self)
        return;
    natsMsg_Destroy(self->last);
    retire(self->owner, self->subscription, self->messages_before);
    free(self->subject);
    free(self);
}

const char *bus_inbox_subject(const bus_inbox *self)
{
    return self->subject;
}

bool bus_receive(bus_inbox *self, int64_t wait_us, bus_message *message)
{
    natsMsg_Destroy(self->last);
    self->last = NULL;
    int64_t wait_ms = (MAX(wait_us, 0) + MILLISECOND_US - 1) / MILLISECOND_US;
    natsStatus status = natsSubscription_NextMsg(&self->last, self->subscription, wait_ms);
    *message = (bus_message){STATUS_NO_RESPONDERS, ""};
    if (status == NATS_NO_RESPONDERS)
        return true;
    if (status != NATS_OK && status != NATS_TIMEOUT)
        clock_sleep_us(wait_us);
    if (status != NATS_OK)
        return false;
    const char *reply_to = natsMsg_GetReply(self->last), *code = NULL;
    bytes data = {(const uint8_t *)natsMsg_GetData(self->last),
                  (size_t)natsMsg_GetDataLength(self->last)};
    if (data.size == 0)
        natsMsgHeader_Get(self->last, "Status", &code);
    *message =
        (bus_message){code ? (int)strtol(code, NULL, 10) : 0, reply_to ? reply_to : "", data};
    return true;
}
