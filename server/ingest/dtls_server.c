#include "server/ingest/dtls_state.h"

#include "common/base/hot_set.h"
#include "common/base/memory.h"
#include "common/record/nudge.h"

/* What became of a record. A datagram counts as the best of its records. */
typedef enum { FATE_JUNK, FATE_STRAY, FATE_REJECTED, FATE_USED } record_fate;

dtls_server *dtls_server_new(const fleet_hooks *fleet, dtls_hooks hooks, datagram_sink sink,
                             ingest_counters *counters)
{
    dtls_server *self = memory_new(1, sizeof *self);
    *self = (dtls_server){.fleet = fleet, .hooks = hooks, .sink = sink, .counters = counters};
    handshake_configure(self);
    self->greeter = dtls_connection_new(self);
    return self;
}

void dtls_server_free(dtls_server *self)
{
    for (size_t i = 0; i < self->id_places; i++)
        if (self->by_id[i])
            dtls_connection_free(self, self->by_id[i]);
    free(self->by_id);
    mbedtls_ssl_cookie_free(&self->cookies);
    mbedtls_ssl_config_free(&self->config);
    free(self);
}

static void follow_peer(dtls_server *self, dtls_connection *connection, const datagram_path *path,
                        uint64_t sequence)
{
    if (sequence <= connection->newest_sequence)
        return;
    connection->newest_sequence = sequence;
    self->counters->address_changes +=
        memcmp(&connection->path.peer, &path->peer, sizeof path->peer) != 0;
    connection->path = *path;
}

static record_fate read_record(dtls_server *self, dtls_connection *connection,
                               const datagram_path *path, const dtls_record *record)
{
    /* A plain record proves nothing, so mbedtls is not given the chance to act on it. */
    if (record->epoch == 0)
        return FATE_REJECTED;
    uint8_t data[DATAGRAM_MAX_SIZE];
    dtls_begin_call(self, record->whole, path);
    int size = mbedtls_ssl_read(&connection->ssl, data, sizeof data);
    if (size == MBEDTLS_ERR_SSL_WANT_READ) /* it answers a repeated Finished with its own */
        return self->call.sent_ip_size > 0 ? FATE_USED : FATE_REJECTED;
    if (size < 0) { /* the peer hung up, or broke the protocol under its key */
        self->hooks.closed(self->hooks.context, connection->owner);
        dtls_connection_free(self, connection);
        return FATE_USED;
    }
    follow_peer(self, connection, path, record->sequence);
    dtls_message message = {
        .data = {data, (size_t)size},
        .sequence = record->sequence,
        .ip_size = record->whole.size + address_overhead(&path->peer),
        .peer = &connection->path.peer,
    };
    self->hooks.received(self->hooks.context, connection->owner, &message);
    return FATE_USED;
}

/* A peer's last flight ends on a record with the Connection ID, which then serves for the plain
 * records before it in the datagram. */
static uint32_t first_connection_id(bytes rest)
{
    dtls_record record;
    while (dtls_record_take(&rest, &record))
        if (record.type == DTLS_WITH_ID)
            return record.connection_id;
    return 0;
}

static dtls_connection *find_connection(const dtls_server *self, const peer_address *peer,
                                        const dtls_record *record, bytes rest)
{
    uint32_t id = record->epoch == 0 ? first_connection_id(rest) : record->connection_id;
    if (id != 0 || record->type == DTLS_WITH_ID)
        return dtls_connection_by_id(self, id);
    bool is_of_handshake = record->epoch == 0 || record->type == DTLS_HANDSHAKE;
    dtls_connection *pending = is_of_handshake ? dtls_connection_at(self->pending, peer) : NULL;
    return pending ? pending : dtls_connection_at(self->by_address, peer);
}

static record_fate take_record(dtls_server *self, const datagram_path *path,
                               const dtls_record *record, bytes rest)
{
    if (record->is_client_hello) {
        if (self->puts_off_hellos)
            self->counters->hellos_put_off++;
        else
            handshake_take_hello(self, path, record);
        return FATE_USED;
    }
    dtls_connection *connection = find_connection(self, &path->peer, record, rest);
    if (!connection)
        return FATE_STRAY;
    if (connection->owner)
        return read_record(self, connection, path, record);
    handshake_continue(self, connection, path, record);
    return FATE_USED;
}

/* The two private fields serve only as addresses to fetch. */
size_t dtls_server_foresee(const dtls_server *self, const bytes *datagrams, size_t count,
                           void *owners[DTLS_MAX_FORESEEN])
{
    enum { LIKELY_BYTES = 4 * CACHE_LINE_BYTES };
    dtls_connection *const *places[DTLS_MAX_FORESEEN];
    size_t place_count = 0, owner_count = 0;
    for (size_t i = 0; i < MIN(count, DTLS_MAX_FORESEEN); i++) {
        dtls_record record;
        if (!dtls_record_take(&(bytes){datagrams[i].data, datagrams[i].size}, &record))
            continue;
        places[place_count] = dtls_place_of(self, record.connection_id);
        __builtin_prefetch(places[place_count++]);
    }
    for (size_t i = 0; i < place_count; i++)
        if (*places[i])
            prefetch_block(*places[i], offsetof(dtls_connection, vehicle));
    for (size_t i = 0; i < place_count; i++) {
        const dtls_connection *next = *places[i];
        if (!next || !next->owner)
            continue;
        prefetch_block(next->ssl.MBEDTLS_PRIVATE(in_buf), LIKELY_BYTES);
        prefetch_block(next->ssl.MBEDTLS_PRIVATE(transform_in), LIKELY_BYTES);
        owners[owner_count++] = next->owner;
    }
    return owner_count;
}

void dtls_server_receive(dtls_server *self, const datagram_path *path, bytes datagram,
                         int64_t now_us)
{
    self->now_us = now_us;
    self->call.refusal.text[0] = '\0';
    record_fate best = FATE_JUNK;
    dtls_record record;
    while (datagram.size <= DATAGRAM_MAX_SIZE && dtls_record_take(&datagram, &record)) {
        record_fate fate = take_record(self, path, &record, datagram);
        best = MAX(best, fate);
        if (record.is_client_hello) /* one answer a datagram, whoever it claims to be from */
            break;
    }
    if (best == FATE_STRAY && self->fleet->has_other_gateways)
        self->sink.send(self->sink.context, path, bytes_of_text(NUDGE));
    self->counters->datagrams_junk += best == FATE_JUNK;
    self->counters->datagrams_stray += best == FATE_STRAY;
    self->counters->datagrams_rejected += best == FATE_REJECTED;
}

void dtls_server_put_off_hellos(dtls_server *self, bool puts_off)
{
    self->puts_off_hellos = puts_off;
}

size_t dtls_server_send(dtls_server *self, dtls_connection *connection, bytes data)
{
    dtls_begin_call(self, (bytes){0}, &connection->path);
    self->counters->datagrams_unsent +=
        mbedtls_ssl_write(&connection->ssl, data.data, data.size) < 0;
    return self->call.sent_ip_size;
}

void dtls_server_close(dtls_server *self, dtls_connection *connection, bool tell_peer)
{
    dtls_begin_call(self, (bytes){0}, &connection->path);
    if (tell_peer)
        mbedtls_ssl_close_notify(&connection->ssl);
    dtls_connection_free(self, connection);
}
