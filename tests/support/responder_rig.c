#include "tests/support/responder_rig.h"

#include "common/record/message.h"
#include "tests/support/unit.h"

responder_rig rig;

static const peer_address PEER = {.port = 40000};

static bool load_nothing(void *context, uint32_t vehicle, uint64_t epoch, buffer *saved)
{
    (void)context, (void)vehicle, (void)epoch, (void)saved;
    return true;
}

static size_t keep_message(void *context, void *connection, bytes message)
{
    (void)context, (void)connection;
    buffer copy = {0};
    buffer_append(&copy, message.data, message.size);
    array_push(&rig.sent, copy);
    return message.size;
}

static void count_hang_up(void *context, void *connection, bool tell_peer)
{
    (void)context, (void)connection;
    rig.hang_ups++;
    rig.farewells += tell_peer;
}

static void forget_sent(void)
{
    while (rig.sent.count > 0)
        buffer_free(&rig.sent.items[--rig.sent.count]);
}

int rig_start(void **state)
{
    (void)state;
    rig = (responder_rig){.now = {SECOND_US, 1700000000 * SECOND_US}};
    rig.hooks = fake_fleet_hooks(&rig.fleet);
    rig.marks = mark_table_new((mark_storage){.load = load_nothing});
    message_channel channel = {keep_message, count_hang_up};
    rig.responder = responder_new(&rig.hooks, rig.marks, channel, &rig.counters);
    return 0;
}

int rig_stop(void **state)
{
    (void)state;
    responder_free(rig.responder);
    mark_table_free(rig.marks);
    forget_sent();
    free(rig.sent.items);
    free(rig.journaled.items);
    arena_free(&rig.memory);
    return 0;
}

session *rig_session(uint32_t vehicle, uint32_t generation)
{
    return links_open(responder_links(rig.responder), NULL, vehicle, generation, &PEER, rig.now);
}

session *rig_connect(uint32_t vehicle, uint64_t epoch)
{
    session *opened = rig_session(vehicle, 1);
    Wire__Hello hello = WIRE__HELLO__INIT;
    hello.protocol = PROTOCOL_VERSION;
    hello.epoch = epoch;
    Wire__Upload upload = WIRE__UPLOAD__INIT;
    upload.hello = &hello;
    upload.running = &(Wire__Running)WIRE__RUNNING__INIT;
    rig_post(opened, &upload);
    assert_non_null(rig_reply());
    return opened;
}

void rig_receive(session *from, bytes message)
{
    dtls_message received = {message, ++rig.sequence, message.size, &PEER};
    responder_receive(rig.responder, from, &received, rig.now);
}

void rig_post_bytes(session *from, uint8_t token, bytes payload)
{
    buffer message = {0};
    buffer_append(&message, (uint8_t[]){token ? 0x51 : 0x50, 0x02, 0, 0, token}, token ? 5 : 4);
    buffer_append(&message, "\xFF", payload.size > 0);
    buffer_append(&message, payload.data, payload.size);
    rig_receive(from, buffer_bytes(&message));
    buffer_free(&message);
}

void rig_post(session *from, const Wire__Upload *upload)
{
    buffer payload = {0};
    message_append(&upload->base, &payload);
    rig_post_bytes(from, 0, buffer_bytes(&payload));
    buffer_free(&payload);
}

void rig_post_record(session *from, unsigned lane, uint64_t number, uint32_t ask)
{
    buffer record = {0};
    Wire__Upload upload = WIRE__UPLOAD__INIT;
    upload.records = (ProtobufCBinaryData[]){to_binary(fake_record(&record, lane, number))};
    upload.n_records = 1;
    upload.ask = ask;
    rig_post(from, &upload);
    buffer_free(&record);
}

void rig_commit(bool succeeds)
{
    forget_sent();
    const entry_list *records = responder_records(rig.responder);
    for (size_t i = 0; succeeds && i < records->count; i++) {
        journal_entry entry = records->items[i];
        entry.payload.data = memcpy(arena_take(&rig.memory, entry.payload.size), entry.payload.data,
                                    entry.payload.size);
        array_push(&rig.journaled, entry);
    }
    (succeeds ? mark_table_keep : mark_table_rollback)(rig.marks);
    responder_answer(rig.responder, succeeds, rig.now);
}

Wire__Reply *rig_parse(size_t index, uint8_t *token)
{
    const buffer *message = &rig.sent.items[index];
    assert_int_equal(message->data[1], 0x44);
    size_t token_size = message->data[0] & 0x0F, start = MIN(5 + token_size, message->size);
    *token = token_size ? message->data[4] : 0;
    assert_in_range(message->size - start, 0, PAYLOAD_MAX_SIZE);
    ProtobufCAllocator allocator = arena_allocator(&rig.memory);
    Wire__Reply *reply =
        wire__reply__unpack(&allocator, message->size - start, message->data + start);
    assert_non_null(reply);
    return reply;
}

Wire__Reply *rig_reply(void)
{
    rig_commit(true);
    assert_in_range(rig.sent.count, 0, 1);
    return rig.sent.count ? rig_parse(0, &(uint8_t){0}) : NULL;
}

Wire__Record *rig_journaled(size_t index)
{
    assert_in_range(index + 1, 1, rig.journaled.count);
    bytes payload = rig.journaled.items[index].payload;
    ProtobufCAllocator allocator = arena_allocator(&rig.memory);
    return wire__record__unpack(&allocator, payload.size, payload.data);
}
