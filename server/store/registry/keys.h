/* Vehicles' keys.
 *
 * A key is known by (name, generation), and no such pair is ever issued twice. The name is the
 * vehicle's at the time, so neither a rename nor a new vehicle under the old name disturbs it. A
 * vehicle has one current key, or none once revoked, and during a rotation also a next one.
 */
#pragma once

#include "server/store/registry.h"

typedef struct {
    uint32_t vehicle;
    char name[NAME_SIZE];
    uint32_t generation;
    bool is_next;
    uint8_t secret[KEY_MAX_SIZE];
    size_t size;
} key_info;

/* A current or next key. */
registry_result registry_find_key(registry *self, const char *name, uint32_t generation,
                                  key_info *key, error *err);
registry_result registry_current_key(registry *self, uint32_t vehicle, key_info *key, error *err);
registry_result registry_next_key(registry *self, uint32_t vehicle, key_info *key, error *err);

/* Each retires all the vehicle's keys at once. */
registry_result registry_revoke(registry *self, uint32_t vehicle, error *err);
registry_result registry_replace_key(registry *self, const vehicle_info *vehicle, error *err);

/* Gives a next key to those of the vehicles that are neither revoked nor have one. Both keys hold
 * until the vehicle is heard under the next: see registry_note_reports. */
registry_result registry_rotate_keys(registry *self, const uint32_t *vehicles, size_t count,
                                     error *err);
