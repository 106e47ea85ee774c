/* Who drives and what is set, as applications look it up. Settings are held in memory; assignments
 * are one indexed read of the register. Safe from any thread.
 *
 * A vehicle's own value goes before its groups', in the order of their names, and theirs before the
 * fleet's.
 */
#pragma once

#include "server/apps/environment.h"
#include "server/store/registry/settings.h"

typedef struct directory directory;

/* Borrows the register. */
directory *directory_open(registry *source, error *err);
void directory_close(directory *self);

app_directory directory_for_apps(directory *self);

/* After a change of settings, or of a vehicle's groups. */
bool directory_reload(directory *self, error *err);
/* After a change of assignments. */
void directory_touch(directory *self);

/* The row that holds for the vehicle at that time; false where the setting has its fallback. */
bool directory_find(directory *self, uint32_t vehicle, int64_t time_us, const char *name,
                    setting_row *found);
/* Whether the target has any value of that name. */
bool directory_has(directory *self, const config_target *target, const char *name);

/* The applications' settings, and this one. NULL past the last. */
extern const app_setting WITHHOLD_OFF_DUTY;
const app_setting *directory_setting_at(size_t index);
