#include "server/ingest/dtls_state.h"

#include "common/base/log.h"
#include "common/base/memory.h"
#include "common/base/random.h"

enum { FIRST_ID_PLACES = 64 };

static int send_datagram(void *context, const unsigned char *data, size_t size)
{
    dtls_server *server = context;
    if (server->call.is_undecided)
        return (int)size;
    server->sink.send(server->sink.context, server->call.reply_to, (bytes){data, size});
    server->call.sent_ip_size += size + address_overhead(&server->call.reply_to->peer);
    return (int)size;
}

static int read_input(void *context, unsigned char *data, size_t capacity)
{
    dtls_server *server = context;
    bytes input = server->call.input;
    server->call.input.size = 0;
    if (input.size == 0 || input.size > capacity)
        return MBEDTLS_ERR_SSL_WANT_READ;
    memcpy(data, input.data, input.size);
    return (int)input.size;
}

static void ignore_timer(void *context, uint32_t early_ms, uint32_t final_ms)
{
    (void)context, (void)early_ms, (void)final_ms;
}

static int timer_never_expires(void *context)
{
    (void)context;
    return 0;
}

void dtls_begin_call(dtls_server *server, bytes input, const datagram_path *reply_to)
{
    server->call.input = input;
    server->call.reply_to = reply_to;
    server->call.sent_ip_size = 0;
}

/* Ids that differ in their low bits still do with one bit more. */
static void double_places(dtls_server *server)
{
    dtls_connection **old = server->by_id;
    size_t old_places = server->id_places;
    server->id_places = MAX(2 * old_places, (size_t)FIRST_ID_PLACES);
    server->by_id = memory_new(server->id_places, sizeof *server->by_id);
    for (size_t i = 0; i < old_places; i++)
        if (old[i])
            *dtls_place_of(server, old[i]->id) = old[i];
    free(old);
}

dtls_connection *dtls_connection_new(dtls_server *server)
{
    dtls_connection *self = memory_new(1, sizeof *self);
    if (++server->id_count > server->id_places / 2)
        double_places(server);
    while (self->id == 0 || *dtls_place_of(server, self->id))
        random_secure(&self->id, sizeof self->id);
    *dtls_place_of(server, self->id) = self;

    mbedtls_ssl_init(&self->ssl);
    if (mbedtls_ssl_setup(&self->ssl, &server->config) != 0) {
        log_error("out of memory");
        abort();
    }
    mbedtls_ssl_set_user_data_p(&self->ssl, self);
    mbedtls_ssl_set_bio(&self->ssl, server, send_datagram, read_input, NULL);
    mbedtls_ssl_set_timer_cb(&self->ssl, NULL, ignore_timer, timer_never_expires);
    return self;
}

void dtls_connection_free(dtls_server *server, dtls_connection *self)
{
    dtls_connection_list(self, NULL);
    *dtls_place_of(server, self->id) = NULL;
    server->id_count--;
    mbedtls_ssl_free(&self->ssl);
    free(self);
}

dtls_connection *dtls_connection_by_id(const dtls_server *server, uint32_t id)
{
    dtls_connection *found = *dtls_place_of(server, id);
    return found && found->id == id && found != server->greeter ? found : NULL;
}

dtls_connection *dtls_connection_at(dtls_connection *table, const peer_address *peer)
{
    dtls_connection *found;
    HASH_FIND(hh, table, peer, sizeof *peer, found);
    return found;
}

void dtls_connection_list(dtls_connection *self, dtls_connection **table)
{
    if (self->listed_in)
        HASH_DELETE(hh, *self->listed_in, self);
    self->listed_in = table;
    if (table)
        HASH_ADD(hh, *table, path.peer, sizeof self->path.peer, self);
}
