#include "server/sink/settings.h"

#include "common/signal/well_known.h"
#include "server/sink/members.h"
#include "server/sink/target.h"
#include "server/text/items.h"
#include "server/text/json_values.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

enum { MAX_NAME_LENGTH = 48, MIN_SECRET_PATH_LENGTH = 8 };

const char *family_name(sink_family family)
{
    return family == FAMILY_SINK ? "sink" : "notification rule";
}

static json_t *member_of(const sink_settings *self, const char *name)
{
    return json_object_get(self->json, name);
}

const char *settings_text(const sink_settings *self, const char *member, const char *fallback)
{
    const char *text = json_string_value(member_of(self, member));
    return text && *text ? text : fallback;
}

const char *settings_option(const sink_settings *self, const char *name, const char *fallback)
{
    const char *text = json_string_value(json_object_get(member_of(self, "options"), name));
    return text ? text : fallback;
}

/* It goes into paths, file names and metrics as it is. */
static bool read_name(sink_settings *self, error *err)
{
    self->name = settings_text(self, "name", "");
    bool ok = isalnum((uint8_t)*self->name) && strlen(self->name) <= MAX_NAME_LENGTH;
    for (const char *at = self->name; *at; at++)
        ok &= isalnum((uint8_t)*at) || *at == '-' || *at == '_';
    return ok || error_set(err, "name: expected up to %d letters, digits, \"-\" and \"_\"",
                           MAX_NAME_LENGTH);
}

static bool set_text(json_t *object, const char *member, const char *text)
{
    return !text || json_object_set_new(object, member, json_string(text)) == 0;
}

/* What the URL carries moves to members of its own, where it can be hidden. */
static bool read_url(sink_settings *self, sink_family family, error *err)
{
    const char *text = settings_text(self, "url", "");
    const url_scheme *scheme = NULL;
    self->target = target_find(family, text, &scheme, err);
    if (!self->target || !url_read(&self->url, text, scheme, err))
        return error_prefix(err, "url");
    if (self->url.hosts.count > 1 && !self->target->takes_many_hosts)
        return error_set(err, "url: %s takes one host", self->target->name);
    if (!set_text(self->json, "url", self->url.text) ||
        !set_text(self->json, "user", self->url.user) ||
        !set_text(self->json, "secret", self->url.secret))
        return error_set(err, "url: its user or password is not UTF-8");
    if (!member_of(self, "options"))
        json_object_set_new(self->json, "options", json_object());
    json_object_update(member_of(self, "options"), self->url.options);
    self->user = settings_text(self, "user", NULL);
    self->secret = settings_text(self, "secret", NULL);
    return members_check_options(self->target, member_of(self, "options"), err);
}

static name_patterns patterns_in(const json_t *list)
{
    const char **items = memory_new(json_array_size(list) + 1, sizeof *items);
    for (size_t i = 0; i < json_array_size(list); i++)
        items[i] = json_string_value(json_array_get(list, i));
    return (name_patterns){items, json_array_size(list)};
}

static bool read_filters(sink_settings *self, error *err)
{
    self->vehicles = member_of(self, "vehicles");
    self->groups = patterns_in(member_of(self, "groups"));
    self->signals = patterns_in(member_of(self, "signals"));
    self->types = patterns_in(member_of(self, "types"));
    const json_t *kinds = member_of(self, "kinds");
    for (size_t i = 0; i < json_array_size(kinds); i++) {
        int index;
        if (!parse_choice(json_string_value(json_array_get(kinds, i)), ITEM_KIND_NAMES, &index,
                          err))
            return error_prefix(err, "kinds");
        self->kinds |= 1u << (index + 1);
    }
    if (self->kinds == 0 && self->signals.count > 0)
        self->kinds = 1u << FEED_SAMPLES;
    if (json_array_size(kinds) == 0 && self->types.count > 0)
        self->kinds |= self->target->family == FAMILY_SINK
                           ? ~(1u | 1u << FEED_SAMPLES | 1u << FEED_HEALTH | 1u << FEED_REVISED)
                           : 1u << FEED_EVENT;
    if (self->kinds == 0 && self->target->family == FAMILY_SINK)
        self->kinds = ~1u;
    return true;
}

