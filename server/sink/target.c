#include "server/sink/target.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

enum { MAX_PATH_LENGTH = 200, MAX_LEVEL_LENGTH = 255 };

#define TARGET_ROW(name) &name##_target,
static const sink_target *const TABLE[] = {TARGETS(TARGET_ROW)};

const char *const ON_OFF[] = {"on", "off", NULL};

const sink_target *target_find(sink_family family, const char *url, const url_scheme **scheme,
                               error *err)
{
    buffer known = {0};
    const sink_target *found = NULL;
    for (size_t i = 0; i < COUNT_OF(TABLE); i++) {
        const url_scheme *next = TABLE[i]->schemes;
        for (; TABLE[i]->family == family && next->name; next++) {
            buffer_printf(&known, "%s%s://", known.size ? ", " : "", next->name);
            if (url_has_scheme(url, next))
                found = TABLE[i], *scheme = next;
        }
    }
    if (!found)
        error_format(err, "expected it to start with one of %s", buffer_text(&known));
    buffer_free(&known);
    return found;
}

bool target_may_wait(const target_context *context, int64_t since_us, int patience_s, error *err)
{
    if (context->stopping)
        return error_set(err, "stopped");
    return clock_boot_us() - since_us < patience_s * SECOND_US ||
           error_set(err, "no answer within %d s", patience_s);
}

bool target_check_path(const sink_settings *settings, const char *what, const char *also,
                       error *err)
{
    const char *path = settings->url.path;
    for (const char *at = path; *at; at++)
        if (!isalnum((uint8_t)*at) && !strchr("-_", *at) && !strchr(also, *at))
            return error_set(err, "url: its path is %s, which takes letters, digits and \"-_%s\"",
                             what, also);
    return strlen(path) <= MAX_PATH_LENGTH ||
           error_set(err, "url: its path is longer than the limit of %d bytes", MAX_PATH_LENGTH);
}

const char *target_prefix(const sink_settings *settings)
{
    return *settings->url.path ? settings->url.path : "caravan";
}

void target_topic(const sink_settings *settings, const sink_message *message, char separator,
                  const char *reserved, buffer *topic)
{
    buffer_clear(topic);
    buffer_append(topic, target_prefix(settings), strlen(target_prefix(settings)));
    const char *levels[] = {*message->vehicle ? message->vehicle : "_", message->kind,
                            message->subject};
    for (size_t i = 0; i < COUNT_OF(levels) && *levels[i]; i++) {
        size_t length = strnlen(levels[i], MAX_LEVEL_LENGTH);
        uint8_t *to = buffer_extend(topic, length + 1);
        *to++ = (uint8_t)separator;
        for (size_t at = 0; at < length; at++) {
            uint8_t next = (uint8_t)levels[i][at];
            to[at] = iscntrl(next) || strchr(reserved, next) ? '_' : next;
        }
    }
}

void message_key(const sink_message *message, char key[MESSAGE_KEY_SIZE])
{
    snprintf(key, MESSAGE_KEY_SIZE, "%016" PRIx64 "-%" PRIu32, message->id, message->revision);
}
