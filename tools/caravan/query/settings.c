#include "tools/caravan/query/job.h"

#include "common/base/log.h"
#include "common/config/quantity.h"
#include "common/query/expression.h"

#include <stdio.h>
#include <string.h>

/* Shows the expression with a mark under the fault. */
static bool check_expression(const char *text)
{
    expression parsed;
    error err;
    if (expression_parse(text, &parsed, &err)) {
        expression_free(&parsed);
        return true;
    }
    log_error("%s", err.text);
    fputs("  ", stderr);
    for (const char *at = text; *at && at < text + EXPRESSION_MAX_LENGTH; at++)
        fputc((unsigned char)*at < ' ' ? ' ' : *at, stderr);
    fprintf(stderr, "\n  %*s\n", (int)strtol(err.text + strlen("column "), NULL, 10), "^");
    return false;
}

static bool set_text(json_t *object, const char *key, const char *text, error *err)
{
    return !text || json_object_set_new(object, key, json_string(text)) == 0 ||
           error_set(err, "%s: is not UTF-8", key);
}

static bool set_texts(json_t *object, const char *key, const word_list *texts, error *err)
{
    json_t *list = json_array();
    json_object_set_new(object, key, list);
    for (size_t i = 0; i < texts->count; i++)
        if (json_array_append_new(list, json_string(texts->items[i])) != 0)
            return error_set(err, "%s: a name is not UTF-8", key);
    return true;
}

static bool set_seconds(json_t *object, const char *key, const char *flag, const char *text,
                        error *err)
{
    int64_t duration_us = 0;
    if (text && !parse_duration(text, &duration_us, err))
        return error_prefix(err, "%s", flag);
    if (text)
        json_object_set_new(object, key, json_real((double)duration_us / SECOND_US));
    return true;
}

static bool set_capture(const query_job *self, json_t *body, error *err)
{
    json_t *capture = json_object();
    if (self->captures_frames || self->ids)
        json_object_set_new(capture, "frames", json_true());
    bool ok = (!self->captured.count || set_texts(capture, "signals", &self->captured, err)) &&
              set_text(capture, "ids", self->ids, err) &&
              set_seconds(capture, "before_s", "--before", self->before, err) &&
              set_seconds(capture, "after_s", "--after", self->after, err);
    if (ok && self->no_capture && json_object_size(capture) > 0)
        ok = error_set(err, "--no-capture goes with no other option about captures");
    if (self->no_capture || json_object_size(capture) > 0)
        json_object_set(body, "capture", self->no_capture ? json_null() : capture);
    json_decref(capture);
    return ok;
}

static bool set_targets(const query_job *self, json_t *body, error *err)
{
    bool chooses = self->vehicles.count || self->groups.count;
    if (chooses && self->all)
        return error_set(err, "--all goes with neither --vehicle nor --group");
    return !(chooses || self->all) || (set_texts(body, "vehicles", &self->vehicles, err) &&
                                       set_texts(body, "groups", &self->groups, err));
}

json_t *query_settings(const query_job *self, const char *expression_text)
{
    if (expression_text && !check_expression(expression_text))
        return NULL;
    json_t *body = json_object();
    if (self->paused)
        json_object_set_new(body, "paused", json_true());
    error err;
    int place = 0;
    if ((!self->run_on ||
         parse_choice(self->run_on, (const char *const[]){"auto", "server", NULL}, &place, &err) ||
         error_prefix(&err, "--on")) &&
        set_text(body, "expression", expression_text, &err) &&
        set_text(body, "run_on", self->run_on, &err) &&
        set_seconds(body, "max_age_s", "--max-age", self->max_age, &err) &&
        set_seconds(body, "cooldown_s", "--cooldown", self->cooldown, &err) &&
        set_targets(self, body, &err) && set_capture(self, body, &err))
        return body;
    options_refuse(self->spec, "%s", err.text);
    json_decref(body);
    return NULL;
}
