#include "tools/caravan/delivery.h"

#include "common/base/log.h"
#include "tools/caravan/text_file.h"

#include <ctype.h>
#include <string.h>

bool settings_put_text(json_t *settings, const char *member, const char *text, error *err)
{
    return !text || json_object_set_new(settings, member, json_string(text)) == 0 ||
           error_set(err, "%s: is not UTF-8", member);
}

static json_t *member_or_new(json_t *settings, const char *member, json_t *(*make)(void))
{
    if (!json_object_get(settings, member))
        json_object_set_new(settings, member, make());
    return json_object_get(settings, member);
}

static void free_list(word_list *list)
{
    free(list->items);
    *list = (word_list){0};
}

bool settings_put_list(json_t *settings, const char *member, word_list *texts, error *err)
{
    bool ok = true;
    for (size_t i = 0; ok && i < texts->count; i++)
        ok = json_array_append_new(member_or_new(settings, member, json_array),
                                   json_string(texts->items[i])) == 0 ||
             error_set(err, "%s: is not UTF-8", member);
    free_list(texts);
    return ok;
}

bool settings_put_pairs(json_t *settings, const char *member, word_list *pairs, error *err)
{
    bool ok = true;
    for (size_t i = 0; ok && i < pairs->count; i++) {
        const char *pair = pairs->items[i], *equals = strchr(pair, '=');
        char *key = text_copy_n(pair, equals ? (size_t)(equals - pair) : 0);
        ok = equals && *key ? settings_put_text(member_or_new(settings, member, json_object), key,
                                                equals + 1, err)
                            : error_set(err, "%s: expected each as KEY=VALUE", member);
        free(key);
    }
    free_list(pairs);
    return ok;
}

static bool put_secret(json_t *settings, const char *path, error *err)
{
    text_file *file = text_file_open(path, NULL, err);
    if (!file)
        return false;
    buffer text = {0};
    bool ok = text_file_read(file, &text, err);
    text_file_close(file);
    while (text.size > 0 && isspace(text.data[text.size - 1]))
        buffer_truncate(&text, text.size - 1);
    const char *secret = buffer_text(&text) + strspn(buffer_text(&text), " \t\n");
    ok = ok && (*secret || error_set(err, "%s: holds no secret", path)) &&
         settings_put_text(settings, "secret", secret, err);
    buffer_free(&text);
    return ok;
}

static void put_cleared(json_t *settings, const word_list *members)
{
    for (size_t i = 0; i < members->count; i++) {
        const char *member = members->items[i], *dot = strchr(member, '.');
        char *outer = text_copy_n(member, strcspn(member, "."));
        json_object_set_new(dot ? member_or_new(settings, outer, json_object) : settings,
                            dot ? dot + 1 : member, json_null());
        free(outer);
    }
}

static bool put_shared(delivery_command *self, json_t *settings, error *err)
{
    put_cleared(settings, &self->cleared);
    return settings_put_list(settings, "vehicles", &self->vehicles, err) &&
           settings_put_list(settings, "groups", &self->groups, err) &&
           settings_put_list(settings, "types", &self->types, err) &&
           settings_put_pairs(settings, "options", &self->options, err) &&
           settings_put_text(settings, "user", self->user, err) &&
           (!self->secret_file || put_secret(settings, self->secret_file, err));
}

typedef struct {
    const char *name, *method;
    const char *done; /* NULL where it prints the answer */
    int min_words, max_words;
} action;

static const action ACTIONS[] = {
    {"list", "GET", NULL, 0, 1},           {"show", "GET", NULL, 2, 2},
    {"add", "POST", "added", 3, 3},        {"change", "PATCH", "changed", 2, 3},
    {"pause", "PATCH", "paused", 2, 2},    {"resume", "PATCH", "resumed", 2, 2},
    {"remove", "DELETE", "removed", 2, 2},
};

static bool is(const action *chosen, const char *name)
{
    return strcmp(chosen->name, name) == 0;
}

static bool call(delivery_command *self, const action *chosen, operand_list words, json_t *settings)
{
    fleet_command *fleet = &self->fleet;
    if (words.count < 2 || is(chosen, "add"))
        url_path(&fleet->path, "/%s", self->collection);
    else
        url_path(&fleet->path, "/%s/%s", self->collection, words.items[1]);
    if (is(chosen, "pause") || is(chosen, "resume"))
        json_object_set_new(settings, "paused", json_boolean(is(chosen, "pause")));
    if (!fleet_call(fleet, chosen->method, *chosen->method == 'P' ? json_incref(settings) : NULL))
        return false;
    if (chosen->done)
        log_info("the %s %s is %s", self->noun, words.items[1], chosen->done);
    else if (is(chosen, "show"))
        listing_print_fields(fleet->format, fleet->answer);
    else
        listing_print(fleet->format, self->columns,
                      json_object_get(fleet->answer, self->collection));
    return true;
}

static const action *prepare(delivery_command *self, operand_list words, json_t *settings,
                             error *err)
{
    const action *chosen = ACTIONS;
    while (chosen < ACTIONS + COUNT_OF(ACTIONS) && words.count > 0 && !is(chosen, words.items[0]))
        chosen++;
    if (chosen == ACTIONS + COUNT_OF(ACTIONS) || words.count < chosen->min_words ||
        words.count > chosen->max_words) {
        error_format(err, "expected list, \"add NAME URL\", or show, change, pause, resume or "
                          "remove with a NAME");
        return NULL;
    }
    bool ok = put_shared(self, settings, err) &&
              (json_object_size(settings) == 0 || is(chosen, "add") || is(chosen, "change") ||
               error_set(err, "settings go with \"add\" and \"change\"")) &&
              settings_put_text(settings, "name", is(chosen, "add") ? words.items[1] : NULL, err) &&
              settings_put_text(settings, "url", words.count > 2 ? words.items[2] : NULL, err);
    return ok ? chosen : NULL;
}

int delivery_run(delivery_command *self, const command_spec *spec, operand_list words,
                 json_t *settings, error *err)
{
    const action *chosen = settings ? prepare(self, words, settings, err) : NULL;
    int status = fleet_command_end(&self->fleet, chosen && call(self, chosen, words, settings));
    json_decref(settings);
    word_list *const lists[] = {&self->options, &self->vehicles, &self->groups, &self->types,
                                &self->cleared};
    for (size_t i = 0; i < COUNT_OF(lists); i++)
        free_list(lists[i]);
    return chosen ? status : options_refuse(spec, "%s", err->text);
}
