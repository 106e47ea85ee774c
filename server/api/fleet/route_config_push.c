/* Takes a new config version, and chooses the vehicles that get it first. */
#include "common/base/base64.h"
#include "common/base/random.h"
#include "server/api/fleet/target.h"
#include "server/api/routes.h"
#include "server/cluster/calls/survey.h"
#include "server/fleet/config_bundle.h"
#include "server/news.h"
#include "server/text/json_values.h"

#include <string.h>

enum { MAX_TRY_NAMES = 1000 };

typedef struct {
    request *call;
    const services *parts;
    config_bundle bundle;
    config_target target;
    const char *note;
    json_int_t first;
    json_t *try_names;
    int dry_run;
    id_list takers; /* those of the target for which no more specific config holds */
    size_t overridden;
    id_list trial;
} push;

static bool read_files(push *self, json_t *files)
{
    if (files && (!json_is_object(files) || json_object_size(files) > BUNDLE_MAX_FILES))
        return reply_error(self->call, HTTP_BAD_REQUEST, "files: expected an object of at most %d",
                           BUNDLE_MAX_FILES);
    const char *name = NULL;
    json_t *content = NULL;
    json_object_foreach (files, name, content) {
        bundle_file *file = &self->bundle.files[self->bundle.file_count++];
        file->name = name;
        if (strlen(name) > BUNDLE_MAX_FILE_NAME)
            return reply_error(self->call, HTTP_BAD_REQUEST,
                               "files: a name is longer than %d bytes", BUNDLE_MAX_FILE_NAME);
        if (!json_is_string(content) || !base64_decode(json_string_value(content), &file->content))
            return reply_error(self->call, HTTP_BAD_REQUEST, "files: %s: expected base64", name);
    }
    return true;
}

static bool read_request(push *self)
{
    target_fields fields = {0};
    json_t *files = NULL;
    /* clang-format off */
    return request_unpack(self->call, "{ss s?s s?o s?s s?s s?b s?I s?o s?s s?b !}",
               "ini", &self->bundle.ini,
               "name", &self->bundle.name,
               "files", &files,
               "vehicle", &fields.vehicle,
               "group", &fields.group,
               "all", &fields.all,
               "first", &self->first,
               "try", &self->try_names,
               "note", &self->note,
               "dry_run", &self->dry_run) &&
           request_target(self->call, &fields, &self->target) && read_files(self, files);
    /* clang-format on */
}

static bool check_and_pack(push *self)
{
    uint64_t nonce = 0;
    random_secure(&nonce, sizeof nonce);
    error err;
    return (bundle_check(&self->bundle, &err) && bundle_pack(&self->bundle, nonce | 1, &err)) ||
           reply_error(self->call, HTTP_BAD_REQUEST, "%s", err.text);
}

static int specificity(const config_target *target)
{
    return target->vehicle ? 2 : *target->group ? 1 : 0;
}

static bool find_takers(push *self)
{
    id_list members = {0};
    bool ok = request_target_vehicles(self->call, &self->target, &members);
    for (size_t i = 0; ok && i < members.count; i++) {
        config_version now;
        error ignored;
        if (registry_wanted_config(self->parts->registry, members.items[i], &now, &ignored) ==
                REGISTRY_OK &&
            specificity(&now.target) > specificity(&self->target))
            self->overridden++;
        else
            array_push(&self->takers, members.items[i]);
    }
    free(members.items);
    return ok;
}

static bool holds(const id_list *list, uint32_t id)
{
    for (size_t i = 0; i < list->count; i++)
        if (list->items[i] == id)
            return true;
    return false;
}

static bool add_to_trial(push *self, const char *name)
{
    vehicle_info vehicle;
    if (!name)
        return reply_error(self->call, HTTP_BAD_REQUEST, "try: expected a list of names");
    if (!request_vehicle(self->call, name, &vehicle))
        return false;
    if (!holds(&self->takers, vehicle.id))
        return reply_error(self->call, HTTP_CONFLICT,
                           "%s would not get this config: it is outside the target, revoked, or "
                           "under a more specific config",
                           vehicle.name);
    if (!holds(&self->trial, vehicle.id))
        array_push(&self->trial, vehicle.id);
    return true;
}

typedef struct {
    int64_t last_heard_us;
    uint32_t id;
} candidate;

