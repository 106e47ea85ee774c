#include "server/sink/members.h"

#include "common/config/suggest.h"
#include "server/sink/target.h"

#include <ctype.h>
#include <string.h>

enum { MAX_TEXT_LENGTH = 2000, SINKS = FAMILY_SINK, RULES = FAMILY_NOTIFICATION };

typedef enum { TEXT, SWITCH, NUMBER, LIST, MAP, IGNORED } member_form;

static const char *const FORM_NAMES[] = {"a string", "true or false", "a number",
                                         "a list of strings", "an object of strings"};

typedef struct {
    const char *name;
    member_form form;
    int families;
    size_t max_count;
} member;

/* clang-format off */
static const member MEMBERS[] = {
    {"name", TEXT, SINKS | RULES},
    {"url", TEXT, SINKS | RULES},
    {"user", TEXT, SINKS | RULES},
    {"secret", TEXT, SINKS | RULES},
    {"options", MAP, SINKS | RULES, 100},
    {"paused", SWITCH, SINKS | RULES},
    {"vehicles", LIST, SINKS | RULES, 10000},
    {"groups", LIST, SINKS | RULES, 1000},
    {"types", LIST, SINKS | RULES, 1000},
    {"type", IGNORED, SINKS | RULES},
    {"status", IGNORED, SINKS | RULES},
    {"kinds", LIST, SINKS, 100},
    {"signals", LIST, SINKS, 1000},
    {"format", TEXT, SINKS},
    {"vss", SWITCH, SINKS},
    {"names", MAP, SINKS, 10000},
    {"from", TEXT, SINKS},
    {"sender", TEXT, RULES},
    {"to", LIST, RULES, 50},
    {"repeat_s", NUMBER, RULES},
    {"late_s", NUMBER, RULES},
    {"overdue_s", NUMBER, RULES},
    {"report", TEXT, RULES},
    {"by", TEXT, RULES},
    {"at", TEXT, RULES},
    {"zone", TEXT, RULES},
};
/* clang-format on */

static bool check_text(const json_t *value, member_form form, error *err)
{
    const char *text = json_string_value(value);
    if (!text)
        return error_set(err, "expected %s", FORM_NAMES[form]);
    for (const char *at = text; *at; at++)
        if (iscntrl((uint8_t)*at))
            return error_set(err, "holds a line break, tab or other control character");
    if (!*text && form != TEXT)
        return error_set(err, "holds an empty string");
    return strlen(text) <= MAX_TEXT_LENGTH ||
           error_set(err, "longer than the limit of %d bytes", MAX_TEXT_LENGTH);
}

static bool check_contents(const member *rule, json_t *value, error *err)
{
    if (json_array_size(value) + json_object_size(value) > rule->max_count)
        return error_set(err, "more than the limit of %zu", rule->max_count);
    for (size_t i = 0; i < json_array_size(value); i++)
        if (!check_text(json_array_get(value, i), LIST, err))
            return false;
    const char *key;
    json_t *inner;
    json_object_foreach (value, key, inner)
        if (!json_is_null(inner) && !check_text(inner, MAP, err))
            return false;
    return true;
}

static bool check_value(const member *rule, json_t *value, error *err)
{
    if (json_is_null(value) || rule->form == IGNORED)
        return true;
    if (rule->form == TEXT)
        return check_text(value, TEXT, err);
    const bool fits[] = {[SWITCH] = json_is_boolean(value),
                         [NUMBER] = json_is_number(value),
                         [LIST] = json_is_array(value),
                         [MAP] = json_is_object(value)};
    return fits[rule->form] ? check_contents(rule, value, err)
                            : error_set(err, "expected %s", FORM_NAMES[rule->form]);
}

static bool check_member(sink_family family, const char *name, json_t *value, error *err)
{
    suggestion nearest = {.typed = name};
    for (const member *rule = MEMBERS; rule < MEMBERS + COUNT_OF(MEMBERS); rule++) {
        if (!(rule->families & (int)family))
            continue;
        if (strcmp(rule->name, name) == 0)
            return check_value(rule, value, err) || error_prefix(err, "%s", name);
        suggestion_offer(&nearest, rule->name);
    }
    return error_set(err, "a %s has no \"%.50s\"; did you mean \"%s\"?", family_name(family), name,
                     nearest.best);
}

bool members_check(sink_family family, json_t *object, error *err)
{
    if (!json_is_object(object))
        return error_set(err, "expected an object with a name and a url");
    const char *name;
    json_t *value;
    json_object_foreach (object, name, value)
        if (!check_member(family, name, value, err))
            return false;
    return true;
}

static bool refuse_option(const sink_target *target, const char *name, error *err)
{
    buffer known = {0};
    for (const target_option *option = target->options; option->name; option++)
        buffer_printf(&known, "%s%s", known.size ? ", " : "", option->name);
    error_format(err, "options: %s has no \"%.50s\"; it takes %s", target->name, name,
                 known.size ? buffer_text(&known) : "none");
    buffer_free(&known);
    return false;
}

bool members_check_options(const sink_target *target, json_t *options, error *err)
{
    const char *name;
    json_t *value;
    json_object_foreach (options, name, value) {
        const target_option *option = target->options;
        while (option->name && strcmp(option->name, name) != 0)
            option++;
        if (!option->name)
            return refuse_option(target, name, err);
        int index = 0;
        if (!check_text(value, MAP, err) ||
            (option->choices &&
             !parse_choice(json_string_value(value), option->choices, &index, err)))
            return error_prefix(err, "options: %s", name);
        if (option->choices)
            json_string_set(value, option->choices[index]);
    }
    return true;
}
