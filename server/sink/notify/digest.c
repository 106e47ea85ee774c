/* The state's members:
 *   groups   by "VEHICLE_ID/TYPE": its title, sent_us, and since then its count, late and lines
 *   seen     by id, oldest first: whether it was retracted
 *   others   events that found no room for a group
 *   sent_us  of the last message
 */
#include "server/sink/notify/digest.h"

#include "common/base/clock.h"
#include "common/base/memory.h"

#include <inttypes.h>
#include <stdio.h>

enum { MAX_GROUPS = 2000, MAX_SEEN = 2000, LINES_PER_GROUP = 3, LINES_PER_MESSAGE = 100 };

#define PACE_US (30 * SECOND_US)

int64_t state_number(const json_t *object, const char *key)
{
    return json_integer_value(json_object_get(object, key));
}

void state_set_number(json_t *object, const char *key, int64_t number)
{
    json_object_set_new(object, key, json_integer(number));
}

static void add_to(json_t *object, const char *key, int64_t number)
{
    state_set_number(object, key, state_number(object, key) + number);
}

static json_t *object_in(json_t *state, const char *key)
{
    if (!json_object_get(state, key))
        json_object_set_new(state, key, json_object());
    return json_object_get(state, key);
}

static void drop_oldest(json_t *object)
{
    json_object_del(object, json_object_iter_key(json_object_iter(object)));
}

static bool is_news(json_t *seen, const digest_event *event)
{
    char id[sizeof "0123456789abcdef"];
    snprintf(id, sizeof id, "%016" PRIx64, event->id);
    if (json_object_get(seen, id) == json_boolean(event->is_retracted))
        return false;
    json_object_set_new(seen, id, json_boolean(event->is_retracted));
    if (json_object_size(seen) > MAX_SEEN)
        drop_oldest(seen);
    return true;
}

/* NULL where there is no room. */
static json_t *group_of(json_t *groups, const digest_event *event)
{
    char *key = text_format("%" PRIu32 "/%s", event->vehicle_id, event->type);
    bool is_new = !json_object_get(groups, key);
    /* One that only waits out its repeats gives way. */
    for (void *at = json_object_iter(groups);
         is_new && at && json_object_size(groups) >= MAX_GROUPS;
         at = json_object_iter_next(groups, at)) {
        if (state_number(json_object_iter_value(at), "count") == 0) {
            json_object_del(groups, json_object_iter_key(at));
            break;
        }
    }
    if (is_new && json_object_size(groups) < MAX_GROUPS)
        json_object_set_new(groups, key, json_pack("{s[]}", "lines"));
    json_t *group = json_object_get(groups, key);
    free(key);
    return group;
}

void digest_take(json_t *state, const digest_event *event)
{
    if (!is_news(object_in(state, "seen"), event))
        return;
    json_t *group = group_of(object_in(state, "groups"), event);
    add_to(group ? group : state, group ? "count" : "others", 1);
    if (!group)
        return;
    const char *mark = event->is_retracted ? " (withdrawn)" : event->is_late ? " (late)" : "";
    json_object_set_new(group, "title",
                        json_sprintf("%s%s%s%s", event->vehicle, *event->vehicle ? ": " : "",
                                     event->type, state_number(group, "count") > 1 ? "" : mark));
    json_t *lines = json_object_get(group, "lines");
    if (json_array_size(lines) < LINES_PER_GROUP)
        json_array_append_new(lines, json_string(event->line));
    else
        add_to(group, event->is_retracted ? "withdrawn" : "late",
               event->is_retracted || event->is_late);
}

/* Also where the clock has stepped back. */
static bool has_rested(const json_t *object, int64_t rest_us, int64_t now_us)
{
    int64_t sent_us = state_number(object, "sent_us");
    return sent_us == 0 || now_us < sent_us || now_us - sent_us >= rest_us;
}

static size_t put_group(buffer *text, const json_t *group)
{
    const json_t *lines = json_object_get(group, "lines");
    for (size_t i = 0; i < json_array_size(lines); i++)
        buffer_printf(text, "%s\n", json_string_value(json_array_get(lines, i)));
    int64_t more = state_number(group, "count") - (int64_t)json_array_size(lines);
    if (more == 0)
        return json_array_size(lines);
    buffer_printf(text, "  and %" PRId64 " more of these", more);
    static const char *const MARKS[] = {"late", "withdrawn"};
    for (size_t i = 0; i < COUNT_OF(MARKS); i++)
        if (state_number(group, MARKS[i]) > 0)
            buffer_printf(text, ", %" PRId64 " %s", state_number(group, MARKS[i]), MARKS[i]);
    buffer_printf(text, "\n");
    return json_array_size(lines) + 1;
}

bool digest_compose(json_t *state, int64_t repeat_us, int64_t now_us, buffer *subject, buffer *text)
{
    if (!has_rested(state, MIN(repeat_us, PACE_US), now_us))
        return false;
    int64_t unlisted = state_number(state, "others"), total = unlisted;
    size_t line_count = 0;
    const char *key, *first_title = NULL;
    json_t *group;
    json_object_foreach (json_object_get(state, "groups"), key, group) {
        int64_t count = state_number(group, "count");
        if (count == 0 || !has_rested(group, repeat_us, now_us))
            continue;
        total += count;
        if (!first_title)
            first_title = json_string_value(json_object_get(group, "title"));
        if (line_count < LINES_PER_MESSAGE)
            line_count += put_group(text, group);
        else
            unlisted += count;
    }
    if (unlisted > 0)
        buffer_printf(text, "and %" PRId64 " more, which are in history\n", unlisted);
    if (first_title)
        buffer_printf(subject, total > 1 ? "%s, and %" PRId64 " more" : "%s", first_title,
                      total - 1);
    else if (total > 0)
        buffer_printf(subject, "%" PRId64 " events", total);
    return total > 0;
}

void digest_sent(json_t *state, int64_t repeat_us, int64_t now_us)
{
    json_t *groups = json_object_get(state, "groups"), *group;
    const char *key;
    void *next;
    json_object_foreach_safe (groups, next, key, group) {
        if (!has_rested(group, repeat_us, now_us))
            continue;
        if (state_number(group, "count") == 0)
            json_object_del(groups, key);
        else
            json_object_set_new(groups, key,
                                json_pack("{s[] sI}", "lines", "sent_us", (json_int_t)now_us));
    }
    json_object_del(state, "others");
    state_set_number(state, "sent_us", now_us);
}

void digest_forget(json_t *state, uint32_t vehicle)
{
    json_t *groups = json_object_get(state, "groups"), *group;
    const char *key;
    void *next;
    json_object_foreach_safe (groups, next, key, group)
        if (strtoul(key, NULL, 10) == vehicle)
            json_object_del(groups, key);
}