static int by_latest_heard(const void *left, const void *right)
{
    const candidate *a = left, *b = right;
    if (a->last_heard_us != b->last_heard_us)
        return a->last_heard_us > b->last_heard_us ? -1 : 1;
    return a->id < b->id ? -1 : 1;
}

/* Those heard last are on the road, and so will answer soonest. */
static void add_latest_heard(push *self)
{
    candidate *ranked = memory_new(self->takers.count, sizeof *ranked);
    for (size_t i = 0; i < self->takers.count; i++) {
        link_status link = survey_link(self->parts, self->takers.items[i]);
        ranked[i] = (candidate){link.last_heard_us, self->takers.items[i]};
    }
    qsort(ranked, self->takers.count, sizeof *ranked, by_latest_heard);
    for (size_t i = 0; i < MIN(self->takers.count, (size_t)self->first); i++)
        array_push(&self->trial, ranked[i].id);
    free(ranked);
}

static bool choose_trial(push *self)
{
    if (self->first < 0 || (self->try_names && (self->first || !json_array_size(self->try_names))))
        return reply_error(self->call, HTTP_BAD_REQUEST,
                           "expected either first, a number, or try, a list of names");
    if (json_array_size(self->try_names) > MAX_TRY_NAMES)
        return reply_error(self->call, HTTP_BAD_REQUEST,
                           "try: expected at most %d names; first takes any number", MAX_TRY_NAMES);
    if (self->first && !self->takers.count)
        return reply_error(self->call, HTTP_CONFLICT,
                           "no vehicle can try it: each is under a more specific config");
    if (self->first)
        add_latest_heard(self);
    for (size_t i = 0; i < json_array_size(self->try_names); i++)
        if (!add_to_trial(self, json_string_value(json_array_get(self->try_names, i))))
            return false;
    return true;
}

static bool store(push *self, uint32_t *version)
{
    bytes items[1 + BUNDLE_MAX_FILES];
    for (size_t i = 0; i <= self->bundle.file_count; i++)
        items[i] = buffer_bytes(&self->bundle.items[i]);
    config_draft draft = {.items = items,
                          .item_count = 1 + self->bundle.file_count,
                          .target = self->target,
                          .trial = self->trial.items,
                          .trial_count = self->trial.count,
                          .note = self->note,
                          .author = request_token(self->call)->person};
    error err;
    if (!reply_unless_ok(
            self->call,
            registry_add_config(self->parts->registry, &draft, clock_utc_us(), version, &err),
            &err))
        return false;
    news_announce_orders(self->parts, self->target.vehicle ? self->target.vehicle : EVERY_VEHICLE);
    return true;
}

static json_t *outcome_json(const push *self, uint32_t version)
{
    json_t *trial = json_array(), *warnings = json_array();
    for (size_t i = 0; i < self->trial.count; i++) {
        vehicle_info vehicle = {0};
        registry_get_vehicle(self->parts->registry, self->trial.items[i], &vehicle, &(error){0});
        json_array_append_new(trial, json_text(vehicle.name));
    }
    for (size_t i = 0; i < self->bundle.warnings.count; i++)
        json_array_append_new(warnings, json_text(self->bundle.warnings.items[i]));
    if (self->overridden)
        json_array_append_new(warnings,
                              json_sprintf("%zu of the target's vehicles stay under a more "
                                           "specific config",
                                           self->overridden));
    size_t size = 0;
    for (size_t i = 0; i <= self->bundle.file_count; i++)
        size += self->bundle.items[i].size;
    return json_pack("{so so so so so}", "version", version ? json_count(version) : json_null(),
                     "vehicles", json_count(self->takers.count), "trial", trial, "download_bytes",
                     json_count(size), "warnings", warnings);
}

void route_push_config(request *call)
{
    push self = {call, request_services(call), .bundle.name = "config", .note = ""};
    uint32_t version = 0;
    if (read_request(&self) && check_and_pack(&self) && find_takers(&self) && choose_trial(&self) &&
        (self.dry_run || store(&self, &version)))
        reply_json(call, version ? HTTP_CREATED : HTTP_OK, outcome_json(&self, version));
    bundle_free(&self.bundle);
    free(self.takers.items);
    free(self.trial.items);
}
