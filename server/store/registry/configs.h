/* Remote configs: numbered versions, each for one vehicle, one group or the whole fleet.
 *
 * A vehicle should run the version whose target is the most specific, and of those the newest. A
 * version on trial counts only for its trial's vehicles, and a reverted one for none; so reverting
 * uncovers whatever held before.
 */
#pragma once

#include "common/base/memory.h"
#include "server/store/registry.h"

enum { NOTE_SIZE = 201 };

/* On disk: never renumbered. */
typedef enum { CONFIG_REVERTED = 0, CONFIG_TRIAL = 1, CONFIG_ACTIVE = 2 } config_stage;

/* With neither, the whole fleet. */
typedef struct {
    uint32_t vehicle;
    char group[NAME_SIZE];
} config_target;

typedef struct {
    uint32_t version;  /* from 1 */
    content_hash hash; /* of its Config item */
    config_target target;
    config_stage stage;
    char note[NOTE_SIZE], author[NAME_SIZE];
    int64_t created_us;
} config_version;

typedef ARRAY(config_version) config_list;

typedef struct {
    const bytes *items; /* the Config, which no other version may have, and then its files */
    size_t item_count;
    config_target target;
    const uint32_t *trial; /* the vehicles that get it first; with none, all get it at once */
    size_t trial_count;
    const char *note, *author;
} config_draft;

registry_result registry_add_config(registry *self, const config_draft *draft, int64_t now_us,
                                    uint32_t *version, error *err);
/* To CONFIG_ACTIVE or CONFIG_REVERTED, from any stage. */
registry_result registry_stage_config(registry *self, uint32_t version, config_stage stage,
                                      error *err);
/* Reverts every version that has just this target. */
registry_result registry_clear_configs(registry *self, const config_target *target, error *err);

registry_result registry_get_config(registry *self, uint32_t version, config_version *config,
                                    error *err);
registry_result registry_find_config(registry *self, const content_hash *hash,
                                     config_version *config, error *err);
/* The one that the vehicle should run. */
registry_result registry_wanted_config(registry *self, uint32_t vehicle, config_version *config,
                                       error *err);
/* Appends them all, oldest first. */
registry_result registry_list_configs(registry *self, config_list *configs, error *err);

/* Appends up to `max_size` bytes of one of a version's items, from `offset` on. */
registry_result registry_read_item(registry *self, uint32_t version, const content_hash *hash,
                                   uint32_t offset, size_t max_size, buffer *part,
                                   uint32_t *whole_size, error *err);