/* Where two signals have one path, the first keeps it, so that they stay apart. */
static void add_vss_paths(json_t *renames)
{
    for (const well_known_signal *known = WELL_KNOWN_SIGNALS; known->name; known++) {
        const well_known_signal *first = WELL_KNOWN_SIGNALS;
        while (strcmp(first->vss_path, known->vss_path) != 0)
            first++;
        if (first == known)
            set_text(renames, known->name, known->vss_path);
    }
}

static bool read_payload(sink_settings *self, error *err)
{
    self->renames = json_object();
    if (json_is_true(member_of(self, "vss")))
        add_vss_paths(self->renames);
    json_object_update(self->renames, member_of(self, "names"));
    int format;
    if (!parse_choice(settings_text(self, "format", "json"),
                      (const char *const[]){"json", "protobuf", NULL}, &format, err))
        return error_prefix(err, "format");
    self->as_protobuf = format == 1;
    return !self->as_protobuf || !self->target->is_json_only ||
           error_set(err, "format: %s takes only json", self->target->name);
}

sink_settings *settings_load(sink_family family, json_t *json, error *err)
{
    sink_settings *self = memory_new(1, sizeof *self);
    self->json = json;
    self->is_paused = json_is_true(member_of(self, "paused"));
    if (read_name(self, err) && read_url(self, family, err) && read_filters(self, err) &&
        read_payload(self, err) && (!self->target->check || self->target->check(self, err)))
        return self;
    settings_free(self);
    return NULL;
}

void settings_free(sink_settings *self)
{
    if (!self)
        return;
    url_free(&self->url);
    free((void *)self->groups.items);
    free((void *)self->signals.items);
    free((void *)self->types.items);
    json_decref(self->renames);
    json_decref(self->json);
    free(self);
}

/* A null removes, and what the API showed in place of a secret changes nothing. */
static void apply(json_t *whole, const char *key, json_t *value)
{
    if (json_is_null(value))
        json_object_del(whole, key);
    else if (!json_is_string(value) || !strstr(json_string_value(value), HIDDEN))
        json_object_set_new(whole, key, json_deep_copy(value));
}

static void merge(json_t *whole, json_t *changes)
{
    const char *key, *inner_key;
    json_t *value, *inner;
    json_object_foreach (changes, key, value) {
        if (!json_is_object(value))
            apply(whole, key, value);
        else if (!json_object_get(whole, key))
            json_object_set_new(whole, key, json_object());
        json_object_foreach (value, inner_key, inner)
            apply(json_object_get(whole, key), inner_key, inner);
    }
    json_object_del(whole, "type");
    json_object_del(whole, "status");
    json_object_del(whole, "from");
}

static bool number_vehicles(json_t *list, registry *names, error *err)
{
    for (size_t i = 0; i < json_array_size(list); i++) {
        const char *name = json_string_value(json_array_get(list, i));
        vehicle_info vehicle;
        if (name && registry_find_vehicle(names, name, &vehicle, err) != REGISTRY_OK)
            return false;
        if (name)
            json_array_set_new(list, i, json_integer(vehicle.id));
    }
    return true;
}

/* A misspelt group would leave the sink silent for ever. */
static bool check_groups(const json_t *list, registry *names, error *err)
{
    for (size_t i = 0; i < json_array_size(list); i++) {
        const char *name = json_string_value(json_array_get(list, i));
        if (registry_next_vehicle(names, "", name, &(vehicle_info){0}, err) == REGISTRY_NOT_FOUND)
            return error_set(err, "no vehicle is in the group \"%.100s\"", name);
    }
    return true;
}

static bool check_changes(const sink_settings *old, const json_t *changes, error *err)
{
    const char *name = json_string_value(json_object_get(changes, "name"));
    const char *url = json_string_value(json_object_get(changes, "url"));
    if (old && name && strcmp(name, old->name) != 0)
        return error_set(err, "name: it cannot be renamed; add another");
    return !url || !strstr(url, HIDDEN) || (old && strcmp(url, old->url.shown) == 0) ||
           error_set(err, "url: give the whole of it, without " HIDDEN);
}

