#include "agent/state/state_files.h"

#include "common/base/file.h"
#include "common/base/log.h"
#include "common/record/message.h"
#include "proto/agent_state.pb-c.h"

#include <string.h>
#include <unistd.h>

enum { STATE_VERSION = 1, STATE_MAX_SIZE = 65536 };

state_place state_place_of(const agent_config *config)
{
    buffer identity = {0};
    buffer_printf(&identity, "%s:%u:", config->name, config->key.generation);
    buffer_append(&identity, config->key.secret, config->key.size);
    state_place place = {text_format("%s.state", config->spool_path),
                         hash_bytes(buffer_bytes(&identity))};
    buffer_free(&identity);
    return place;
}

/* Each of the messages starts with it. */
static uint32_t version_of(const ProtobufCMessage *message)
{
    uint32_t version;
    memcpy(&version, (const char *)message + message->descriptor->fields[0].offset, sizeof version);
    return version;
}

static void *load(const state_place *place, const char *name,
                  const ProtobufCMessageDescriptor *type)
{
    char *path = text_format("%s/%s", place->folder, name);
    buffer content = {0};
    error err;
    ProtobufCMessage *message = NULL;
    if (access(path, F_OK) == 0) {
        if (!file_read(path, STATE_MAX_SIZE, &content, &err))
            log_warning("%s", err.text);
        else if (!(message = protobuf_c_message_unpack(type, NULL, content.size, content.data)))
            log_warning("%s: damaged, and ignored", path);
    }
    if (message && version_of(message) > STATE_VERSION) {
        log_warning("%s: has format version %u, and this program knows up to %d; ignored", path,
                    version_of(message), STATE_VERSION);
        protobuf_c_message_free_unpacked(message, NULL);
        message = NULL;
    }
    buffer_free(&content);
    free(path);
    return message;
}

static bool save(const state_place *place, const char *name, const ProtobufCMessage *message,
                 error *err)
{
    char *path = text_format("%s/%s", place->folder, name);
    buffer content = {0};
    message_append(message, &content);
    bool ok = folder_create(place->folder, err) && file_replace(path, buffer_bytes(&content), err);
    buffer_free(&content);
    free(path);
    return ok;
}

static bool is_ours(const state_place *place, ProtobufCBinaryData enrolment)
{
    return bytes_equal(from_binary(enrolment), hash_view(&place->enrolment));
}

bool key_from(uint32_t generation, bytes secret, vehicle_key *key)
{
    if (secret.size < KEY_MIN_SIZE || secret.size > KEY_MAX_SIZE)
        return false;
    *key = (vehicle_key){generation, secret.size};
    memcpy(key->secret, secret.data, secret.size);
    return true;
}

keyring state_load_keys(const state_place *place, const vehicle_key *enrolled)
{
    keyring ring = {{*enrolled}};
    State__Keys *saved = load(place, "keys", &state__keys__descriptor);
    if (saved) {
        size_t count =
            is_ours(place, saved->enrolment) ? MIN(saved->n_keys, COUNT_OF(ring.keys)) : 0;
        for (size_t i = 0; i < count; i++)
            ring.count += key_from(saved->keys[i]->generation, from_binary(saved->keys[i]->secret),
                                   &ring.keys[ring.count]);
        state__keys__free_unpacked(saved, NULL);
    }
    ring.count = MAX(ring.count, 1);
    return ring;
}

bool state_save_keys(const state_place *place, const keyring *keys, error *err)
{
    State__Keys__Key items[COUNT_OF(keys->keys)], *pointers[COUNT_OF(keys->keys)];
    for (size_t i = 0; i < keys->count; i++) {
        state__keys__key__init(pointers[i] = &items[i]);
        items[i].generation = keys->keys[i].generation;
        items[i].secret = to_binary((bytes){keys->keys[i].secret, keys->keys[i].size});
    }
    State__Keys saved = STATE__KEYS__INIT;
    saved.version = STATE_VERSION;
    saved.enrolment = to_binary(hash_view(&place->enrolment));
    saved.keys = pointers;
    saved.n_keys = keys->count;
    return save(place, "keys", &saved.base, err);
}

static config_name name_from(ProtobufCBinaryData saved)
{
    config_name name = {0};
    name.is_set = hash_from(from_binary(saved), &name.hash);
    return name;
}

rollout state_load_orders(const state_place *place, uint64_t *capture_order)
{
    rollout configs = {0};
    State__Orders *saved = load(place, "orders", &state__orders__descriptor);
    if (saved && is_ours(place, saved->enrolment)) {
        configs = (rollout){name_from(saved->good), name_from(saved->trial),
                            name_from(saved->refused), saved->trial_starts};
        error_set(&configs.refusal, "%s", saved->refusal);
        *capture_order = saved->capture_order;
    }
    if (saved)
        state__orders__free_unpacked(saved, NULL);
    return configs;
}

bool state_save_orders(const state_place *place, const rollout *configs, uint64_t capture_order,
                       error *err)
{
    State__Orders saved = STATE__ORDERS__INIT;
    saved.version = STATE_VERSION;
    saved.enrolment = to_binary(hash_view(&place->enrolment));
    saved.good = to_binary(config_name_view(&configs->good));
    saved.trial = to_binary(config_name_view(&configs->trial));
    saved.trial_starts = configs->trial_starts;
    saved.refused = to_binary(config_name_view(&configs->refused));
    saved.refusal = (char *)configs->refusal.text;
    saved.capture_order = capture_order;
    return save(place, "orders", &saved.base, err);
}

content_hash state_load_queries(const state_place *place)
{
    content_hash held = {0};
    State__Queries *saved = load(place, "query-orders", &state__queries__descriptor);
    if (saved && is_ours(place, saved->enrolment))
        hash_from(from_binary(saved->held), &held);
    if (saved)
        state__queries__free_unpacked(saved, NULL);
    return held;
}

bool state_save_queries(const state_place *place, const content_hash *held, error *err)
{
    State__Queries saved = STATE__QUERIES__INIT;
    saved.version = STATE_VERSION;
    saved.enrolment = to_binary(hash_view(&place->enrolment));
    saved.held = to_binary(hash_view(held));
    return save(place, "query-orders", &saved.base, err);
}

budget state_load_budget(const state_place *place)
{
    budget spent = {0};
    State__Budget *saved = load(place, "budget", &state__budget__descriptor);
    if (saved) {
        spent = (budget){CLAMP(saved->utc_us, 0, TIME_LIMIT_US), saved->used};
        state__budget__free_unpacked(saved, NULL);
    }
    return spent;
}

bool state_save_budget(const state_place *place, const budget *spent, error *err)
{
    State__Budget saved = STATE__BUDGET__INIT;
    saved.version = STATE_VERSION;
    saved.utc_us = spent->utc_us;
    saved.used = spent->used;
    return save(place, "budget", &saved.base, err);
}
