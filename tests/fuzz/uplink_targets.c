/* The layers between a datagram and the journal, and the way back. Each input is a list of parts.
 */
#include "agent/uplink/exchange.h"
#include "common/record/message.h"
#include "server/ingest/dtls_record.h"
#include "tests/fuzz/inputs.h"
#include "tests/fuzz/targets.h"
#include "tests/support/dtls_peer.h"
#include "tests/support/responder_rig.h"

#include <assert.h>

static void append_message(buffer *input, bytes head, const ProtobufCMessage *message)
{
    buffer part = {0};
    buffer_append(&part, head.data, head.size);
    message_append(message, &part);
    append_part(input, buffer_bytes(&part));
    buffer_free(&part);
}

void seed_datagrams(unsigned seed, buffer *input)
{
    static const uint8_t WITH_ID[26] = {DTLS_WITH_ID, 0xFE, 0xFD, 0, 1, [11] = 1, [16] = 9};
    static const uint8_t ALERT[] = {DTLS_ALERT, 0xFE, 0xFD, [12] = 2, 2, 40};
    dtls_peer *peer =
        dtls_peer_new("v1", fake_key(1, 1), MBEDTLS_TLS_PSK_WITH_AES_128_CCM_8, seed % 2, 1);
    append_part(input, buffer_bytes(&peer->sent.items[0]));
    append_part(input, seed % 2 ? (bytes){WITH_ID, sizeof WITH_ID} : (bytes){ALERT, sizeof ALERT});
    dtls_peer_free(peer);
}

static void *refuse_connection(void *context, dtls_connection *connection, uint32_t vehicle,
                               uint32_t generation, const peer_address *peer)
{
    (void)context, (void)connection, (void)vehicle, (void)generation, (void)peer;
    assert(!"a handshake was finished without the key");
    return NULL;
}

static void count_sent(void *context, const datagram_path *path, bytes datagram)
{
    (void)path;
    *(size_t *)context += datagram.size;
}

/* From a stranger, who must never get more bytes than it sent. */
bool fuzz_datagrams(bytes input)
{
    fake_fleet fleet = {0};
    fleet_hooks hooks = fake_fleet_hooks(&fleet);
    ingest_counters counters = {0};
    size_t answered = 0, size = input.size;
    dtls_server *server = dtls_server_new(&hooks, (dtls_hooks){refuse_connection},
                                          (datagram_sink){count_sent, &answered}, &counters);
    for (bytes part; take_part(&input, &part);)
        dtls_server_receive(server, &(datagram_path){.peer.port = 1}, part, SECOND_US);
    assert(answered <= size && dtls_server_pending(server) == 0);
    dtls_server_free(server);
    return answered > 0;
}

void seed_requests(unsigned seed, buffer *input)
{
    static uint8_t hash[sizeof(content_hash)];
    ProtobufCBinaryData named = {sizeof hash, hash};
    bytes post = {(const uint8_t[]){seed % 2 ? 0x41 : 0x51, 2, 0, 1, 7, 0xFF}, 6};
    Wire__Hello hello = WIRE__HELLO__INIT;
    Wire__Onboard onboard = WIRE__ONBOARD__INIT;
    Wire__Running running = WIRE__RUNNING__INIT;
    Wire__Fetch fetch = WIRE__FETCH__INIT;
    Wire__Upload opening = WIRE__UPLOAD__INIT, upload = WIRE__UPLOAD__INIT;
    hello.protocol = PROTOCOL_VERSION;
    hello.epoch = RIG_EPOCH;
    onboard.queries = onboard.verdicts = fetch.hash = running.config = named;
    running.catalogs = &named;
    running.n_catalogs = 1;
    running.onboard = &onboard;
    opening.hello = &hello;
    opening.running = &running;
    append_message(input, post, &opening.base);

    buffer record = {0}, absent = {0};
    upload.records = (ProtobufCBinaryData[]){to_binary(fake_record(&record, seed % 5, 1 + seed)),
                                             to_binary(fake_absent(&absent, 40, 5, 9))};
    upload.n_records = 2;
    upload.ask = seed;
    upload.epoch = seed % 3;
    upload.want_time = true;
    upload.fetch = seed % 4 ? NULL : &fetch;
    append_message(input, post, &upload.base);
    buffer_free(&record);
    buffer_free(&absent);
}

/* CoAP messages from a vehicle that has its key. */
bool fuzz_requests(bytes input)
{
    static const uint8_t ITEM[3000];
    rig_start(NULL);
    rig.fleet.item = (bytes){ITEM, sizeof ITEM};
    session *from = rig_session(1, 1);
    for (bytes part; !rig.hang_ups && take_part(&input, &part);) {
        rig_receive(from, part);
        if (part.size % 2 == 0 || input.size == 0)
            rig_commit(input.size % 7 != 1);
        rig.now.steady_us += 300 * MILLISECOND_US;
    }
    rig_commit(true);
    bool accepted = rig.journaled.count > 0 || rig.sent.count > 0;
    rig_stop(NULL);
    return accepted;
}

void seed_replies(unsigned seed, buffer *input)
{
    Wire__Welcome welcome = WIRE__WELCOME__INIT;
    Wire__Pacing pace = WIRE__PACING__INIT;
    Wire__Mark mark = WIRE__MARK__INIT;
    Wire__Reply reply = WIRE__REPLY__INIT;
    welcome.protocol = PROTOCOL_VERSION;
    reply.welcome = &welcome;
    append_message(input, (bytes){0}, &reply.base);
    pace.min_flush_ms = pace.pause_ms = seed * 100;
    mark.through = 1 + seed;
    mark.lane = seed % 3;
    mark.runs = (uint64_t[]){2, 3, 1, 1};
    mark.n_runs = 4;
    reply.marks = &(Wire__Mark *){&mark};
    reply.n_marks = 1;
    reply.pacing = seed % 2 ? &pace : NULL;
    append_message(input, (bytes){0}, &reply.base);
}

enum { SPOOLED_RECORDS = 40 };

static uint64_t load_record(void *context, stream_id stream, uint64_t number, buffer *record)
{
    (void)context;
    assert(number >= 1 && number <= SPOOLED_RECORDS);
    buffer made = {0};
    fake_record(&made, stream.lane, number);
    buffer_append(record, made.data, made.size);
    buffer_free(&made);
    return number;
}

static void note_mark(void *context, stream_id stream, uint64_t through)
{
    (void)context, (void)stream;
    assert(through <= SPOOLED_RECORDS);
}

/* What a vehicle may be answered. */
bool fuzz_replies(bytes input)
{
    exchange *link = exchange_new(RIG_EPOCH, (record_store){load_record, note_mark});
    for (unsigned lane = 0; lane < 3; lane++)
        exchange_offer(link, (stream_id){RIG_EPOCH, lane}, 0, SPOOLED_RECORDS);
    exchange_set_running(link, &(Wire__Running)WIRE__RUNNING__INIT);
    exchange_connect(link);
    bool accepted = true;
    uint8_t token = 0;
    int64_t now_us = 0;
    for (bytes part; accepted && take_part(&input, &part);) {
        for (exchange_post post; exchange_next(link, now_us, &post);) {
            assert(post.payload.size <= PAYLOAD_MAX_SIZE);
            token = post.token ? post.token : token;
        }
        Wire__Reply *reply = wire__reply__unpack(NULL, part.size, part.data);
        now_us += 700 * MILLISECOND_US;
        if ((accepted = reply != NULL))
            exchange_receive(link, now_us, token, reply);
        wire__reply__free_unpacked(reply, NULL);
        exchange_due_us(link);
    }
    exchange_free(link);
    return accepted;
}