static sink_settings *unless_secret_is_doubled(sink_settings *self, const json_t *changes,
                                               error *err)
{
    const char *secret = json_string_value(json_object_get(changes, "secret"));
    if (!self || !self->url.secret || !secret || !*secret || strstr(secret, HIDDEN))
        return self;
    error_format(err,
                 "url: has a secret before its @, and another is given; leave one out, or give "
                 "the user apart");
    settings_free(self);
    return NULL;
}

sink_settings *settings_change(sink_family family, const sink_settings *old, json_t *changes,
                               registry *names, error *err)
{
    if (!members_check(family, changes, err) || !check_changes(old, changes, err) ||
        !check_groups(json_object_get(changes, "groups"), names, err))
        return NULL;
    json_t *whole = old ? json_deep_copy(old->json) : json_object();
    merge(whole, changes);
    json_t *vehicles = json_incref(json_object_get(whole, "vehicles"));
    json_object_del(whole, "vehicles"); /* which may be ids by now */
    bool ok = members_check(family, whole, err) && number_vehicles(vehicles, names, err);
    json_object_set_new(whole, "vehicles", vehicles);
    if (ok)
        return unless_secret_is_doubled(settings_load(family, whole, err), changes, err);
    json_decref(whole);
    return NULL;
}

json_t *settings_show(const sink_settings *self, registry *names)
{
    json_t *shown = json_pack("{ss ss sb}", "name", self->name, "type", self->target->name,
                              "paused", self->is_paused);
    json_object_update_new(shown, json_deep_copy(self->json));
    json_object_set_new(shown, "url", json_text(self->url.shown));
    set_text(shown, "secret", self->secret ? HIDDEN : NULL);
    for (const target_option *option = self->target->options; option->name; option++)
        if (option->is_secret && settings_option(self, option->name, NULL))
            set_text(json_object_get(shown, "options"), option->name, HIDDEN);
    json_t *vehicles = json_object_get(shown, "vehicles");
    for (size_t i = 0; i < json_array_size(vehicles); i++) {
        vehicle_info vehicle;
        uint32_t id = (uint32_t)json_integer_value(json_array_get(vehicles, i));
        if (registry_get_vehicle(names, id, &vehicle, &(error){0}) == REGISTRY_OK)
            json_array_set_new(vehicles, i, json_text(vehicle.name));
    }
    return shown;
}

static void hide(error *err, const char *secret)
{
    if (!secret || !*secret)
        return;
    buffer safe = {0};
    const char *rest = err->text;
    for (const char *found; (found = strstr(rest, secret)); rest = found + strlen(secret))
        buffer_printf(&safe, "%.*s" HIDDEN, (int)(found - rest), rest);
    buffer_printf(&safe, "%s", rest);
    error_format(err, "%s", buffer_text(&safe));
    buffer_free(&safe);
}

void settings_hide_secrets(const sink_settings *self, error *err)
{
    hide(err, self->secret);
    for (const target_option *option = self->target->options; option->name; option++)
        hide(err, option->is_secret ? settings_option(self, option->name, NULL) : NULL);
    if (self->url.scheme->is_opaque && strlen(self->url.path) >= MIN_SECRET_PATH_LENGTH)
        hide(err, self->url.path);
}

bool settings_follow(const sink_settings *self, const vehicle_info *vehicle)
{
    for (size_t i = 0; i < json_array_size(self->vehicles); i++)
        if (json_integer_value(json_array_get(self->vehicles, i)) == vehicle->id)
            return true;
    for (size_t i = 0; i < self->groups.count; i++)
        for (size_t j = 0; j < vehicle->group_count; j++)
            if (strcasecmp(self->groups.items[i], vehicle->groups[j]) == 0)
                return true;
    return json_array_size(self->vehicles) == 0 && self->groups.count == 0;
}

const char *settings_rename(const sink_settings *self, const char *signal)
{
    const char *name = json_string_value(json_object_get(self->renames, signal));
    return name ? name : signal;
}
