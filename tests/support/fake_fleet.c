#include "tests/support/fake_fleet.h"

#include "common/base/memory.h"
#include "common/record/message.h"

#include <string.h>

link_key fake_key(uint32_t vehicle, uint32_t generation)
{
    link_key key = {.generation = generation, .size = KEY_MIN_SIZE};
    memset(key.secret, (int)(vehicle + generation), key.size);
    return key;
}

static bool key_is_valid(void *context, uint32_t vehicle, uint32_t generation)
{
    return generation > ((fake_fleet *)context)->retired_through[vehicle];
}

static bool find_key(void *context, const char *name, uint32_t generation, uint32_t *vehicle,
                     link_key *key, error *why)
{
    if (strcmp(name, UNDECIDED_NAME) == 0)
        return false;
    *vehicle = name[0] == 'v' ? (uint32_t)strtoul(name + 1, NULL, 10) : 0;
    if (*vehicle == 0 || *vehicle >= FAKE_VEHICLES || !key_is_valid(context, *vehicle, generation))
        return error_set(why, "no such key");
    *key = fake_key(*vehicle, generation);
    return true;
}

static void connected(void *context, uint32_t vehicle, uint32_t generation)
{
    ((fake_fleet *)context)->retired_through[vehicle] = generation - 1;
}

static void find_orders(void *context, uint32_t vehicle, link_orders *orders)
{
    (void)vehicle;
    *orders = ((fake_fleet *)context)->orders;
}

static void report_running(void *context, uint32_t vehicle, const link_running *running)
{
    (void)vehicle;
    ((fake_fleet *)context)->running = *running;
}

static bool has_catalog(void *context, uint32_t vehicle, const content_hash *hash)
{
    (void)vehicle;
    return hash_equal(hash, &((fake_fleet *)context)->catalog);
}

static uint32_t read_item(void *context, uint32_t vehicle, const content_hash *hash,
                          uint32_t offset, buffer *piece)
{
    (void)vehicle;
    bytes item = ((fake_fleet *)context)->item;
    content_hash known = hash_bytes(item);
    if (!hash_equal(hash, &known))
        return 0;
    if (offset < item.size)
        buffer_append(piece, item.data + offset, MIN(item.size - offset, (size_t)PIECE_MAX_DATA));
    return (uint32_t)item.size;
}

static server_load measure_load(void *context)
{
    return (server_load){.lacks_room = ((fake_fleet *)context)->is_full};
}

static void defer_applications(void *context, bool defer)
{
    (void)context, (void)defer;
}

fleet_hooks fake_fleet_hooks(fake_fleet *self)
{
    return (fleet_hooks){self,           find_key,    connected, key_is_valid, find_orders,
                         report_running, has_catalog, read_item, measure_load, defer_applications};
}

static bytes pack(const Wire__Record *record, buffer *out)
{
    buffer_clear(out);
    message_append(&record->base, out);
    return buffer_bytes(out);
}

bytes fake_record(buffer *out, unsigned lane, uint64_t number)
{
    static const uint8_t SAMPLES[300];
    Wire__Record record = WIRE__RECORD__INIT;
    record.lane = (Wire__Lane)lane;
    record.number = number;
    record.body_case = WIRE__RECORD__BODY_SAMPLES;
    record.samples = to_binary((bytes){SAMPLES, 1 + (size_t)(number * 37 % sizeof SAMPLES)});
    return pack(&record, out);
}

bytes fake_absent(buffer *out, uint64_t first, uint64_t count, uint64_t items)
{
    Wire__Absent absent = WIRE__ABSENT__INIT;
    absent.count = count;
    absent.items = items;
    Wire__Record record = WIRE__RECORD__INIT;
    record.number = first;
    record.body_case = WIRE__RECORD__BODY_ABSENT;
    record.absent = &absent;
    return pack(&record, out);
}
